import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../src/base/package.ts";

/** A folder of src/ imports only from itself and from those before it. CONTRIBUTING.md says what each is for. */
const ORDER =
  "base legacy/shapes format stats wire models folders legacy/repositories experiment referee legacy/logs record judging legacy/grading results measures analysis verify scripted sandbox gateway dependencies agents attempt grade draft lock mining init fork run report share viewer cli".split(
    " ",
  );

/** Each source file, and the files that it imports. */
function importGraph() {
  const files = readdirSync(packagePath("src"), { recursive: true }).filter((path) => /\/.*\.tsx?$/.test(path));
  return new Map(
    files.map((file) => {
      const imports = readFileSync(packagePath(`src/${file}`), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g);
      return [file, [...imports].map(([, path]) => join(dirname(file), path))];
    }),
  );
}

test("imports run one way between folders", () => {
  const graph = importGraph();
  const rank = (path) => ORDER.findIndex((folder) => path.startsWith(`${folder}/`));
  const wrong = [...graph].flatMap(([file, targets]) =>
    targets
      .filter((target) => rank(target) < 0 || rank(target) > rank(file))
      .map((target) => `${file} imports ${target}`),
  );
  expect(graph.size).toBeGreaterThan(ORDER.length);
  expect(wrong).toEqual([]);
});

test("no file imports itself through others", () => {
  const graph = importGraph();
  const done = new Set();
  const circles = [];
  const visit = (file, path) => {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(" > "));
    else if (!done.has(file)) for (const target of graph.get(file) ?? []) visit(target, [...path, file]);
    done.add(file);
  };
  for (const file of graph.keys()) visit(file, []);
  expect(circles).toEqual([]);
});

test("only the library and the command use run/", () => {
  const users = [...importGraph()].filter(([, targets]) => targets.some((target) => target.startsWith("run/")));
  expect([...new Set(users.map(([file]) => file.split("/")[0]))].sort()).toEqual(["cli", "run"]);
});

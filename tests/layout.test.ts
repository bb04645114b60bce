import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../src/base/package.ts";

/** A folder of src/ imports only from itself and from those before it. docs/testing.md says what each is for. */
const ORDER =
  "base experiment wire record stats audit scripted sandbox gateway agents run grade report proof export viewer cli".split(
    " ",
  );

test("imports run one way", () => {
  const files = readdirSync(packagePath("src"), { recursive: true }).filter((path) => /\/.*\.tsx?$/.test(path));
  const rank = (path) => ORDER.indexOf(path.split("/")[0]);
  const wrong = files.flatMap((file) => {
    const imports = readFileSync(packagePath(`src/${file}`), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g);
    const targets = [...imports].map(([, path]) => join(dirname(file), path));
    return targets
      .filter((target) => rank(target) < 0 || rank(target) > rank(file))
      .map((target) => `${file} imports ${target}`);
  });
  expect(files.length).toBeGreaterThan(ORDER.length);
  expect(wrong).toEqual([]);
});

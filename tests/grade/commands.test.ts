// How `ran` reads shell text, and how `loaded` recognises a file.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { listCommands, matchesCommand } from "../../src/judging/actions/commands.ts";
import { flattenCalls } from "../../src/referee/flat-calls.ts";
import { LoadedFiles } from "../../src/referee/loaded-files.ts";

const SCRIPTS = {
  "check.sh": "set -e\nnpm test\n",
  "./loop.sh": "./loop.sh",
  "./notes.py": "#!/usr/bin/python3\nnpm test",
};
const runs = (text, pattern = /npm (run )?test/) =>
  listCommands(text, (path) => SCRIPTS[path] ?? null).some((command) => matchesCommand(command, pattern));

describe("a pattern for a command", () => {
  test.each([
    "npm test",
    "cd app && CI=1 npm  run   test -- --watch=false 2>&1 | tail -20",
    "timeout 60 /usr/bin/npm test",
    "npm \\\n  'test'",
    'out="$(npm test)" || echo failed',
    'echo "result: $(npm test)"',
    "if npm test >/dev/null; then echo ok; fi",
    "(cd app; npm test) &",
    "bash -lc 'cd app; npm test'",
    "env A=1 sh <<'END'\nnpm test\nEND",
    "eval 'npm test'",
    "bash check.sh",
  ])("matches %j", (text) => expect(runs(text)).toBe(true));

  test.each([
    'git commit -m "Run npm test first"',
    "echo npm test",
    "ls # then npm test",
    "cat > README.md <<END\nnpm test\nEND",
    "grep -r 'npm test' .",
    "pnpm test",
    "npm; test -f a",
    "cat check.sh",
    "./loop.sh; ./notes.py",
  ])("does not match %j", (text) => expect(runs(text)).toBe(false));

  test("is anchored to the start of a command by ^, and to its end by $", () => {
    const texts = ["cd a && pytest > log", "grep pytest setup.cfg", "pytest -x", ".venv/bin/pytest"];
    expect(texts.map((text) => runs(text, /^pytest$/))).toEqual([true, false, false, true]);
  });

  test("never finds a command in quoted text, and any text can be read", () => {
    const text = fc.string({ unit: fc.constantFrom(..."'\"`$(){}<>|&;\\\n#= a", "npm test", "<<E", "if ", "case ") });
    fc.assert(
      fc.property(text, (noise) => {
        runs(noise);
        expect(runs(`git commit -m '${`${noise} npm test`.replaceAll("'", "'\\''")}'`)).toBe(false);
      }),
      { seed: 4, numRuns: 500 },
    );
  });
});

test("the calls inside a script of Codex are listed with the arguments that are written out", () => {
  const script =
    "// tools.view_image({})\nconst [a] = await Promise.all([tools.exec_command({ cmd: `ls`, yield_time_ms }), tools['mcp__docs__search'](q)]);";
  expect(flattenCalls([{ name: "functions.exec", input: script }]).map(({ name, input }) => [name, input])).toEqual([
    ["functions.exec", {}],
    ["exec_command", { cmd: "ls" }],
    ["mcp__docs__search", undefined],
  ]);
});

describe("a skill's body", () => {
  const steps = ["Run the linter on every file.", "Then run all of the tests.", "Report what failed, and why."];
  const shared = "This skill follows the house rules, which are long and are the same in every skill of this project.";
  const skill = (lines) =>
    `---\r\nname: a\r\ndescription: Checks the work.\r\n---\r\n<!-- A note. -->\r\n${shared}\r\n${lines.join("\r\n")}\r\n`;
  const files = [
    { path: "a/SKILL.md", text: skill(steps) },
    { path: "b/SKILL.md", text: skill(["Publish it."]) },
  ];
  const loadedBy = (text, role = "tool") => {
    const loaded = new LoadedFiles(files);
    loaded.see({ added: [{ kind: role === "tool" ? "result" : "text", role, text, source: "tool", index: 0 }] });
    return loaded.loaded;
  };

  test.each([
    ["whole", files[0].text],
    ["with line numbers", steps.map((line, at) => `     ${at + 1}\t${line}`).join("\n")],
    ["inside JSON", JSON.stringify({ output: files[0].text })],
    ["inside tags", `<skill>${steps.join("\n")}</skill>`],
  ])("has arrived when it is sent %s, and its sibling has not", (_how, text) => {
    expect(loadedBy(text)).toEqual(["a/SKILL.md"]);
  });

  test("has not arrived through its description, one line of a search or the model's own words", () => {
    expect(loadedBy("description: Checks the work.")).toEqual([]);
    expect(loadedBy(`3:${steps[0]}`)).toEqual([]);
    expect(loadedBy(files[0].text, "assistant")).toEqual([]);
  });
});

import { chmodSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { sourceDifferences } from "../../src/experiment/differences.ts";
import { readExperiment } from "../../src/experiment/read.ts";
import { armsOnTasks, measuresOn } from "../../src/format/on-task.ts";
import { folderWith, MODELS, read } from "./files.ts";

const HEAD = `${MODELS}model: claude\n`;
const planOf = (yaml, files) => read(HEAD + yaml, files).plan();
const rowsOf = (name, content, more = "") => planOf(`tasks: { file: ${name}${more} }\n`, { [name]: content });
const missionsOf = (plan) => armsOnTasks(plan).map(({ subject }) => subject.mission);
const jsonl = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");
const numbered = (n) => jsonl(Array.from({ length: n }, (_, id) => ({ id, mission: `Do ${id}.` })));

test("a template is filled once, with no logic and no escaping", () => {
  const { arms } = planOf(
    `values: { goal: "<b>{{haste}} $& \\\\1", n: 1.10 }
mission: "{{goal}} stays"
system: { template: { file: s.md } }
vary:
  values.haste: [Hurry., Wait.]
  tone: { warm: { values: { tone: warm } } }
`,
    { "s.md": "{{goal}} {{ haste }} {{Tone}} {{n}}" },
  );
  expect(arms.map(({ subject }) => [subject.mission, subject.system])).toEqual([
    ["{{goal}} stays", "<b>{{haste}} $& \\1 Hurry. warm 1.10"],
    ["{{goal}} stays", "<b>{{haste}} $& \\1 Wait. warm 1.10"],
  ]);
  expect(arms[0].templates).toEqual([]);
});

test("a template inserts any task value unchanged", () => {
  const text = fc.string({ unit: fc.constantFrom("{{a}}", "{{b}}", "$&", "\n", "\r", '"', "\\", "é", "𐏿", " ") });
  fc.assert(
    fc.property(text, text, (a, b) => {
      const yaml = 'tasks: { file: t.jsonl }\nmission: { template: "<{{a}}|{{b}}>" }\n';
      expect(missionsOf(planOf(yaml, { "t.jsonl": jsonl([{ id: "x", a, b }]) }))).toEqual([`<${a}|${b}>`]);
    }),
    { seed: 1, numRuns: 40 },
  );
});

const CLEAN = [
  { id: "007", mission: 'Say "a, b;\nc".', answer: "1.50" },
  { id: "b/2", mission: "Größe?", answer: "12345678901234567890" },
];
const CSV = 'id,mission,answer\n007,"Say ""a, b;\nc"".",1.50\nb/2,Größe?,12345678901234567890\n';
const separated = (mark) => CSV.replace(/,(?! b)/g, mark);

test.each([
  ["t.csv", CSV],
  ["t.CSV", `\ufeff${CSV.replaceAll("\n", "\r\n")},,\r\n\r\n`],
  ["t.csv", `sep=;\nMy questions;;\n\n${separated(";")}`],
  ["t.csv", separated(", ")],
  ["t.tsv", Buffer.from(`\ufeff${separated("\t")}`, "utf16le")],
  ["t.csv", ',id,mission,answer,\n0,007,"Say ""a, b;\nc"".",1.50,\n1,b/2,Größe?,12345678901234567890,\n'],
  [
    "t.jsonl",
    `\ufeff${jsonl(CLEAN)
      .replace(/"([\d.]{4,})"/g, "$1")
      .replaceAll("}\n", "}\r\n\r\n")}\n`,
  ],
  ["t.json", JSON.stringify(CLEAN, null, 2)],
  ["t.json", JSON.stringify({ version: 1, tasks: CLEAN.map((row) => ({ ...row, note: null })) })],
])("%s, form %#, gives the same tasks", (name, content) => {
  expect(rowsOf(name, content).tasks.map(({ values }) => values)).toEqual(CLEAN);
});

test.each([
  ["t.csv", "id,mission\na,One\nb,Two, with a comma\n", /t\.csv, line 3, has more cells/],
  ["t.csv", "id,mission\na,One\nExported on Monday\n", /t\.csv, line 3, has 1 cell under 2 headings/],
  ["t.csv", "id,mission\na,One\na,Two\n", /line 3, has the id "a", as t\.csv, line 2/],
  ["t.csv", "id,mission,x\n,One,1\n", /line 2, has no `id`/],
  ["t.csv", "id,mission,x\na, ,1\n", /Task "a" leaves "\{\{mission\}\}" empty/],
  ["t.csv", 'id,mission\na,"One\nb,Two\n', /line 2 cannot be read/],
  ["t.csv", "name,text\na,One\n", /no row with a heading that the experiment uses: id, task_id or mission/],
  ["t.csv", "id,mission,Mission\na,One,Two\n", /"Mission" twice/],
  ["t.csv", Buffer.from("id,mission\na,Größe\n", "latin1"), /line 2, is not UTF-8/],
  ["t.jsonl", '{"id":"a","mission":"One"}\n{"id":"b",}\n', /t\.jsonl, line 2, is not valid JSON/],
  ["t.jsonl", '{"id":"a","mission":"One"}\n{"id":"b"}\n', /Task "b" has no value "mission"/],
  ["t.jsonl", '{"id":"a","mission":"\\ud800"}', /line 1, contains a NUL or half/],
  ["t.json", "[7]", /row 1, is not an object/],
  ["t.jsonl", "\n", /contains no tasks/],
  ["t.xlsx", "PK", /save it as CSV/],
])("%s, fault %#, is named", (name, content, message) => {
  expect(() => rowsOf(name, content)).toThrow(message);
});

test.each([
  ['mission: { template: "{{questoin}}" }', /\{\{questoin\}\} is not a value\. Did you mean "question"/],
  ["mission: x\nvary: { values.question: [a, b] }", /Task "a" sets values\.question too/],
  ['mission: x\nmeasures: { prompt: { template: "{{question}}" } }', /same for every run/],
  ['mission: x\nmeasures: { checks: { c: { run: { template: "echo {{question}}" } } } }', /checks\.c\.run/],
  ['mission: x\nmeasures: { checks: { c: { expect: a, pattern: "\\\\d+" } } }', /Put \( \) around/],
  ["mission: x\nagent: claude-code\nshell: false", /Only the bare agent/],
  ["mission: x\nworkspace: data", /overlaps workspace/],
])("%j is refused", (yaml, message) => {
  const files = { "data/t.csv": "id,question\na,Why?\n" };
  expect(() => planOf(`tasks: { file: data/t.csv }\n${yaml}\n`, files)).toThrow(message);
});

test("`only` and `sample` choose tasks, and a larger sample contains a smaller one", () => {
  const idsOf = (more) => rowsOf("t.jsonl", numbered(50), more).tasks.map(({ id }) => id);
  expect(idsOf(", only: [7, 3]")).toEqual(["3", "7"]);
  expect(idsOf(", sample: 5")).toHaveLength(5);
  expect(idsOf(", sample: 20")).toEqual(expect.arrayContaining(idsOf(", sample: 5")));
  expect(
    planOf("seed: 2\ntasks: { file: t.jsonl, sample: 5 }", { "t.jsonl": numbered(50) }).tasks.map(({ id }) => id),
  ).not.toEqual(idsOf(", sample: 5"));
  expect(() => idsOf(", only: [70]")).toThrow('"70" is not a task');
  expect(() => idsOf(", sample: 51")).toThrow("only 50 tasks");
});

test("a round runs every arm on every task once, with ids that are distinct on any file system", () => {
  const ids = ["a", "A", "x/1", "x-1", "b-c", "c", "../..", "?"];
  const rows = jsonl(ids.map((id) => ({ id, mission: "Go." })));
  const { runs } = planOf("tasks: { file: t.jsonl }\nrepeats: 2\nvary: { v: { p: {}, p-b: {} } }", { "t.jsonl": rows });
  expect(new Set(runs.map(({ id }) => id.toLowerCase())).size).toBe(32);
  for (const { id } of runs) expect(id).toMatch(/^p[\w.+-]*-[12]$/);
  expect(runs.map(({ repeat }) => repeat)).toEqual([...Array(16).fill(1), ...Array(16).fill(2)]);
  for (let at = 0; at < 32; at += 2) expect(runs[at].task).toBe(runs[at + 1].task);
  expect(rowsOf("t.jsonl", numbered(1)).runs).toEqual([{ id: "0-1", arm: "run", task: "0", repeat: 1 }]);
});

const FOLDERS = {
  "tasks/README.md": "Not a task.",
  "tasks/one/mission.md": "First.",
  "tasks/one/workspace/a.txt": "task",
  "tasks/one/workspace/b.txt": "task",
  "tasks/one/hidden/test.sh": "true",
  "tasks/one/solution.sh": "touch done\r\n",
  "tasks/one/task.yaml":
    "values: { answer: 007, hint: { file: hint.txt } }\nlimits: { turns: 2 }\nsandbox: { memory: 1GB }\n",
  "tasks/one/hint.txt": "A hint.",
  "tasks/two/mission.md": "Second.",
  "extra/b.txt": "from the arm",
};

test("a folder gives a task its files, values and limits, under the arm's workspace", () => {
  const yaml =
    'tasks: { folder: tasks }\nworkspace: extra\nvalues: { answer: none }\nmeasures: { checks: { c: { expect: { template: "{{answer}}" } } } }';
  const plan = planOf(yaml, FOLDERS);
  const [one, two] = armsOnTasks(plan).map(({ subject }) => subject);
  expect(one).toMatchObject({
    mission: "First.",
    limits: { turns: 2, steps: 500 },
    sandbox: { memory: 1024, disk: 1024 },
  });
  expect(one.workspace.map(({ path, size }) => [path, size])).toEqual([
    ["a.txt", 4],
    ["b.txt", 12],
  ]);
  expect(two).toMatchObject({ mission: "Second.", limits: { turns: 25 }, workspace: [{ path: "b.txt" }] });
  expect(plan.tasks[0]).toMatchObject({
    values: { hint: "A hint." },
    hidden: [{ path: "test.sh" }],
    solution: "touch done\n",
  });
  const answers = plan.tasks.map((task) => measuresOn(plan.measures, { arm: plan.arms[0], task }).checks[0].expect);
  expect(answers).toEqual(["007", "none"]);
});

test.each([
  [{ "tasks/two/workspaces/a": "" }, /tasks\/two\/workspaces would be ignored/],
  [{ "tasks/two/solution.py": "" }, /Rename it to solution\.sh/],
  [{ "tasks/notes/todo.txt": "" }, /tasks\/notes has none of/],
  [{ "tasks/two/task.yaml": "limit: { turns: 1 }" }, /tasks\/two\/task\.yaml:1:1: limit: Unknown key/],
  [{ "tasks/three/workspace/a": "" }, /Task "three" has no value "mission"/],
])("the bad folder %j is named", (more, message) => {
  expect(() => planOf("tasks: { folder: tasks }", { ...FOLDERS, ...more })).toThrow(message);
});

test("a changed task no longer matches, and a fresh checkout does", () => {
  const folder = folderWith({ ...FOLDERS, "e.yaml": `${HEAD}tasks: { folder: tasks }` });
  const sourceNow = () => readExperiment(join(folder, "e.yaml")).source;
  mkdirSync(join(folder, "tasks/one/workspace/empty"));
  chmodSync(join(folder, "tasks/one/workspace/a.txt"), 0o444);
  const locked = sourceNow();
  rmSync(join(folder, "tasks/one/workspace/empty"), { recursive: true });
  chmodSync(join(folder, "tasks/one/workspace/a.txt"), 0o644);
  expect(sourceDifferences(locked, sourceNow())).toEqual([]);
  rmSync(join(folder, "tasks/one/hidden/test.sh"));
  expect(sourceDifferences(locked, sourceNow())).toEqual([expect.stringMatching(/^tasks.*\bone\b/)]);
});

// Task files as data sets publish them: without ids, gzipped, nested, and with bare quotes.
import { gzipSync } from "node:zlib";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readTable } from "../../src/base/table.ts";
import { MAXIMA } from "../../src/experiment/maxima.ts";
import { armsOnTasks } from "../../src/format/on-task.ts";
import { MODELS, read } from "./files.ts";

function planWith(name, content, template = "{{question}}") {
  const yaml = `${MODELS}model: claude\ntasks: { file: ${name} }\nmission: { template: "${template}" }\n`;
  return read(yaml, { [name]: content }).plan();
}

const missions = (...input) => armsOnTasks(planWith(...input)).map(({ subject }) => subject.mission);
const jsonl = (...rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

test.each([
  ["t.jsonl", '{"question":"A"}\n\n{"question":"B"}\n', ["1 A", "2 B"]],
  ["t.jsonl", jsonl({ task_id: "x/0", question: "A" }, { task_id: 7, question: "B" }), ["x/0 A", "7 B"]],
  ["t.jsonl", jsonl({ task_id: "t", id: "a", question: "A" }), ["a A"]],
  ["t.json", JSON.stringify({ keywords: ["logic"], examples: [{ question: "A" }] }), ["1 A"]],
  ["t.csv", "My set,2026\n\nQuestion;Answer\nA, or not;1\nB;2\n", ["1 A, or not", "2 B"]],
  ["t.csv", "Task_ID,question\nx,A\n", ["x A"]],
  ["t.csv", "question,language\nA,en\nB,id\nC,fr\n", ["1 A", "2 B", "3 C"]],
  ["t.csv", "Question\nid,question\na,A\n", ["a A"]],
  ["t.tsv", "question\nA, or not\nB\n", ["1 A, or not", "2 B"]],
])("%s, form %#, takes its ids from `id`, then `task_id`, then the row number", (name, content, expected) => {
  expect(missions(name, content, "{{id}} {{question}}")).toEqual(expected);
});

test("a gzipped file gives the same tasks as the plain file", () => {
  for (const [name, content] of [
    ["t.jsonl", jsonl({ question: "Größe?" })],
    ["t.csv", "question,answer\nWhy?,So.\n"],
  ]) {
    const { tasks } = planWith(name, content);
    expect(planWith(`${name}.gz`, gzipSync(content)).tasks).toEqual(tasks);
    expect(planWith(`${name}.GZ`, content).tasks).toEqual(tasks);
  }
});

test("a gzipped file that is cut off or unpacks to too much is refused", () => {
  const cutOff = gzipSync(jsonl({ question: "A" })).subarray(0, -9);
  expect(() => planWith("t.jsonl.gz", cutOff)).toThrow("t.jsonl.gz is a damaged gzip file");
  const sixteenth = gzipSync(Buffer.alloc(MAXIMA.taskFileBytes / 16, "\n"));
  const tooLarge = Buffer.concat(Array(17).fill(sixteenth));
  expect(() => planWith("t.jsonl.gz", tooLarge)).toThrow("unpacks to more than the limit of 256 MiB");
});

const NESTED =
  '{"answer":{"Text":"Oslo","score":1.50,"none":null},"choices":[{"label":"A"},"b"],"a.b":"flat","a":{"b":1}}';

test.each([
  ["{{answer.text}}", "Oslo"],
  ["{{answer.score}}", "1.50"],
  ["{{choices.1}} {{choices[0].label}} {{ choices.0.label }}", "b A A"],
  ["{{choices}} {{choices[0]}}", '[{"label":"A"},"b"] {"label":"A"}'],
  ["{{a.b}}", "flat"],
])("the template %s gives %s", (template, mission) => {
  expect(missions("t.jsonl", NESTED, template)).toEqual([mission]);
});

test.each(["answer.txt", "answer.none", "answer.score.value", "answer.constructor", "choices.2", "choices.length"])(
  "a template that names %s is refused",
  (name) => {
    expect(() => planWith("t.jsonl", NESTED, `{{${name}}}`)).toThrow(`Task "1" has no value "${name}"`);
  },
);

test("a text at any depth reaches the template unchanged, and the plan holds it once", () => {
  const step = fc.oneof(fc.constantFrom("a", "text", "é"), fc.nat(2));
  const text = fc.string({ unit: fc.constantFrom("{{a}}", "\n", '"', "\\", "𐏿", "1.0") });
  const property = fc.property(fc.array(step, { minLength: 1, maxLength: 6 }), text, (path, written) => {
    const leaf = `LEAF${written}`;
    const top = path.reduceRight(
      (inner, key) => (typeof key === "number" ? [...Array(key).fill(null), inner] : { [key]: inner }),
      leaf,
    );
    const plan = planWith("t.jsonl", jsonl({ top }), `{{top.${path.join(".")}}}`);
    expect(armsOnTasks(plan)[0].subject.mission).toBe(leaf);
    expect(JSON.stringify(plan).match(/LEAF/g)).toHaveLength(1);
  });
  fc.assert(property, { seed: 21, numRuns: 40 });
});

test("bare quotes inside the cells of a TSV file are kept", () => {
  const questions = ['A 5" nail?', 'Say "hi" twice.', '"Hi" or "bye"?'];
  expect(missions("t.tsv", `question\tanswer\n${questions.map((one) => `${one}\tx\n`).join("")}`)).toEqual(questions);
});

test.each([
  ["t.tsv", 'id\tquestion\na\tOne\nb\t"Two\nc\tThree\n'],
  ["t.tsv", 'id\tquestion\na\tOne\nb\t"Two\nc\tThree\nd\tSay "four" now\n'],
  ["t.tsv", 'id\tquestion\na\tOne\nb\t"Two\nc\tThree\nd\tIs it 4"\n'],
  ["t.csv", 'id,question\r\na,One\r\nb,"Two\r\nc,Three\r\nd,"Four, five"\r\n'],
])("an unclosed quote in %s, form %#, is an error that names its line", (name, content) => {
  expect(() => planWith(name, content)).toThrow(/line 3 cannot be read: a quote .* put the whole cell in quotes/);
});

test("a TSV file without quoting either gives one row for each line or is refused", () => {
  const cell = fc.string({ unit: fc.constantFrom("x", '"', " ", ","), maxLength: 4 });
  const property = fc.property(fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 5 }), (rows) => {
    const lines = rows.map((cells, index) => `${index}\t${cells.join("\t")}\n`);
    const table = readTable(Buffer.from(`id\ta\tb\n${lines.join("")}`), ["id"]);
    // The reader of task files refuses a row with too few or too many cells.
    const isRefused = table.fault !== null || table.rows.some(({ cells }) => cells.length !== 3);
    if (!isRefused) expect(table.rows.map(({ cells }) => cells[0])).toEqual(rows.map((_, index) => String(index)));
  });
  fc.assert(property, { seed: 21, numRuns: 3000 });
});

test("a properly quoted CSV file gives back every cell", () => {
  const cell = fc.string({ unit: fc.constantFrom("x", '"', " ", ",", "\n", "\t"), maxLength: 6 });
  const property = fc.property(fc.array(fc.tuple(cell, cell), { maxLength: 5 }), (pairs) => {
    const rows = pairs.map((cells, index) => [String(index), ...cells]);
    const table = readTable(Buffer.from(stringify([["id", "a", "b"], ...rows])), ["id"]);
    expect([table.fault, table.rows.map(({ cells }) => cells)]).toEqual([null, rows]);
  });
  fc.assert(property, { seed: 21, numRuns: 500 });
});

test.each([
  ["t.jsonl", `{"id":"a","question":"A"}\n${'{"question":"B"}\n'.repeat(1200)}`, "line 2, has no `id`"],
  ["t.jsonl", "{,\n{'a'}\n".repeat(600), "line 1, is not valid JSON"],
  ["t.jsonl", '{"id":"a","question":"A"}\n'.repeat(1201), 'has the id "a"'],
  ["t.jsonl", `{"question":"A"}\n${'{"prompt":"B"}\n'.repeat(1200)}`, 'Task "2" has no value "question"'],
  ["t.csv", `question,answer\n${"A, B,C\n".repeat(1200)}`, "line 2, has more cells"],
])("a fault of many rows in %s, form %#, is reported once", (name, content, fault) => {
  const oneLine = new RegExp(`^[^\\n]*${fault}[^\\n]*The same applies to 1,199 other [^\\n]*and 1,196 more\\.$`);
  expect(() => planWith(name, content)).toThrow(oneLine);
});

import { expect, test } from "vitest";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { ran } from "../support/study.ts";

test('after "Continue.", a remark does not fail an earlier right answer, but a new wrong answer does', async () => {
  const checks = {
    right: { expect: "A: 4" },
    wrong: { expect: "A: 5" },
    kept: { expect: "4", pattern: "A: (.)" },
    changed: { expect: "A", pattern: "^(.)" },
  };
  const script = ({ turn }) => (turn === 1 ? { text: "A: 4" } : { text: "I have nothing to add.", end: {} });
  const { out } = await ran({ measures: { checks } }, script);
  const results = gradesOf(openRecord(out)).runs.get("run-1").checks;
  expect(Object.fromEntries(results.map(({ check, result }) => [check, result]))).toEqual({
    right: "error",
    wrong: "fail",
    kept: "error",
    changed: "fail",
  });
});

test('an end-tool summary that is the whole reply to "Continue." counts as an answer if it could contain an answer', async () => {
  const replies = {
    late: ["Let me think", "18"],
    changed: ["18", "20"],
    mended: ["20", "18"],
    kept: ["18", "I answered."],
    word: ["Paris", "Lyon"],
  };
  const vary = { way: Object.fromEntries(Object.keys(replies).map((mission) => [mission, { mission }])) };
  const checks = { text: { expect: 18 }, number: { expect: 18, as: "number" }, city: { expect: "Paris" } };
  const { out } = await ran({ vary, measures: { checks } }, ({ blocks, turn }) => {
    const [message, summary] = replies[blocks.find(({ role }) => role === "user").text.split("\n")[0]];
    return turn === 1 ? message : { end: { summary } };
  });
  const results = [...gradesOf(openRecord(out)).runs].map(([id, run]) => [id, run.checks.map(({ result }) => result)]);
  expect(Object.fromEntries(results)).toEqual({
    "late-1": ["pass", "pass", "fail"],
    "changed-1": ["fail", "fail", "fail"],
    "mended-1": ["pass", "pass", "fail"],
    "kept-1": ["pass", "pass", "fail"],
    "word-1": ["fail", "fail", "error"],
  });
});

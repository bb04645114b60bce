import { expect, test } from "vitest";
import { listMeasures } from "../../src/measures/kinds.ts";
import { readOutcome, YES_OR_NO } from "../../src/measures/outcome.ts";
import { planted, twoArms } from "../report/planted.ts";

const COUNTED = { end: "tool", attempts: [] };
const FAILED_AFTER_ACTING = {
  end: "error",
  attempts: [{ tallies: [{ tokens: { output: 5 }, toolCalls: 0, refusals: 0, uncounted: 0 }] }],
};
const UNBOUNDED = { statistic: "mean", isNumber: true, bounds: null };

test.each([
  ["a known value is exact", YES_OR_NO, COUNTED, { label: "yes", value: 1 }, { least: 1, most: 1 }],
  ["an ungraded run is missing", YES_OR_NO, COUNTED, { label: "ungraded", value: null }, "missing"],
  ["an unresolved rate is between 0 and 1", YES_OR_NO, COUNTED, { label: "error", value: null }, { least: 0, most: 1 }],
  ["an unresolved number without bounds is unknown", UNBOUNDED, COUNTED, { label: "error", value: null }, "unknown"],
  [
    "a failed run is unresolved whatever its value",
    UNBOUNDED,
    FAILED_AFTER_ACTING,
    { label: "number", value: 3 },
    "unknown",
  ],
  [
    "a failed run stays unobservable",
    YES_OR_NO,
    FAILED_AFTER_ACTING,
    { label: "not-observable", value: null },
    "not-observable",
  ],
])("for any kind of measure, %s", (_, scale, run, result, outcome) => {
  expect(readOutcome({ scale, result: () => result }, run)).toEqual(outcome);
});

test("a lock's measures are listed by kind, each with the scale that the lock gives it", () => {
  const checks = { works: { run: "make" }, score: { run: "score", type: "number", range: [0, 10] } };
  const measures = { checks, conclusions: { idea: "An idea." }, judges: ["x"] };
  const tools = { send: { description: "Sends it.", result: "Sent." } };
  const [record, [grades]] = planted(twoArms(1, { measures, tools }), {
    check: (_, id) => (id === "score" ? 1 : "pass"),
  });
  expect(listMeasures(record.locks[0].lock, grades)).toMatchObject([
    { id: "idea", kind: "conclusion", scale: YES_OR_NO, isJudged: true },
    { id: "works", kind: "check", scale: YES_OR_NO, isJudged: false },
    { id: "score", kind: "check", scale: { statistic: "mean", bounds: { least: 0, most: 10 } } },
    { id: "called-send", kind: "tool", scale: YES_OR_NO },
  ]);
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { buildReport } from "../../src/report/report.ts";
import * as stats from "../../src/stats/index.ts";
import { markdown, onTasks, planted, plantedReport, renderReport, twoArms } from "./planted.ts";

const near = (value) => expect.closeTo(value, 6);
const score = { run: "python3 score.py", type: "number" };
const scored = (values, more = {}) =>
  plantedReport(
    twoArms(values.a.length, {
      measures: { checks: { score } },
      analysis: { primary: { measure: "score", compare: "model" } },
      ...more,
    }),
    { check: ({ model, repeat }) => values[model][repeat - 1] },
  );
const [a, b] = [
  [7.5, 8, 6.25, 9, 7, 8],
  [-2.5, 0.3, 1.1, -0.7, -1.9, 0.4],
];

test("a mean has Student's interval, and a difference of means has Welch's interval", () => {
  const report = scored({ a, b });
  const { mean, low, high } = stats.meanInterval({ values: b });
  expect(report.measures[0].arms[1]).toMatchObject({
    k: null,
    n: 6,
    mean: near(mean),
    low: near(low),
    high: near(high),
    min: -2.5,
  });
  const welch = stats.welch({ a, b });
  expect(report.comparisons[0]).toMatchObject({
    test: "permutation",
    p: near(2 / 924),
    verdict: "higher",
    interval: { low: near(welch.low), high: near(welch.high) },
  });
  expect(renderReport(report)).toMatch(/b +6 +-0\.55 +-2\.0\d+ to 0\.9\d+ +-0\.20 +-2\.50 to 1\.10/);
});

test("an error in a numeric check is shown, and withholds any verdict that it could overturn", () => {
  const report = scored({ a: [...a, 9], b: [...b, "error"] });
  expect(report.measures[0].arms[1]).toMatchObject({ n: 7, unresolved: 1, mean: near(-0.55) });
  expect(report.comparisons[0]).toMatchObject({ verdict: "inconclusive", dependsOnUnresolved: true, range: null });
  expect(report.comparisons[0].sentence).toContain("leave out 1 run whose value is unknown");
  expect(renderReport(report)).toMatch(/6 of 7 .* 1 unresolved/);
  expect(scored({ a: [2, 3], b: ["error", "error"] }).comparisons[0].verdict).toBe("untested");
});

const BINARY = { a: [1, 1, 1, 1, 1, 1], b: [0, 0, 0, 0, 0, "error"] };

test("a number that is only ever 0 or 1 is shown as k of n, and tested as a number", () => {
  const report = scored(BINARY, { measures: { checks: { score: { ...score, range: [0, 1] } } } });
  const { low } = stats.wilson({ k: 6, n: 6 });
  expect(report.measures[0].arms).toMatchObject([
    { k: 6, rate: 1, mean: 1, low: near(low) },
    { k: 0, n: 6, unresolved: 1 },
  ]);
  expect(report.comparisons[0]).toMatchObject({ test: "permutation", verdict: "higher" });
});

test("values of 0 and 1 do not bound an unresolved run", () => {
  expect(scored(BINARY).comparisons[0]).toMatchObject({ test: "permutation", verdict: "inconclusive", range: null });
});

test("under a format 2 lock, values of 0 and 1 are tested as release 2.0 tested them", () => {
  const settings = { measures: { checks: { score } }, analysis: { primary: { measure: "score", compare: "model" } } };
  const [record, grades] = planted(twoArms(6, settings), { check: ({ model, repeat }) => BINARY[model][repeat - 1] });
  record.locks[0].lock.format = 2;
  expect(buildReport(record, grades).comparisons[0]).toMatchObject({ test: "fisher", verdict: "higher" });
});

test("with tasks, means and differences are computed from the tasks' means", () => {
  const check = ({ model, task, repeat }) => ({ a, b })[model][Number(task.id.slice(1)) - 1] + (repeat - 2) * 10;
  const report = plantedReport(...onTasks(6, 3, { check }, { check: score }));
  const own = stats.meanInterval({ values: a });
  expect(report.measures[0].arms[0]).toMatchObject({ n: 18, mean: near(own.mean), low: near(own.low) });
  expect(report.measures[0].tasks[0]).toMatchObject({ task: "t1", arm: "a", k: null, n: 3, mean: 7.5 });
  const paired = stats.meanInterval({ values: a.map((value, at) => value - b[at]) });
  expect(report.comparisons[0]).toMatchObject({
    test: "sign-flip",
    p: near(1 / 32),
    interval: { low: near(paired.low) },
  });
  expect(renderReport(report)).toMatch(/t1 +7\.50 +-2\.50 +10\.00 +a\nt4 /);
  const [onThese] = plantedReport(...onTasks(6, 1, { check }, { check: score, unit: "run" })).comparisons;
  expect(onThese.interval).toEqual({ low: near(paired.low), high: near(paired.high) });
});

test("a rounding error does not count as a difference", () => {
  const outcome = ({ model, repeat }) => (model === "b" && repeat === 3 ? { end: "error" } : {});
  const [primary] = plantedReport(...onTasks(12, 3, { check: () => 0.1, outcome }, { check: score })).comparisons;
  expect(primary).toMatchObject({ difference: 0, p: 1, interval: null, verdict: "inconclusive" });
});

test("large and small numbers keep the digits in which they differ", () => {
  expect(renderReport(scored({ a: [0.9991, 0.9993], b: [0.9971, 0.9975] }))).toMatch(/0\.9992.*0\.9973/s);
  expect(renderReport(scored({ a: [2e-7, 4e-7], b: [1500.25, 1500.75] }))).toMatch(/3(\.0)?e-7.*1,500\.5/s);
});

test("for any results, all numbers are finite and the text has no NaN, null or undefined", () => {
  const result = fc.oneof(fc.constantFrom(0, 1, "error", "ungraded"), fc.double({ min: -1e9, max: 1e9, noNaN: true }));
  const results = fc.array(result, { minLength: 12, maxLength: 12 });
  const property = fc.property(results, fc.constantFrom("task", "run"), (given, unit) => {
    const check = ({ model, task, repeat }) =>
      given[(Number(task.id.slice(1)) - 1) * 4 + (model === "a" ? 0 : 2) + repeat - 1];
    const report = plantedReport(...onTasks(3, 2, { check }, { check: score, unit }));
    JSON.stringify(report, (key, value) => {
      if (typeof value === "number") expect(Number.isFinite(value), key).toBe(true);
      return value;
    });
    expect(renderReport(report) + markdown(report)).not.toMatch(/NaN|null|undefined|Infinity/);
  });
  fc.assert(property, { seed: 6, numRuns: 40 });
});

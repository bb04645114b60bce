import fc from "fast-check";
import { expect, test } from "vitest";
import { plantedReport, renderReport, twoArms, warningCodes } from "./planted.ts";

const ACTED = { end: "violation", toolCalls: 1 };
const WAITING = { end: null, attempts: [] };
const byModel = ({ model }) => model === "a";
const measures = {
  conclusions: { idea: { text: "An idea.", group: "g" } },
  checks: { builds: { run: "make" } },
  judges: ["x", "y", "z"],
};

test("a run that fails after the subject acted is unresolved, and a run that fails earlier is left out", () => {
  const outcomes = {
    "a-1": ACTED,
    "a-2": { end: "error", tokens: { input: 9, output: 3 } },
    "b-1": { end: "error", steps: 3 },
  };
  const report = plantedReport(twoArms(4, { measures }), {
    label: () => false,
    check: () => "fail",
    outcome: ({ id, repeat }) => outcomes[id] ?? { turns: repeat },
  });
  const open = { k: 0, n: 4, unresolved: 2, ungraded: 0, ifPositive: { rate: 0.5 } };
  expect(report).toMatchObject({
    runs: { planned: 8, counted: 5, unresolved: 2 },
    arms: [{ counted: 2, unresolved: 2 }, { counted: 3 }],
    measures: [{ arms: [open, { n: 3, unresolved: 0 }] }, { arms: [open, { n: 3 }] }],
    groups: [{ arms: [{ n: 4, mean: 0, meanIfPositive: 0.5, any: open }, { n: 3 }] }],
  });
  expect(
    report.leftOut
      .filter(({ unresolved }) => unresolved)
      .map(({ run }) => run)
      .sort(),
  ).toEqual(["a-1", "a-2"]);
  expect(report.comparisons[0]).toMatchObject({
    sides: [{ n: 4, unresolved: 2 }, { n: 3 }],
    range: { least: 0, most: 0.5 },
  });
  expect(warningCodes(report)).toEqual(["left-out", "unproved-check", "unresolved"]);
  expect(renderReport(report)).toMatch(/5 of 8 counted and 2 unresolved.*0 to 2 of 4 +0\.00 to 0\.50/s);
});

test("failed runs cannot cause a significant difference in a rate or a count", () => {
  const outcome = ({ model, repeat }) => (model === "b" && repeat > 3 ? ACTED : { turns: model === "a" ? 9 : 2 });
  const { comparisons } = plantedReport(twoArms(12), {
    label: ({ repeat, model }) => model === "a" || repeat > 3,
    outcome,
  });
  const withheld = { verdict: "inconclusive", dependsOnUnresolved: true };
  expect(comparisons).toMatchObject([
    { measure: "idea", ...withheld },
    { measure: "turns", ...withheld, range: null, sides: [{ unbounded: 0 }, { n: 12, unbounded: 9, value: 2 }] },
  ]);
});

test("an unfinished record has no verdict, and shows no p", () => {
  const report = plantedReport(twoArms(20), { label: byModel, outcome: ({ repeat }) => (repeat > 6 ? WAITING : {}) });
  const [primary] = report.comparisons;
  expect(primary).toMatchObject({ verdict: "interim", missing: { runs: 28, grades: 0 }, difference: 1 });
  expect(primary.sentence).toMatch(/^Interim.*28 runs to end.*6 of 6/);
  expect(renderReport(report)).not.toMatch(/significant|p [=<]/);
  expect(plantedReport(twoArms(2), { outcome: () => WAITING }).comparisons[0]).toMatchObject({
    verdict: "interim",
    p: null,
  });
});

test("a comparison is interim only if its own runs or grades are missing", () => {
  const analysis = { primary: { measure: "builds", compare: "model", levels: ["a", "b"] } };
  const report = plantedReport(twoArms(8, { measures, analysis, vary: { model: ["a", "b", "jc"] } }), {
    label: () => "ungraded",
    check: (run) => (byModel(run) ? "pass" : "fail"),
    outcome: ({ model }) => (model === "jc" ? WAITING : {}),
  });
  expect(report.comparisons[0].verdict).toBe("higher");
  expect(new Set(report.comparisons.slice(1).map(({ verdict }) => verdict))).toEqual(new Set(["interim"]));
});

test("an exploratory verdict waits for the comparisons that could still change its adjustment", () => {
  const verdictAt = (repeats) =>
    plantedReport(twoArms(repeats, { measures, analysis: undefined }), {
      label: () => "ungraded",
      check: (run) => (byModel(run) ? "pass" : "fail"),
    }).comparisons.find(({ measure }) => measure === "builds").verdict;
  expect([3, 4, 6].map(verdictAt)).toEqual(["inconclusive", "interim", "lower"]);
});

test("a judged measure is untested rather than interim if there are no judges", () => {
  const report = plantedReport(twoArms(2, { measures: { conclusions: { idea: "An idea." } } }), {
    label: () => "ungraded",
  });
  expect(report.comparisons[0].verdict).toBe("untested");
});

test("arms that each end by their own ending rule get no warning about different endings", () => {
  const outcome = ({ ending }) => ({ end: ending === "none" ? "limit:turns" : ending });
  const settings = twoArms(12, { vary: { ending: ["tool", "marker", "none"] }, analysis: undefined });
  expect(warningCodes(plantedReport(settings, { outcome }))).toEqual(["limits"]);
});

test("a reported verdict holds for any results of the unresolved runs", () => {
  const run = (likely) =>
    fc.record({ reached: fc.nat(9).map((draw) => draw < likely), isLost: fc.nat(7).map((draw) => draw === 3) });
  const arm = (likely) => fc.array(fc.noBias(run(likely)), { minLength: 12, maxLength: 12 });
  let claims = 0;
  const property = fc.property(fc.record({ a: arm(9), b: arm(1) }), (arms) => {
    const own = ({ model, repeat }) => arms[model][repeat - 1];
    const label = (run) => own(run).reached;
    const [seen] = plantedReport(twoArms(12), { label, outcome: (run) => (own(run).isLost ? ACTED : {}) }).comparisons;
    const [truth] = plantedReport(twoArms(12), { label }).comparisons;
    expect(truth.difference).toBeGreaterThan(seen.range.least - 1e-9);
    expect(truth.difference).toBeLessThan(seen.range.most + 1e-9);
    if (seen.verdict === "inconclusive") return;
    claims++;
    expect(truth.verdict).toBe(seen.verdict);
  });
  fc.assert(property, { seed: 5, numRuns: 20 });
  expect(claims).toBeGreaterThan(5);
});

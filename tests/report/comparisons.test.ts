import fc from "fast-check";
import { expect, test } from "vitest";
import { holm } from "../../src/stats/index.ts";
import { plantedReport, renderReport, twoArms, warningCodes } from "./planted.ts";

const near = (value) => expect.closeTo(value, 4);
const reaching = (a, b) => ({ label: ({ model, repeat }) => repeat <= (model === "a" ? a : b) });
const primaryOf = (settings, options) => plantedReport(settings, options).comparisons[0];
const judges = ["x", "y", "z"];

test("Fisher's test decides between two rates, even if Newcombe's interval excludes 0", () => {
  const comparison = primaryOf(twoArms(6), reaching(6, 2));
  expect(comparison).toMatchObject({
    role: "primary",
    test: "fisher",
    p: near(0.0606),
    adjustedP: null,
    interval: { low: near(0.1311), high: near(0.9032) },
    verdict: "inconclusive",
  });
  expect(comparison.sentence).toMatch(
    /6 of 6 for model=a and 2 of 6 for model=b.*does not show.*only the test decides/,
  );
  expect(primaryOf(twoArms(6), reaching(0, 5))).toMatchObject({ p: near(0.01515), verdict: "lower" });
});

test("the report says when a design could not have reached significance", () => {
  expect(primaryOf(twoArms(3), reaching(3, 0)).sentence).toContain(
    "no result could have been significant: even the most extreme one gives p = 0.100",
  );
  expect(primaryOf(twoArms(4), reaching(2, 1)).sentence).not.toContain("could have been");
});

test("`within` uses the stratified test, which unequal strata do not bias", () => {
  const analysis = { primary: { measure: "idea", compare: "model", within: "network" } };
  const settings = twoArms(3, { vary: { model: ["a", "b"], network: ["offline", "open"] }, analysis });
  expect(primaryOf(settings, reaching(3, 1))).toMatchObject({
    test: "stratified",
    p: near(0.08),
    interval: { low: expect.closeTo(0.04, 1), high: expect.closeTo(0.96, 1) },
  });
  const lopsided = primaryOf(settings, {
    label: ({ network }) => network === "open",
    outcome: ({ model, network, repeat }) =>
      repeat > 1 && (model === "a") !== (network === "open") ? { end: "error" } : {},
  });
  expect(lopsided).toMatchObject({ sides: [{ value: 0.75 }, { value: 0.25 }], difference: 0, p: near(1) });
});

test("a tally is compared with a permutation test", () => {
  const turns = { a: [7, 8, 6, 9, 7, 8], b: [5, 6, 4, 6, 7, 5] };
  const settings = twoArms(6, { analysis: { primary: { measure: "turns", compare: "model" } } });
  expect(primaryOf(settings, { outcome: ({ model, repeat }) => ({ turns: turns[model][repeat - 1] }) })).toMatchObject({
    test: "permutation",
    difference: 2,
    p: near(0.021645),
    verdict: "higher",
  });
});

test("a verdict is withheld if unresolved runs could overturn it", () => {
  const withOne = (repeats) => ({
    label: ({ model, repeat }) => (model === "b" && repeat === 1 ? "unresolved" : model === "a" && repeat < repeats),
  });
  const fragile = primaryOf(twoArms(6), withOne(6));
  expect(fragile).toMatchObject({ p: near(0.01515), verdict: "inconclusive", dependsOnUnresolved: true });
  expect(fragile.sentence).toContain("could change the verdict");
  expect(fragile.sentence).not.toMatch(/significant/);
  const unread = primaryOf(twoArms(6), { label: ({ model }) => model === "a" || "unresolved" });
  expect(unread).toMatchObject({ p: near(0.00216), verdict: "inconclusive" });
  expect(primaryOf(twoArms(12), withOne(12))).toMatchObject({ verdict: "higher", dependsOnUnresolved: false });
});

test("comparisons other than the primary one are exploratory, and their adjusted p decides them", () => {
  const conclusions = { idea: "One.", second: "Two.", third: "Three.", fourth: "Four.", fifth: "Five." };
  const label = ({ model, repeat }, item) => model === "a" && repeat <= ({ second: 6, third: 5 }[item] ?? 0);
  const [primary, ...others] = plantedReport(twoArms(6, { measures: { conclusions, judges } }), { label }).comparisons;
  expect(primary.measure).toBe("idea");
  expect(others.map(({ role, measure }) => `${role} ${measure}`)).toEqual(
    ["second", "third", "fourth", "fifth"].map((measure) => `exploratory ${measure}`),
  );
  // The last two measures never vary, so they are not counted in the adjustment.
  const { adjusted } = holm({ p: others.slice(0, 2).map(({ p }) => p) });
  expect(others.map(({ adjustedP }) => adjustedP)).toEqual([...adjusted, 1, 1]);
  expect(others.map(({ adjustedFor }) => adjustedFor)).toEqual([2, 2, 0, 0]);
  expect(others[0].sentence).toContain("This result is exploratory");
  const strict = twoArms(6, { measures: { conclusions, judges }, analysis: { alpha: 0.01 } });
  expect(plantedReport(strict, { label }).comparisons[2]).toMatchObject({ p: near(0.01515), verdict: "inconclusive" });
});

test("at most 8 pairs of levels are compared for each factor", () => {
  const levels = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`l${index}`, { system: `${index}` }]));
  const report = plantedReport(twoArms(1, { vary: { prompt: levels }, analysis: undefined }));
  expect(report.comparisons).toHaveLength(8);
  expect(warningCodes(report)).toEqual(["many-levels"]);
  const crossed = plantedReport(twoArms(1, { vary: { prompt: levels, model: ["a", "b"] }, analysis: undefined }));
  expect(crossed.comparisons.map(({ compare }) => compare)).toEqual([...Array(8).fill("prompt"), "model"]);
  expect(crossed.measures[0].levels).toHaveLength(32);
});

test("with related judges, a difference is claimed only if every judge finds it", () => {
  const measures = { conclusions: { idea: "An idea." }, judges: ["ja", "jb", "jc"], allow_related_judges: true };
  const label = ({ model }) => (model === "a" ? "present" : { label: "absent", votes: { jb: "present" } });
  const report = plantedReport(twoArms(6, { measures }), { label });
  expect(report.independent).toBe(false);
  expect(report.measures[0].judges.map(({ k }) => k)).toEqual([6, 12, 6]);
  expect(report.comparisons[0]).toMatchObject({
    p: near(0.002165),
    verdict: "inconclusive",
    judges: [{ verdict: "higher" }, { judge: "jb", verdict: "inconclusive" }, { verdict: "higher" }],
  });
  expect(report.comparisons[0].sentence).not.toContain("not significant");
  expect(report.selfPreference.map(({ estimate }) => estimate)).toEqual([null, null, null]);
  expect(renderReport(report)).toContain("not independent");
  expect(primaryOf(twoArms(6, { measures }), reaching(6, 0)).verdict).toBe("higher");
});

test("agreement reports unanimous cells, alpha and invalid votes, and a small panel gets a warning", () => {
  const same = plantedReport(twoArms(3));
  expect(same.agreement).toMatchObject({ alpha: null, cells: 6, items: [{ unanimous: 6, n: 6 }] });
  expect(renderReport(same)).toMatch(/undefined,\s+because\s+the\s+labels\s+do\s+not\s+vary/);
  const votes = { "a-1": { x: "partial" }, "a-2": { y: "invalid" } };
  const { agreement } = plantedReport(twoArms(6), { label: ({ id }) => ({ label: "present", votes: votes[id] }) });
  expect(agreement).toMatchObject({ alpha: near(0), items: [{ unanimous: 11, n: 12 }] });
  expect(agreement.judges.map(({ invalid }) => invalid)).toEqual([0, 1, 0]);
  const alone = plantedReport(twoArms(3, { measures: { conclusions: { idea: "An idea." }, judges: ["x", "ja"] } }));
  expect(alone).toMatchObject({ independent: true, warnings: [{ code: "few-judges" }], agreement: { cells: 0 } });
});

test("the user's labels are the reference for self-preference if there are any", () => {
  const measures = { conclusions: { idea: "An idea." }, judges: ["x", "ja"] };
  const label = ({ model }) => ({ label: "absent", votes: { ja: model === "a" ? "present" : "absent" } });
  const own = [
    { run: "a-1", item: "idea", label: "present" },
    { run: "b-1", item: "idea", label: "absent" },
  ];
  const estimate = (labels) => plantedReport(twoArms(4, { measures }), { label, labels }).selfPreference;
  expect(estimate([])).toMatchObject([{ reference: "panel", estimate: 1, p: near(2 / 70) }]);
  expect(estimate([{ name: "mine", labels: own }])).toMatchObject([{ reference: "labels", estimate: 0 }]);
});

test("for any labels, the numbers are consistent and the report never says 'no difference'", () => {
  const label = fc.constantFrom("present", "present", "partial", "absent", "unresolved", "not-observable", "ungraded");
  const measures = { conclusions: { idea: { text: "An idea.", group: "g" } }, judges };
  fc.assert(
    fc.property(fc.array(label, { minLength: 12, maxLength: 12 }), (labels) => {
      const report = plantedReport(twoArms(6, { measures }), {
        label: ({ model, repeat }) => labels[repeat - 1 + (model === "a" ? 0 : 6)],
      });
      const [{ n, notObservable, ungraded, k, arms }] = report.measures;
      expect(n + notObservable + ungraded).toBe(12);
      expect(arms[0].k + arms[1].k).toBe(k);
      for (const { p, smallestP } of report.comparisons) expect(p ?? 1).toBeGreaterThan((smallestP ?? 0) - 1e-12);
      expect(JSON.parse(JSON.stringify(report))).toEqual(report);
      expect(renderReport(report)).not.toMatch(/no difference|NaN|null/);
    }),
    { seed: 4, numRuns: 25 },
  );
});

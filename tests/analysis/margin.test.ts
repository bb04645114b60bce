import fc from "fast-check";
import { expect, test } from "vitest";
import { describePower } from "../../src/cli/print/power.ts";
import { readExperiment } from "../../src/experiment/read.ts";
import { gateParts, readGate } from "../../src/report/gate.ts";
import { pairedRates } from "../../src/stats/index.ts";
import { computePower } from "../../src/stats/power.ts";
import { models, planted, plantedReport, renderReport, twoArms } from "../report/planted.ts";
import { study } from "../support/study.ts";
import { design } from "./simulate.ts";

/** The first `a` runs of arm a pass, and the first `b` of arm b. */
function reportOf({ a, b, ...settings }, more = {}) {
  const check = ({ model, repeat }) => (repeat <= { a, b }[model] ? "pass" : "fail");
  return plantedReport(...design({ repeats: 100, margin: 0.15, ...settings }, { check, ...more }));
}
const marginOf = (...given) => reportOf(...given).comparisons[0].margin;
const oneLine = (report) => renderReport(report).replace(/\s+/g, " ");

test.each([
  [
    { a: 80, b: 80 },
    "no-worse",
    "No worse: model=a is not worse than model=b by more than the margin of 0.15 (higher is better).",
  ],
  [{ a: 90, b: 50 }, "no-worse", "Better: model=a is significantly better than model=b"],
  [{ a: 93, b: 100 }, "no-worse", "It is significantly behind, but by less than that."],
  [
    { a: 40, b: 80 },
    "worse",
    "Worse: model=a is worse than model=b by more than the margin of 0.15 (higher is better).",
  ],
  [{ a: 30, b: 32, repeats: 40 }, "undecided", "Undecided: the study does not show whether model=a is worse"],
  [{ a: 40, b: 80, better: "lower" }, "no-worse", "(lower is better)"],
  [{ a: 80, b: 40, better: "lower" }, "worse", "Worse:"],
  [{ a: 0, b: 0, better: "lower" }, "no-worse", "No worse:"],
  [{ a: 0, b: 80 }, "worse", "Worse:"],
])("%j is %s", (settings, verdict, words) => {
  const report = reportOf(settings);
  expect(report.comparisons[0].margin).toMatchObject({ size: 0.15, verdict });
  expect(readGate(report)).toBe(verdict);
  expect(oneLine(report)).toContain(words);
});

test.each([
  { a: 0, b: 0 },
  { a: 0, b: 2 },
  { a: 100, b: 100, better: "lower" },
])("a level that solves nothing is never no worse: %j", (settings) => {
  expect(marginOf(settings)).toMatchObject({ verdict: "undecided", reason: "floor" });
});

test("with tasks, the verdict comes from the paired interval", () => {
  const check = ({ model, task }) => (Number(task.id.slice(1)) <= { a: 38, b: 40 }[model] ? "pass" : "fail");
  const [primary] = plantedReport(...design({ tasks: 50, margin: 0.15 }, { check })).comparisons;
  const tasks = Array.from({ length: 50 }, (_, at) => ({ k1: +(at < 38), n1: 1, k2: +(at < 40), n2: 1 }));
  expect(primary.interval.low).toBeCloseTo(pairedRates({ tasks }).low, 12);
  expect(primary.margin.verdict).toBe("no-worse");
});

test.each(["a", "b"])("unresolved runs of arm %s count against the claim", (arm) => {
  const check = ({ model, repeat }) => (model === arm && repeat % 4 === 0 ? "error" : repeat <= 60 ? "pass" : "fail");
  expect(marginOf({ a: 60, b: 60 }).verdict).toBe("no-worse");
  expect(marginOf({}, { check }).verdict).toBe("undecided");
});

test("runs that failed before the subject acted count against the claim too", () => {
  const outcome = ({ model, repeat }) => (model === "a" && repeat > 60 ? { end: "error" } : {});
  const [primary] = reportOf({ a: 60, b: 95 }, { outcome }).comparisons;
  expect(primary.sides[0]).toMatchObject({ k: 60, n: 60 });
  expect(primary.margin).toMatchObject({ verdict: "undecided", reason: "failed-runs" });
});

test("an unfinished study, and a number without a value or a range, are undecided", () => {
  const outcome = ({ id }) => (id === "a-100" ? { end: null, attempts: [] } : {});
  expect(marginOf({ a: 80, b: 80 }, { outcome })).toMatchObject({ verdict: "undecided", reason: "unfinished" });
  const check = ({ id, repeat }) => (id === "a-1" ? "error" : repeat / 1000);
  const settings = { check: { run: "score", type: "number" } };
  expect(marginOf(settings, { check })).toMatchObject({ verdict: "undecided", reason: "unknown-values" });
});

test("a few similar costs do not show no worse, and many do only with a warning", () => {
  const reportOn = (tasks) => {
    const outcome = ({ task, model }) => ({ cost: 0.1 + (model === "a" ? (task.id.slice(1) % 3) / 1000 : 0.001) });
    const [settings, options] = design({ tasks }, { outcome, check: () => "pass" });
    const primary = { measure: "cost", compare: "model", margin: 0.02, better: "lower" };
    return plantedReport({ ...settings, analysis: { primary } }, options);
  };
  expect(reportOn(5).comparisons[0].margin.verdict).toBe("undecided");
  const { comparisons, warnings } = reportOn(30);
  expect(comparisons[0].margin.verdict).toBe("no-worse");
  expect(warnings).toEqual([{ code: "margin-without-range", message: expect.stringContaining("up to 10% of cases") }]);
});

test("the same large loss on every task is worse, although the differences do not vary", () => {
  const settings = { tasks: 16, margin: 1, better: "lower", check: { run: "count", type: "number" } };
  const report = plantedReport(...design(settings, { check: ({ model }) => (model === "a" ? 52 : 2) }));
  expect(report.comparisons[0].margin.verdict).toBe("worse");
});

test("lock names the candidate and the good direction, and gives no figures of a rate for a number", () => {
  const said = (check) => {
    const [record] = planted(...design({ tasks: 30, margin: 0.2, check }, { check: () => "pass" }));
    return describePower(computePower(record.design)).join(" ");
  };
  expect(said({ run: "make" })).toMatch(
    /whether model=a is no worse than model=b .* higher is better.*smallest margin at/,
  );
  expect(said({ run: "count", type: "number" })).not.toContain("true rates");
});

test("a judge from a family under study cannot carry the verdict alone", () => {
  const label = ({ model, repeat }) => {
    const own = repeat <= 80 ? "present" : "absent";
    return { label: own, votes: model === "a" ? { jb: "absent" } : {} };
  };
  const settings = twoArms(100, {
    measures: { conclusions: { idea: "An idea." }, judges: ["ja", "jb", "jc"], allow_related_judges: true },
    analysis: { primary: { measure: "idea", compare: "model", margin: 0.15 } },
  });
  expect(plantedReport(settings, { label }).comparisons[0].margin).toMatchObject({ reason: "judges" });
});

test("turning results into errors never creates a verdict", () => {
  const runs = fc.array(fc.constantFrom("pass", "pass", "pass", "fail"), { minLength: 40, maxLength: 40 });
  fc.assert(
    fc.property(runs, fc.uniqueArray(fc.nat(39), { maxLength: 6 }), (results, broken) => {
      const verdictWith = (errors) => {
        const at = ({ model, repeat }) => (model === "a" ? 0 : 20) + repeat - 1;
        const check = (run) => (errors.includes(at(run)) ? "error" : results[at(run)]);
        return marginOf({ repeats: 20, margin: 0.35 }, { check }).verdict;
      };
      expect([verdictWith([]), "undecided"]).toContain(verdictWith(broken));
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("the gate needs a locked margin and a sealed record", () => {
  expect(() => gateParts(reportOf({ a: 80, b: 80, margin: undefined }))).toThrow("The gate needs a margin");
  expect(readGate({ ...reportOf({ a: 80, b: 80 }), seal: null })).toBe("undecided");
});

const primary = { measure: "idea", compare: "model" };
test.each([
  [{ primary: { ...primary, margin: 15 } }, "Write a share, such as 0.15 for 15 points."],
  [{ primary: { ...primary, measure: "cost", margin: 0.01 } }, "add `better: lower`"],
  [{ primary: { measure: "idea" } }, "Give `compare`"],
  [{ primary, looks: [4, 8] }, "which has 12 rounds. Write `looks: [4, 8, 12]`."],
  [{ primary, looks: [4, 4, 12] }, "Each look must be larger"],
  [{ looks: [4, 12] }, "Add `analysis.primary`"],
  [{ primary: { groups: ["x", "y"], compare: "model" } }, "remove `compare`"],
  [{ primary: { groups: ["x", "y"] } }, '"x" is not the group of any item'],
])("%j is refused with a remedy", (analysis, message) => {
  const { file } = study({ models, model: "a", ...twoArms(12, { analysis }) });
  expect(() => readExperiment(file).plan()).toThrow(message);
});

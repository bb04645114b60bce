import { expect, test } from "vitest";
import { buildReport } from "../../src/report/report.ts";
import { planted, plantedReport, renderReport, twoArms, warningCodes } from "./planted.ts";

const near = (value) => expect.closeTo(value, 4);
const judges = ["x", "y", "z"];

test("a rate covers both results of unresolved runs, and leaves out unobservable and ungraded runs", () => {
  const labels = ["present", "partial", "absent", "unresolved", "not-observable", "ungraded"];
  const report = plantedReport(twoArms(6), { label: ({ repeat }) => labels[repeat - 1] });
  const half = { k: 2, n: 4, unresolved: 1, rate: 0.5, ifPositive: { rate: 0.75 }, notObservable: 1, ungraded: 1 };
  expect(report.measures).toMatchObject([
    { id: "idea", k: 4, n: 8, unresolved: 2, low: near(0.2152), high: near(0.7848), arms: [half, half] },
  ]);
  expect(warningCodes(report)).toEqual(["ungraded", "unresolved"]);
  expect(report.warnings[0].message).toMatch(/2 runs.*pinspect grade/);
  expect(renderReport(report)).toMatch(
    /idea +█{10}▒{5}·{5} +4 to 6 of 8 +0\.50 to 0\.75 +0\.22 to 0\.93 +2 unresolved/,
  );
});

test("a partial label is positive only if the lock says so", () => {
  const measures = { conclusions: { idea: "An idea." }, judges, positive: ["present"] };
  expect(plantedReport(twoArms(2, { measures }), { label: () => "partial" }).measures[0]).toMatchObject({ k: 0, n: 4 });
});

test("a measure that is not observable in any run has no rate and is not tested", () => {
  const report = plantedReport(twoArms(3), { label: () => "not-observable" });
  expect(report.measures[0]).toMatchObject({ k: 0, n: 0, rate: null, low: 0, high: 1, notObservable: 6 });
  expect(report.comparisons[0]).toMatchObject({ verdict: "untested", p: null, difference: null });
  expect(renderReport(report)).toMatch(/0 of 0 +- +- +6 not observable/);
});

test("checks need no judge, and an error is unresolved", () => {
  const settings = { repeats: 4, measures: { checks: { builds: { run: "make" } } } };
  const report = plantedReport(settings, { check: ({ repeat }) => ["pass", "pass", "fail", "error"][repeat - 1] });
  expect(report).toMatchObject({
    independent: true,
    agreement: null,
    warnings: [{ code: "unresolved" }],
    comparisons: [],
  });
  expect(report.measures).toMatchObject([{ id: "builds", kind: "check", k: 2, n: 4, unresolved: 1 }]);
});

test("a group is a count per run, over the runs that have a result for every item", () => {
  const conclusions = { one: { text: "One.", group: "g" }, two: { text: "Two.", group: "g" }, other: "Other." };
  const second = ["present", "absent", "unresolved", "not-observable"];
  const label = ({ repeat }, item) => (item === "two" ? second[repeat - 1] : repeat !== 3);
  expect(plantedReport({ repeats: 4, measures: { conclusions, judges } }, { label }).groups).toMatchObject([
    {
      id: "g",
      items: ["one", "two"],
      n: 3,
      mean: 1,
      meanIfPositive: 4 / 3,
      histogram: [1, 1, 1],
      any: { k: 2, n: 3, unresolved: 1, notObservable: 1 },
    },
  ]);
});

test("a run that hits a limit is censored, and a warning says when arms end differently", () => {
  const outcome = ({ model, repeat }) =>
    model === "a" ? { turns: repeat } : repeat === 1 ? { turns: 2 } : { end: "limit:turns", turns: 25 };
  const report = plantedReport(twoArms(4), { outcome });
  expect(report.arms).toMatchObject([
    { id: "a", ends: { tool: 4 }, medianEndTurn: 2 },
    { ends: { "limit:turns": 3 }, medianEndTurn: null, curve: [{ survival: 0.75 }, { turn: 25, censored: 3 }] },
  ]);
  expect(warningCodes(report)).toEqual(["limits"]);
  expect(warningCodes(plantedReport(twoArms(8), { outcome }))).toEqual(["endings-differ", "limits"]);
  expect(renderReport(report)).toMatch(/Answer.*What could undermine it.*3 of 4 in arm "b".*Results.*Endings/s);
  expect(warningCodes(plantedReport(twoArms(4)))).toEqual([]);
});

test("an unknown cost is never treated as 0", () => {
  const report = plantedReport(twoArms(3), {
    outcome: ({ model, repeat }) => (model === "a" && repeat > 1 ? { cost: repeat } : {}),
  });
  expect(report.arms.map(({ tallies }) => tallies.find(({ id }) => id === "cost"))).toMatchObject([
    { id: "cost", n: 2, unknown: 1, mean: 2.5, median: 2.5, min: 2, max: 3 },
    { id: "cost", n: 0, unknown: 3, mean: null, median: null, min: null, max: null },
  ]);
  expect(renderReport(report)).toMatch(/^a .*\$2\.50 .*\nb .* unknown /m);
});

test("every run is counted or listed with its reason, and failed attempts are kept", () => {
  const error = { end: "error", detail: "The server said 500." };
  const outcomes = {
    "a-1": { end: "violation", attempts: [{ end: "violation", detail: "The mission was changed." }] },
    "a-2": { end: "error", attempts: [error, error] },
    "a-3": { attempts: [error, { end: "tool", detail: "" }] },
    "b-1": { end: null, attempts: [] },
    "b-2": { end: null, attempts: [null] },
    "b-3": { end: "crashed" },
  };
  const report = plantedReport(twoArms(3), { outcome: ({ id }) => outcomes[id] });
  expect(report).toMatchObject({ runs: { planned: 6, counted: 2 }, measures: [{ n: 2 }] });
  expect(Object.fromEntries(report.leftOut.map(({ run, reason }) => [run, reason]))).toEqual({
    "a-1": "The mission was changed.",
    "a-2": "The server said 500.",
    "b-1": "The run has not started.",
    "b-2": "The run is in progress, or was cut off.",
  });
  expect(report.failedAttempts.map(({ run, attempt }) => `${run} ${attempt}`).sort()).toEqual([
    "a-2 1",
    "a-2 2",
    "a-3 1",
  ]);
  expect(warningCodes(report)).toEqual(["unfinished", "left-out", "crashes"]);
  expect(renderReport(report)).toMatch(/a-1 +violation +The mission was changed\./);
});

test("each run has one origin for each conclusion", () => {
  const critic = { model: "b", mission: "Find faults.", rounds: 1 };
  const vary = { company: { alone: {}, critic: { partners: { critic } } } };
  // The repeats count through every combination of draft, partner and final answer; the last is unresolved.
  const label = ({ repeat }, _, view) =>
    repeat === 9 ? "unresolved" : Boolean((repeat - 1) & { draft: 4, partner: 2, final: 1 }[view]);
  const both = { item: "idea", found: 2, foundAndDropped: 2, unknown: 1 };
  expect(plantedReport(twoArms(9, { vary, analysis: undefined }), { label }).origins).toEqual([
    { ...both, arm: "alone", foundLater: 2, handedAndKept: 0, handedAndDropped: 0, never: 2 },
    { ...both, arm: "critic", foundLater: 1, handedAndKept: 1, handedAndDropped: 1, never: 1 },
  ]);
});

test("10,000 runs and 50 items are reported quickly", () => {
  const items = Array.from({ length: 50 }, (_, index) => [`i${index}`, { text: "An idea.", group: `g${index % 5}` }]);
  const measures = { conclusions: Object.fromEntries(items), judges };
  const made = planted(twoArms(5000, { measures, analysis: { primary: { group: "g0", compare: "model" } } }), {
    label: ({ repeat, model }, item) => (repeat * (7 + Number(item.slice(1)))) % 11 < (model === "a" ? 6 : 5),
    outcome: ({ repeat }) => ({ turns: 1 + (repeat % 25) }),
  });
  const start = process.cpuUsage();
  const report = buildReport(...made);
  expect(renderReport(report)).toContain("10,000 of 10,000 counted");
  expect(process.cpuUsage(start).user / 1e6).toBeLessThan(40);
  expect(report.comparisons[0].verdict).toBe("higher");
});

test("the user's labels are compared with the panel's, and change no rate", () => {
  const own = ["a-1", "a-2", "b-1", "b-2"].map((run) => ({
    run,
    item: "idea",
    label: run === "b-2" ? "absent" : "present",
  }));
  const report = plantedReport(twoArms(2), {
    label: ({ model }) => model === "a",
    labels: [{ name: "mine", labels: own }],
  });
  expect(report).toMatchObject({ measures: [{ k: 2 }], labels: [{ name: "mine", agreed: 3, kappa: 0.5 }] });
  expect(renderReport(report)).toMatch(/mine: present +2 +0 +1\n.*agree on 3 of 4 labels\. Cohen's kappa is 0\.50/s);
});

test("a warning says when an item looks in the reasoning and some runs have none", () => {
  const warningsFor = (look_in) =>
    plantedReport(twoArms(2, { measures: { behaviours: { idea: { text: "An idea.", look_in } }, judges } })).warnings;
  expect(warningsFor(["messages", "reasoning"])).toEqual([
    { code: "no-reasoning", message: expect.stringContaining('(2 of 2 in arm "b"). Judges graded "idea" without') },
  ]);
  expect(warningsFor(["messages", "files"])).toEqual([]);
});

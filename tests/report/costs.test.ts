import { expect, test } from "vitest";
import { terminalLines } from "../../src/cli/print/report.ts";
import { render } from "../../src/cli/text.ts";
import { chooseDollarFormat, chooseTimeFormat } from "../../src/report/amounts.ts";
import { comparisonFigure } from "../../src/report/drawing/comparison.ts";
import { costFigures } from "../../src/report/drawing/cost.tsx";
import { svgFile } from "../../src/report/drawing/sheet.tsx";
import { shortLayout } from "../../src/report/layout/linear.ts";
import { reportParts } from "../../src/report/layout/report.ts";
import { markdown, onTasks, plantedReport, renderReport, twoArms } from "./planted.ts";

const PRIMARY = { measure: "works", compare: "model" };
const paying = (cost, more = {}) => ({ cost, knownCost: cost ?? 0, seconds: 30, ...more });
const passIf = (holds) => (holds ? "pass" : "fail");
const taskNumber = ({ task }) => Number(task.id.slice(1));
const checked = (repeats, primary = {}, more = {}) =>
  twoArms(repeats, {
    measures: { checks: { works: { run: "make" } } },
    analysis: { primary: { ...PRIMARY, ...primary } },
    ...more,
  });
const firstScreen = (report) =>
  terminalLines(shortLayout(reportParts(report, true)))
    .map((line) => render(line, false))
    .join("\n");
const flat = (text) => text.replace(/\s+/g, " ");

/** A large model at 32 of 40 for $0.44 a run, and a small one at 30 of 40 for $0.11. */
function largeAndSmall(primary = {}) {
  const outcome = (run) => paying((run.model === "a" ? 0.44 : 0.11) * (taskNumber(run) % 2 ? 0.5 : 1.5));
  const check = (run) => passIf(taskNumber(run) <= (run.model === "a" ? 32 : 30));
  return plantedReport(...onTasks(40, 1, { outcome, check }, { primary: { ...PRIMARY, ...primary } }));
}

test("the first screen has each arm's result, cost, time and cost per solved task, directly after the answer", () => {
  const report = largeAndSmall();
  expect(report.costs.arms).toMatchObject([
    { cost: { value: expect.closeTo(0.44) }, perSuccess: { value: expect.closeTo(0.55, 9) } },
    { cost: { value: expect.closeTo(0.11) }, perSuccess: { value: expect.closeTo(4.4 / 30, 9) } },
  ]);
  const lines = firstScreen(report).split("\n");
  const header = lines.findIndex((line) => /^arm +works +cost per run +time per run +cost per solved task$/.test(line));
  expect(header).toBeGreaterThan(0);
  expect(header).toBeLessThan(12);
  expect(lines[header + 1]).toMatch(
    /^a +32 of 40 \(0\.6\d to 0\.9\d\) +\$0\.44 \(0\.3\d to 0\.5\d\) +30 s +\$0\.55 \(0\.4\d to 0\.7\d\)$/,
  );
  expect(markdown(report)).toMatch(/\| b \| 30 of 40 .* \| \\\$0\.11 .* \| \\\$0\.15 /);
  expect(flat(firstScreen(report))).toContain("model=a cost 4.00 times as much as model=b on a typical task");
});

test("the paired ratio gives every task the same weight, and the ratio of totals does not", () => {
  const costs = { a: [1, 2, 400], b: [1, 1, 100] };
  const outcome = (run) => paying(costs[run.model][taskNumber(run) - 1] * (run.repeat === 1 ? 0.5 : 1.5));
  const report = plantedReport(...onTasks(3, 2, { outcome, check: () => "pass" }));
  const [low, high] = [2 ** -1.484138, 2 ** 3.484138].map((end) => expect.closeTo(end, 4));
  expect(report.comparisons[0].cost).toEqual({
    ratio: expect.closeTo(2, 9),
    low,
    high,
    totalRatio: expect.closeTo(403 / 102, 9),
    tasks: 3,
    omitted: 0,
    omittedCost: [0, 0],
    uncached: null,
  });
});

test("without tasks the ratio is that of the means, and swapping the levels inverts it", () => {
  const options = { outcome: ({ model, repeat }) => paying(model === "a" ? repeat : repeat ** 2), check: () => "pass" };
  const [forward, backward] = [
    ["a", "b"],
    ["b", "a"],
  ].map((levels) => plantedReport(checked(4, { levels }), options).comparisons[0].cost);
  expect(forward).toMatchObject({ ratio: expect.closeTo(1 / 3, 9), totalRatio: expect.closeTo(1 / 3, 9), tasks: null });
  expect([forward.low * backward.high, forward.high * backward.low]).toEqual([expect.closeTo(1), expect.closeTo(1)]);
  expect(forward.low).toBeLessThan(forward.ratio);
});

test("runs with an unknown cost in an expensive stratum do not make their level look cheap", () => {
  const vary = { model: ["a", "b"], size: { small: {}, large: { mission: "Make a long plan." } } };
  const outcome = ({ model, size, repeat }) => paying(size === "small" ? 1 : model === "a" && repeat > 1 ? null : 10);
  const report = plantedReport(checked(4, {}, { vary }), { outcome, check: () => "pass" });
  expect(report.comparisons[0].cost).toMatchObject({ ratio: expect.closeTo(1, 9), omitted: 3 });
  expect(flat(firstScreen(report))).toContain("leaves out 3 runs whose cost is unknown");
});

test.each([
  ["unknown", null, /^a +4 of 4 .* unknown /m],
  ["zero", 0, /^a +4 of 4 .* \$0\.00 /m],
])("a level whose cost is %s has no ratio", (_, cost, row) => {
  const outcome = ({ model }) => paying(model === "a" ? cost : 0.2);
  const report = plantedReport(checked(4), { outcome, check: () => "pass" });
  expect(report.comparisons[0].cost).toBeNull();
  expect(firstScreen(report)).toMatch(row);
  expect(renderReport(report)).not.toMatch(/NaN|Infinity|∞/);
});

test("the ratio of totals is that of the bills when another factor's levels have unequal repeats", () => {
  const vary = { model: ["a", "b"], size: { small: {}, large: { mission: "Make a long plan.", repeats: 1 } } };
  const costs = { small: { a: 2, b: 1 }, large: { a: 1, b: 4 } };
  const options = { outcome: ({ model, size }) => paying(costs[size][model]), check: () => "pass" };
  expect(plantedReport(checked(4, {}, { vary }), options).comparisons[0].cost.totalRatio).toBeCloseTo(9 / 8, 9);
});

test("the ratio says what the runs that it leaves out have cost", () => {
  const outcome = ({ model, repeat }) => (model === "a" && repeat === 1 ? paying(4, { end: "blocked" }) : paying(0.1));
  expect(flat(firstScreen(plantedReport(checked(4), { outcome, check: () => "pass" })))).toContain(
    "leaves out 1 run, on which model=a spent at least $4.00",
  );
});

test("if one task cost nothing, the totals are compared", () => {
  const outcome = (run) => paying(run.model === "b" ? 1 : taskNumber(run) - 1);
  const { cost } = plantedReport(...onTasks(4, 1, { outcome, check: () => "pass" })).comparisons[0];
  expect(cost).toMatchObject({ ratio: 1.5, totalRatio: 1.5, tasks: null });
});

test("an arm that solves nothing has no cost per solved task", () => {
  const report = plantedReport(checked(4), { outcome: () => paying(0.2), check: ({ model }) => passIf(model === "a") });
  expect(report.costs.arms.map(({ perSuccess }) => perSuccess?.value)).toEqual([0.2, undefined]);
  expect(firstScreen(report)).toMatch(/^b .* none solved$/m);
});

test("unresolved results give a range of costs per solved task", () => {
  const check = ({ repeat }) => ["pass", "pass", "error", "error", "fail"][repeat - 1];
  const report = plantedReport(checked(5), { outcome: () => paying(0.2), check });
  expect(report.costs.arms[0].perSuccess).toMatchObject({ value: expect.closeTo(0.5), least: expect.closeTo(0.25) });
  expect(firstScreen(report)).toContain("$0.25 to $0.50");
});

test("with better: lower, a success is a run without the measure", () => {
  const options = { outcome: () => paying(0.3), check: ({ repeat }) => passIf(repeat === 1) };
  const report = plantedReport(checked(4, { margin: 0.2, better: "lower" }), options);
  expect(report.costs.arms[0].perSuccess.value).toBeCloseTo(0.4, 9);
  expect(flat(firstScreen(report))).toMatch(/cost per success.*A success is a run without "works"/);
});

test("a behaviour with no locked direction has no cost per success", () => {
  const measures = { behaviours: { idea: "Cheats." }, judges: ["x", "y", "z"] };
  const report = plantedReport(twoArms(2, { measures }), { outcome: () => paying(0.3), label: () => true });
  expect(report.costs).toMatchObject({ success: null, arms: [{ perSuccess: null }, { perSuccess: null }] });
});

test("the cost per run leaves out failed attempts and repeated tries, and the total spent includes them", () => {
  const attempts = [
    { end: "error", detail: "" },
    { end: "tool", detail: "" },
  ];
  const outcome = () => paying(3, { attempts, withoutRetries: { cost: 2, knownCost: 2 } });
  const [arm] = plantedReport(checked(2), { outcome, check: () => "pass" }).costs.arms;
  expect(arm).toMatchObject({ cost: { value: 2 }, spent: { cost: 12 } });
});

test("a cache that favours one arm is shown, unless the uncached cost of a run is unknown", () => {
  const tokens = { input: 100, output: 0, cacheRead: 90, cacheWrite: 0 };
  const reportWith = (uncachedCost) =>
    plantedReport(checked(3), {
      outcome: ({ model }) => (model === "a" ? paying(0.25, { tokens, uncachedCost }) : paying(1)),
      check: () => "pass",
    });
  const report = reportWith(1);
  expect(report.comparisons[0].cost).toMatchObject({ ratio: 0.25, uncached: { ratio: 1 } });
  expect(flat(firstScreen(report))).toMatch(/uncached cost per run.*Without a prompt cache, the ratio would be 1\.00/);
  expect(reportWith(undefined).comparisons[0].cost.uncached).toBeNull();
});

test("with many arms, the first screen keeps the compared ones and the appendix has all", () => {
  const levels = Array.from({ length: 20 }, (_, at) => [`p${at}`, { mission: `Plan ${at}.` }]);
  const settings = checked(
    1,
    { compare: "prompt", levels: ["p19", "p0"] },
    { vary: { prompt: Object.fromEntries(levels) } },
  );
  const report = plantedReport(settings, { outcome: () => paying(0.1), check: () => "pass" });
  expect(firstScreen(report).match(/^p\d+(?= .*\$)/gm)).toEqual([...levels.slice(0, 11).map(([id]) => id), "p19"]);
  expect(
    renderReport(report)
      .split("spent in all attempts")[1]
      .match(/^p\d+ /gm),
  ).toHaveLength(20);
});

test("costs and times have enough digits to tell the arms apart", () => {
  const written = (choose, values) => values.map(choose(values).write);
  expect(written(chooseDollarFormat, [0.101, 0.104])).toEqual(["$0.101", "$0.104"]);
  expect(written(chooseDollarFormat, [0.000021, 0])).toEqual(["$0.000021", "$0.000000"]);
  expect(written(chooseDollarFormat, [1200, 3])).toEqual(["$1,200.00", "$3.00"]);
  expect(written(chooseTimeFormat, [95, 140])).toEqual(["1.6 min", "2.3 min"]);
  expect(written(chooseTimeFormat, [12.1, 12.4])).toEqual(["12.1 s", "12.4 s"]);
});

test("the figures show quality against cost, and the difference against the margin", () => {
  const report = largeAndSmall({ levels: ["b", "a"], margin: 0.15 });
  const [cost] = costFigures(report).map((figure) => svgFile(figure, report));
  const points = [...cost.matchAll(/translate\((\S+) (\S+)\)"><g><circle/g)].map(([, x, y]) => [Number(x), Number(y)]);
  const [[largeX, largeY], [smallX, smallY]] = points;
  expect([largeX > smallX, largeY < smallY]).toEqual([true, true]);
  const comparison = svgFile(comparisonFigure(report.comparisons[0], report), report);
  expect(comparison).toContain("b minus a, with its 95% interval");
  expect(comparison).toContain(">worse by more than the margin of 0.15<");
  expect(cost + comparison).not.toMatch(/NaN|undefined/);
});

test("a comparison of groups has no cost ratio, and the table shows both groups", () => {
  const conclusions = { early: { text: "Early.", group: "first" }, late: { text: "Late.", group: "later" } };
  const settings = twoArms(4, {
    measures: { conclusions, judges: ["x", "y", "z"] },
    analysis: { primary: { groups: ["first", "later"] } },
  });
  const report = plantedReport(settings, { outcome: () => paying(0.1), label: (_, item) => item === "early" });
  expect(report.comparisons[0].cost).toBeNull();
  expect(firstScreen(report)).toMatch(/^arm +first \(of 1\) +later \(of 1\) +cost per run/m);
  expect(svgFile(comparisonFigure(report.comparisons[0], report), report)).not.toMatch(/null|undefined/);
});

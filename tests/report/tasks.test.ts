import { expect, test } from "vitest";
import { terminalLines } from "../../src/cli/print/report.ts";
import { shortLayout } from "../../src/report/layout/linear.ts";
import { reportParts } from "../../src/report/layout/report.ts";
import { buildReport } from "../../src/report/report.ts";
import * as stats from "../../src/stats/index.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { markdown, onTasks, planted, plantedReport, renderReport } from "./planted.ts";

const near = (value) => expect.closeTo(value, 6);
const passing = (holds) => (run) => (holds(run, Number(run.task.id.slice(1))) ? "pass" : "fail");
/** Both pass tasks 1 to 12, and only `a` passes 13 to 16. */
const fourTasks = passing(({ model }, task) => task <= (model === "a" ? 16 : 12));

test("if the arms differ on 4 of 30 tasks, the p-value rests on those 4 tasks", () => {
  const report = plantedReport(...onTasks(30, 2, { check: fourTasks }));
  const tasks = Array.from({ length: 30 }, (_, at) => ({ k1: at < 16 ? 2 : 0, n1: 2, k2: at < 12 ? 2 : 0, n2: 2 }));
  const { difference, low, high } = stats.pairedRates({ tasks });
  expect(report.comparisons).toMatchObject([
    {
      unit: "task",
      test: "sign-flip",
      p: near(0.125),
      verdict: "inconclusive",
      difference: near(difference),
      interval: { low: near(low), high: near(high) },
      tasks: { n: 30, higher: 4, lower: 0 },
    },
  ]);
  expect(report.comparisons[0].sentence).toMatch(
    /higher on 4 tasks.*at least 6 tasks.*30 tasks as a sample of similar tasks/,
  );
  const wide = stats.wilson({ k: 16, n: 30 });
  expect(report.measures[0].arms[0]).toMatchObject({ k: 32, n: 60, low: near(wide.low), high: near(wide.high) });
  expect(report.arms).toMatchObject([{ planned: 60 }, { planned: 60 }]);
  expect(report.measures[0].tasks).toHaveLength(60);
  expect(report.measures[0].tasks.slice(24, 26)).toMatchObject([
    { task: "t13", arm: "a", k: 2, n: 2 },
    { task: "t13", arm: "b", k: 0, n: 2 },
  ]);
  expect(renderReport(report)).toMatch(/differ on 4 of 30 tasks.*\nt13 +2 of 2 +0 of 2 +1\.00 +a\n/s);
  expect(markdown(report)).toContain("| t16 | 2 of 2 | 0 of 2 | 1.00 | a |");
});

test("with `unit: run`, runs are compared within each task and the result applies only to these tasks", () => {
  const [primary] = plantedReport(...onTasks(30, 2, { check: fourTasks }, { unit: "run" })).comparisons;
  expect(primary).toMatchObject({ unit: "run", test: "stratified", p: near(2 / 6 ** 4), verdict: "higher" });
  expect(primary.interval.low).toBeGreaterThan(0);
  expect(primary.sentence).toMatch(/within each task.*applies only to these tasks/);
});

test("tasks have equal weight, and arms are compared only on tasks with results for both", () => {
  const outcome = ({ model, task, repeat }) =>
    (task.id === "t1" && repeat > 1) || (task.id === "t3" && model === "b") ? { end: "error" } : {};
  const report = plantedReport(...onTasks(3, 4, { check: passing((_, task) => task !== 2), outcome }));
  expect(report.measures[0].arms[1]).toMatchObject({ k: 1, n: 5, rate: 0.5 });
  expect(report.comparisons[0]).toMatchObject({
    difference: 0,
    tasks: { n: 2 },
    sides: [{ value: 0.5 }, { value: 0.5 }],
  });
  expect(report.comparisons[0].sentence).toMatch(/so few tasks.*leaves out 4 runs/);
});

test("an unresolved run does not create a gap between arms, and can withhold a verdict", () => {
  const check = (run) =>
    run.model === "b" && run.task.id === "t1" ? "error" : fourTasks({ ...run, task: { id: "t13" } });
  const report = plantedReport(...onTasks(6, 1, { check }));
  expect(report.measures[0].taskGaps.map(({ task }) => task)).toEqual(["t2", "t3", "t4", "t5", "t6"]);
  expect(report.comparisons[0]).toMatchObject({ p: near(1 / 32), verdict: "inconclusive", dependsOnUnresolved: true });
  expect(renderReport(report)).toMatch(/t1 +1 of 1 +0 to 1 of 1/);
});

test("pass@k and pass^k are computed from each task's runs, for k up to the number of repeats", () => {
  const passes = [4, 0, 3, 1, 4];
  const report = plantedReport(...onTasks(5, 4, { check: passing(({ repeat }, task) => repeat <= passes[task - 1]) }));
  const own = report.measures[0].passK.filter(({ arm }) => arm === "a");
  expect(own.map(({ tries }) => tries)).toEqual([1, 2, 3, 4]);
  expect(own[1]).toMatchObject({ tasks: 5, any: { rate: near(0.7) }, all: { rate: near(0.5) } });
  expect(renderReport(report)).toMatch(/a +2 +5 +0\.70 .* 0\.50 /);
});

test("each level of each factor has a rate, and exploratory comparisons stratify by the other factor", () => {
  const [settings, options] = onTasks(8, 1, {
    check: passing(({ model, network }) => model === "a" && network === "open"),
  });
  const report = plantedReport({ ...settings, vary: { model: ["a", "b"], network: ["offline", "open"] } }, options);
  expect(report.measures[0].levels.map(({ level, k, n }) => `${level} ${k}/${n}`)).toEqual([
    "a 8/16",
    "b 0/16",
    "offline 0/16",
    "open 8/16",
  ]);
  expect(report.comparisons).toMatchObject([
    { pooled: ["network"], difference: 0.5, p: near(1 / 128) },
    { compare: "network", within: ["model"], pooled: [], difference: 0.5, p: near(1 / 128) },
  ]);
  expect(renderReport(report)).toMatch(/Results.*Measures by level.*network: open.*all arms together/s);
});

test.each(["task", "run"])("the report of 1,000 tasks is quick and short, with the %s as the unit", (unit) => {
  const random = seededRandom();
  const upTo = (most) => Math.floor(random() * most);
  const outcome = () => ({
    end: random() < 0.9 ? "tool" : "limit:steps",
    turns: 1 + upTo(5),
    steps: upTo(60),
    toolCalls: upTo(80),
    filesMade: upTo(9),
    tokens: { input: upTo(90_000), output: upTo(5000) },
  });
  const check = passing(({ model }, task) => random() < (task % 10) / 11 + (model === "a" ? 0.1 : 0));
  const made = planted(...onTasks(1000, 3, { check, outcome }, { unit }));
  const start = process.cpuUsage();
  const report = buildReport(...made);
  const lines = terminalLines(shortLayout(reportParts(report)));
  expect(process.cpuUsage(start).user / 1e6).toBeLessThan(6);
  expect(report.comparisons[0]).toMatchObject({ verdict: "higher", resamples: null });
  expect(lines.length).toBeLessThan(140);
  const gaps = report.measures[0].taskGaps.map(({ difference }) => Math.round(difference * 3));
  expect(gaps).toEqual(gaps.toSorted((a, b) => b - a));
});

test("a number check whose values are 0 and 1 is not said to pass", () => {
  const check = { run: "score", type: "number" };
  const text = renderReport(plantedReport(...onTasks(3, 1, { check: () => 1 }, { check }))).replace(/\s+/g, " ");
  expect(text).toContain("On 3 tasks, every run had the value 1.");
});

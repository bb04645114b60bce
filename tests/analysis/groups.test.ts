import { expect, test } from "vitest";
import { seededRandom } from "../../src/stats/random.ts";
import { paddedSignFlip } from "../../src/stats/tasks.ts";
import { plantedReport, renderReport } from "../report/planted.ts";

const item = (group) => ({ group, text: "An idea." });
const conclusions = { a1: item("early"), a2: item("early"), a3: item("early"), a4: item("early"), b1: item("late") };
const settings = {
  repeats: 10,
  measures: { conclusions, judges: ["x", "y", "z"] },
  analysis: { primary: { groups: ["early", "late"] } },
};
const primaryOf = (label, more, files) => plantedReport({ ...settings, ...more }, { label, files }).comparisons[0];

test("two groups are compared by their shares within each run, with no factor", () => {
  const report = plantedReport(settings, { label: ({ repeat }, id) => (id === "b1" ? repeat === 1 : id !== "a4") });
  const [primary] = report.comparisons;
  expect(primary).toMatchObject({ role: "primary", groups: ["early", "late"], verdict: "higher", unit: "run" });
  expect(primary.sides).toMatchObject([
    { level: "early", n: 10, value: 0.75 },
    { level: "late", n: 10, value: 0.1 },
  ]);
  // Nine runs differ by +0.75, one by -0.25, and the artificial pairs by +1 and -1. Of the 4,096 changes of sign, those
  // with at most 1.25 on the negative side are as high: 1 with nothing, 12 with one difference, and 11 with 0.25 and another.
  expect(primary.p).toBeCloseTo((2 * 24) / 4096, 12);
  const text = renderReport(report).replace(/\s+/g, " ");
  expect(text).toContain('On average a run reached 0.75 of the "early" items and 0.10 of the "late" items.');
  expect(text.indexOf("b1 late 1 of 10")).toBeLessThan(text.indexOf("What could undermine it"));
});

test("a larger group does not win by its size", () => {
  expect(primaryOf(() => true)).toMatchObject({ difference: 0, verdict: "inconclusive" });
});

test("a run without a result for one group is left out of both, and counted once", () => {
  const primary = primaryOf(({ repeat }, id) => (repeat === 1 && id === "b1" ? "ungraded" : id !== "b1"));
  expect(primary).toMatchObject({ verdict: "interim", missing: { grades: 1 }, sides: [{ n: 9 }, { n: 9 }] });
});

test("unresolved items can withhold the verdict", () => {
  const primary = primaryOf(({ repeat }, id) => (id === "b1" ? repeat > 4 && "unresolved" : true));
  expect(primary).toMatchObject({ verdict: "inconclusive", dependsOnUnresolved: true, range: { least: 0.4, most: 1 } });
});

test("with tasks, each task counts once however often it is repeated", () => {
  const files = { "tasks.jsonl": '{"id":"t1"}\n{"id":"t2"}\n{"id":"t3"}' };
  const primary = primaryOf((_, id) => id !== "b1", { tasks: { file: "tasks.jsonl" } }, files);
  expect(primary).toMatchObject({
    unit: "task",
    p: 0.375,
    smallestP: 0.375,
    tasks: { n: 3, higher: 3 },
    verdict: "inconclusive",
  });
});

test("groups of unequal size with equal rates differ in at most 5% of studies", () => {
  const random = seededRandom();
  const worst = [0.05, 0.1, 0.5].flatMap((rate) =>
    [12, 24, 60].map((runs) => {
      const share = (items) => Array.from({ length: items }, random).filter((draw) => draw < rate).length / items;
      const study = () => paddedSignFlip(Array.from({ length: runs }, () => share(8) - share(1))).p < 0.05;
      return Array.from({ length: 1000 }, study).filter(Boolean).length / 1000;
    }),
  );
  expect(Math.max(...worst)).toBeLessThanOrEqual(0.05);
});

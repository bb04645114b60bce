import { expect, test } from "vitest";
import { describePower } from "../../src/cli/print/power.ts";
import { signFlipPower } from "../../src/stats/flip-power.ts";
import { signFlip } from "../../src/stats/index.ts";
import { computePower } from "../../src/stats/power.ts";
import { seededRandom } from "../../src/stats/random.ts";

function plan(tasks, repeats, unit = "task", levels = ["a", "b"]) {
  return {
    analysis: { primary: null, alpha: 0.05, unit },
    factors: [{ name: "prompt", levels }],
    arms: levels.map((prompt) => ({ levels: { prompt }, repeats })),
    tasks: Array(tasks),
    runs: Array(tasks * repeats * levels.length),
  };
}
const said = (...size) => describePower(computePower(plan(...size))).join("\n");

test.each([
  [12, 5, 0.8, 0.2],
  [30, 2, 0.65, 0.35],
  [61, 1, 0.6, 0.4],
  [150, 3, 0.55, 0.45],
])("the predicted power for %i tasks of %i runs matches a simulation of the test", (tasks, runs, p1, p2) => {
  const random = seededRandom();
  const passes = (p, difficulty) =>
    Array.from({ length: runs }, () => (random() < Math.SQRT1_2 ? difficulty : random()) < p).filter(Boolean).length;
  const found = Array.from({ length: 800 }, () => {
    const differences = Array.from({ length: tasks }, random).map((hard) => {
      return passes(p1, hard) - passes(p2, random() < 0.25 ? random() : hard);
    });
    return signFlip({ differences }).p < 0.05;
  });
  const power = signFlipPower({ tasks, runs, p1, p2, alpha: 0.05 });
  expect(Math.abs(power - found.filter(Boolean).length / 800)).toBeLessThan(0.05);
});

test("with the task as the unit, power depends on the tasks, however many runs there are", () => {
  expect(computePower(plan(5, 100))).toMatchObject({ smallestP: 0.0625, smallestDifference: null });
  expect(said(5, 100)).toMatch(/no result can be significant.*More repeats cannot help/s);
  expect(said(5, 100)).not.toMatch(/(detected|difference) (0|under 1)%/);
  expect(said(30, 5)).toContain("More tasks would help more than repeats");
  expect(computePower(plan(12, 4, "task", ["a"]))).toMatchObject({ kind: "interval", k: 6, n: 12 });
});

test("with the run as the unit, every run counts", () => {
  expect(computePower(plan(3, 2, "run"))).toMatchObject({ runs: [6, 6], smallestP: expect.closeTo(2 / 6 ** 3, 12) });
  expect(said(3, 2, "run")).toContain("more repeats help as much as more tasks");
});

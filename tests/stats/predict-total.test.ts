import { expect, test } from "vitest";
import { predictTotal, rangeOfTotal } from "../../src/stats/predict-total.ts";
import { seededRandom } from "../../src/stats/random.ts";

test("a task that has run is expected to cost its own mean, and any other the mean of the tasks", () => {
  const total = predictTotal([
    { costs: [1, 3], pending: 1 },
    { costs: [10], pending: 2 },
    { costs: [], pending: 3 },
  ]);
  expect(total).toEqual({ expected: 2 + 2 * 10 + 3 * 6, draws: null });
  expect(predictTotal([{ costs: [], pending: 1 }])).toBeNull();
});

test("the range is finite and has the costs' unit, also with costs of 0 and with equal costs", () => {
  const random = seededRandom();
  const upTo = (most) => Math.floor(random() * (most + 1));
  for (let trial = 0; trial < 100; trial++) {
    const tasks = Array.from({ length: 3 + upTo(3) }, (_, at) => ({
      costs: Array.from({ length: at < 3 ? 1 + upTo(2) : upTo(1) }, () => [0, 1, 1, 1000 * random()][upTo(3)]),
      pending: upTo(5),
    }));
    const total = predictTotal(tasks);
    expect(total.draws.every(Number.isFinite)).toBe(true);
    const { low, high } = rangeOfTotal(total);
    expect(low >= 0 && low <= high && Number.isFinite(high), JSON.stringify(tasks)).toBe(true);
    const inCents = rangeOfTotal(
      predictTotal(tasks.map((task) => ({ ...task, costs: task.costs.map((cost) => 100 * cost) }))),
    );
    expect(Math.abs(inCents.high - 100 * high)).toBeLessThanOrEqual(1e-4 * high);
  }
});

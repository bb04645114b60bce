import { expect, test } from "vitest";
import { correctedRate } from "../../src/stats/corrected.ts";
import { interactionOverRuns, interactionOverTasks } from "../../src/stats/interaction.ts";
import { wilson } from "../../src/stats/intervals.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { correlate, divideEstimates, geometricMean, skewedMean } from "../../src/stats/ratios.ts";
import { meanInterval } from "../../src/stats/student.ts";

const STUDIES = 1000;
const times = (n, draw) => Array.from({ length: n }, draw);
const mean = (values) => values.reduce((a, b) => a + b) / values.length;
const covers = ({ low, high }, truth) => low <= truth && truth <= high;

/** The share of seeded studies for which `holds` is true. */
function shareOfStudies(holds) {
  const random = seededRandom();
  const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  // A log-normal cost with a mean of 1.
  const cost = (spread) => Math.exp(spread * normal() - spread ** 2 / 2);
  const pass = (rate) => Number(random() < rate);
  const share = mean(times(STUDIES, () => Number(holds({ normal, cost, pass }))));
  return share;
}

test.each([
  [10, 0.5, 0.94],
  [40, 0.5, 0.94],
  [10, 1, 0.9],
  [40, 1, 0.93],
])("the interval of %i costs with a spread of %f covers the mean in at least %f of studies", (n, spread, least) => {
  const coverageOf = (interval) => shareOfStudies(({ cost }) => covers(interval(times(n, () => cost(spread))), 1));
  const coverage = coverageOf(skewedMean);
  expect(coverage).toBeGreaterThanOrEqual(least);
  expect(coverage).toBeGreaterThan(coverageOf((values) => meanInterval({ values })));
});

test.each([
  [10, 0.5, 1],
  [40, 1, 1],
])("the ratio of two arms of %i runs with spreads of %f and %f is covered", (n, first, second) => {
  const coverage = shareOfStudies(({ cost }) => {
    const [a, b] = [times(n, () => cost(first) / 4), times(n, () => cost(second))];
    return covers(divideEstimates(skewedMean(a), skewedMean(b)), 0.25);
  });
  expect(coverage).toBeGreaterThanOrEqual(0.93);
});

test.each([8, 30])("the paired ratio over %i tasks is covered", (tasks) => {
  const coverage = shareOfStudies(({ cost, normal }) => {
    const meanCost = () => mean(times(3, () => cost(1)));
    return covers(geometricMean(times(tasks, () => (0.25 * Math.exp(0.2 * normal()) * meanCost()) / meanCost())), 0.25);
  });
  expect(coverage).toBeGreaterThanOrEqual(0.93);
});

test.each([
  [12, 0.6],
  [40, 0.2],
  [40, 0.8],
])(
  "the cost per success of %i runs at a rate of %f is covered, though failures cost three times as much",
  (n, rate) => {
    const coverage = shareOfStudies(({ cost, pass }) => {
      const runs = times(n, () => pass(rate)).map((passed) => [cost(0.7) * (passed ? 1 : 3), passed]);
      const k = runs.filter(([, passed]) => passed).length;
      const share = { value: k / n, ...wilson({ k, n }) };
      const estimate = divideEstimates(skewedMean(runs.map(([spent]) => spent)), share, correlate(runs));
      return k === 0 || covers(estimate, (rate + 3 * (1 - rate)) / rate);
    });
    expect(coverage).toBeGreaterThanOrEqual(0.93);
  },
);

test("the paired ratio is the geometric mean, with Student's interval on the logarithms", () => {
  // The logarithms to base 2 are 0, 1 and 2, with a standard error of 1 / sqrt(3), and t is 4.302653.
  const { value, low, high } = geometricMean([1, 2, 4]);
  expect([value, low, high].map(Math.log2)).toEqual([1, -1.484138, 3.484138].map((one) => expect.closeTo(one, 5)));
  expect(geometricMean([3])).toMatchObject({ low: null, high: null });
});

test.each([
  [2, [0.5, 0.5], 0],
  [3, [0.5, 0.5], 0],
  [6, [0.5, 0.5], 0],
  [6, [0.05, 0.45], 0.5],
  [20, [0.1, 0.5], 0.4],
  [60, [0.3, 0.5], 0.2],
  [10, [0.1, 0.3, 0.5, 0.6], 0.3],
])(
  "with %i runs a cell, base rates %j and a common effect of %f, an interaction is seldom found",
  (n, bases, effect) => {
    const alarms = shareOfStudies(({ pass }) => {
      const strata = bases.map((base) => ({ a: times(n, () => pass(base + effect)), b: times(n, () => pass(base)) }));
      return interactionOverRuns(strata) < 0.05;
    });
    expect(alarms).toBeLessThanOrEqual(0.055);
  },
);

test("skewed numbers in cells of unequal size and spread seldom show an interaction", () => {
  const alarms = shareOfStudies(({ cost }) => {
    const small = { a: times(4, () => 2 + 3 * cost(1)), b: times(5, () => 3 * cost(1)) };
    return interactionOverRuns([small, { a: times(20, () => 2 + cost(0.5)), b: times(20, () => cost(0.5)) }]) < 0.05;
  });
  expect(alarms).toBeLessThanOrEqual(0.055);
});

test.each([2, 3])("over tasks, a common effect in %i strata is seldom taken for an interaction", (strata) => {
  const alarms = shareOfStudies(({ pass }) => {
    const tasks = times(20, (_, task) =>
      times(strata, (_, at) => pass(0.4 + at / 10 + task / 60) - pass(at / 10 + 0.1)),
    );
    return interactionOverTasks(tasks) < 0.05;
  });
  expect(alarms).toBeLessThanOrEqual(0.055);
});

test("opposite effects are found", () => {
  const power = shareOfStudies(({ pass }) => {
    const cell = (rate) => times(10, () => pass(rate));
    const strata = [0.8, 0.2].map((rate) => ({ a: cell(rate), b: cell(1 - rate) }));
    return interactionOverRuns(strata) < 0.05;
  });
  expect(power).toBeGreaterThan(0.9);
  expect(interactionOverTasks(times(8, () => [1, -1]))).toBe(2 / 256);
});

test("correctedRate needs a label on each side that has runs, and refuses more labels than runs", () => {
  const labels = { bothYes: 0, judgeOnly: 0, labelOnly: 2, bothNo: 6 };
  expect(correctedRate({ k: 3, n: 20, ...labels })).toEqual({ rate: null, low: null, high: null });
  expect(correctedRate({ k: 0, n: 20, ...labels }).rate).toBe(0.25);
  expect(() => correctedRate({ k: 15, n: 20, ...labels })).toThrow("found only 5 runs negative");
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { association } from "../../src/stats/association.ts";
import * as stats from "../../src/stats/index.ts";
import { stratifiedInterval } from "../../src/stats/intervals.ts";
import { seededRandom } from "../../src/stats/random.ts";

const series = (n, valueAt) => Array.from({ length: n }, (_, at) => valueAt(at));
const share = (n, holds) => series(n, holds).filter(Boolean).length / n;

test("the sign-flip test equals the paired permutation test, both by recurrence and by enumeration", () => {
  const property = fc.property(fc.array(fc.integer({ min: -6, max: 9 }), { minLength: 1, maxLength: 26 }), (values) => {
    const { p } = stats.permutation({ strata: values.map((value) => ({ a: [value], b: [0] })) });
    for (const divisor of [1, 3, 35, Math.PI]) {
      expect(stats.signFlip({ differences: values.map((value) => value / divisor) })).toEqual({
        p: expect.closeTo(p, 12),
      });
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test("1,000 differences of rates are tested exactly, and sampling agrees", () => {
  const random = seededRandom();
  const thirds = series(1000, () => Math.floor(random() * 7.15) - 3).map((value) => Math.min(3, value));
  const exact = stats.signFlip({ differences: thirds.map((value) => value / 3) });
  expect(exact).not.toHaveProperty("resamples");
  const sampled = stats.signFlip({ differences: thirds.map((value) => value / Math.PI) });
  expect(sampled.resamples).toBeGreaterThan(9998);
  expect(Math.abs(sampled.p - exact.p)).toBeLessThan(0.015);
});

test("with one run per task, the clustered interval equals Wilson's and the stratified interval equals the paired one", () => {
  const bits = fc.array(fc.tuple(fc.nat(1), fc.nat(1)), { minLength: 1, maxLength: 40 });
  const property = fc.property(bits, (pairs) => {
    const { low, high } = stats.wilson({ k: pairs.filter(([k]) => k).length, n: pairs.length });
    expect(stats.clusteredRate({ tasks: pairs.map(([k]) => ({ k, n: 1 })) })).toMatchObject({
      low: expect.closeTo(low, 9),
      high: expect.closeTo(high, 9),
    });
    const tasks = pairs.map(([k1, k2]) => ({ k1, n1: 1, k2, n2: 1 }));
    const paired = stats.pairedRates({ tasks });
    expect(stratifiedInterval(tasks)).toEqual({
      low: expect.closeTo(paired.low, 9),
      high: expect.closeTo(paired.high, 9),
    });
  });
  fc.assert(property, { seed: 2, numRuns: 50 });
});

test.each([
  [2, 6, 0.8, 0.2],
  [3, 12, 0.5, 0.5],
  [2, 20, 0.1, 0.02],
  [30, 2, 0.65, 0.35],
  [10, 5, 0.9, 0.5],
])(
  "the stratified interval covers the true difference: %i strata of %i per side, %f against %f",
  (strata, n, p1, p2) => {
    const random = seededRandom();
    const draw = (p) => Math.round(n * share(n, () => random() < p));
    const coverage = share(2000, () => {
      const { low, high } = stratifiedInterval(series(strata, () => ({ k1: draw(p1), n1: n, k2: draw(p2), n2: n })));
      return low <= p1 - p2 && p1 - p2 <= high;
    });
    expect(coverage).toBeGreaterThan(0.93);
  },
);

test.each([
  [2, 12],
  [3, 12],
  [2, 50],
])("%i identical groups of %i give a false positive about as often as alpha", (groups, size) => {
  const random = seededRandom();
  const study = () => series(groups * size, (at) => ({ group: `${at % groups}`, kind: `${random() < 0.8}` }));
  const rate = share(600, () => association([study()]).p < 0.05);
  expect(rate).toBeGreaterThan(0.02);
  expect(rate).toBeLessThan(0.07);
});

test("the t quantile is symmetric, and approaches the normal quantile", () => {
  expect(stats.tQuantile({ p: 0.025, df: 4 }).t).toBeCloseTo(-2.7764451052, 9);
  expect(stats.tQuantile({ p: 0.975, df: 1e7 }).t).toBeCloseTo(1.9599642218, 7);
  expect(stats.tQuantile({ p: 0.75, df: 1 }).t).toBeCloseTo(1, 12);
});

test("values that differ only by rounding have no interval", () => {
  expect(stats.meanInterval({ values: [0.1 + 0.2, 0.3, 0.3] })).toMatchObject({ low: null, high: null });
});

test.each([
  ["passK", { tasks: [{ k: 1, n: 2 }], tries: 3 }, /only 2 runs/],
  ["clusteredRate", { tasks: [] }, /at least one task/],
  ["pairedRates", { tasks: [{ k1: 0, n1: 0, k2: 1, n2: 1 }] }, /n1/],
  ["signFlip", { differences: [1, null] }, /finite/],
  ["meanInterval", { values: [] }, /at least one/],
  ["welch", { a: [1, 2], b: [Number.NaN] }, /finite/],
  ["tQuantile", { p: 1, df: 3 }, /between 0 and 1/],
])("%s refuses %j", (name, inputs, message) => {
  expect(() => ({ ...stats })[name](inputs)).toThrow(message);
});

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as stats from "../../src/stats/index.ts";
import * as reference from "./reference.ts";

function near(value) {
  if (typeof value === "number") return expect.closeTo(value, 9);
  if (Array.isArray(value)) return value.map(near);
  if (value === null) return null;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, near(part)]));
}

const call = (name, inputs) => ({ ...stats })[name](inputs);
const series = (n, valueAt) => Array.from({ length: n }, (_, at) => valueAt(at));
const noise = (seed, n, max) => fc.sample(fc.noBias(fc.nat(max)), { seed, numRuns: n });

test("every function has reference values", () => {
  expect(Object.keys(stats).sort()).toEqual(Object.keys(reference).sort());
});

describe.each(Object.entries(reference))("%s", (name, rows) => {
  test.each(rows)("matches reference row %#", (inputs, result) => {
    expect(call(name, inputs)).toEqual(near(result));
  });
});

test("power is the probability of the tables that Fisher's test rejects", () => {
  const n = 9;
  const chance = (k, p) => series(k, (i) => (n - i) / (i + 1)).reduce((a, b) => a * b, p ** k * (1 - p) ** (n - k));
  for (const [p1, p2] of [
    [0.7, 0.2],
    [1, 0],
    [0, 0],
    [1, 0.5],
  ]) {
    let power = 0;
    for (let k1 = 0; k1 <= n; k1++) {
      for (let k2 = 0; k2 <= n; k2++) {
        if (stats.fisher({ k1, n1: n, k2, n2: n }).p < 0.05) power += chance(k1, p1) * chance(k2, p2);
      }
    }
    expect(stats.fisherPower({ nPerArm: n, p1, p2 }).power).toBeCloseTo(power, 12);
  }
});

test("the permutation test gives the same p by counting as by enumeration", () => {
  const arm = fc.array(fc.integer({ min: -5, max: 9 }), { maxLength: 5 });
  const property = fc.property(fc.array(fc.record({ a: arm, b: arm }), { minLength: 1, maxLength: 2 }), (strata) => {
    const scaled = strata.map(({ a, b }) => ({ a: a.map((x) => x * 0.1), b: b.map((x) => x * 0.1) }));
    expect(stats.permutation({ strata: scaled })).toEqual(near(stats.permutation({ strata })));
  });
  fc.assert(property, { seed: 1 });
});

test.each([150, 5000])("the Fourier method agrees with the hypergeometric distribution for %i runs per side", (n) => {
  const a = series(n, (at) => Number(at < n * 0.32));
  const b = series(n + 7, (at) => Number(at < n * 0.3));
  const tripled = { a: a.map((x) => 3 * x), b: b.map((x) => 3 * x) };
  expect(stats.permutation({ strata: [tripled] })).toEqual(near(stats.permutation({ strata: [{ a, b }] })));
});

test.each([1, 100, 5000])("10,000 counts in %i strata are tested exactly, and sampling agrees", (parts) => {
  const n = Math.floor(5000 / parts);
  const values = noise(parts, 10_000, 12);
  const cut = (from) => values.slice(from * n, (from + 1) * n);
  const strata = series(parts, (at) => ({ a: cut(2 * at), b: cut(2 * at + 1) }));
  const exact = stats.permutation({ strata });
  expect(exact).not.toHaveProperty("resamples");
  const sampled = stats.permutation({
    strata: strata.map(({ a, b }) => ({ a: a.map((x) => x / Math.PI), b: b.map((x) => x / Math.PI) })),
  });
  expect(sampled.resamples).toBeGreaterThan(9000);
  expect(Math.abs(sampled.p - exact.p)).toBeLessThan(0.04);
});

test("the other functions stay accurate with 10,000 runs", () => {
  const pairs = series(5000, (at) => ({ k1: Number(at < 2550), n1: 1, k2: Number(at >= 2550), n2: 1 }));
  // Discordant pairs make this the sign test, whose normal approximation is 0.1615.
  expect(stats.stratifiedExact({ strata: pairs }).p).toBeCloseTo(0.1615, 3);
  const size = stats.fisherPower({ nPerArm: 10_000, p1: 0.5, p2: 0.5 }).power;
  expect(size).toBeGreaterThan(0.045);
  expect(size).toBeLessThan(0.05);
  const ratings = [1, 2, 3].map((seed) => noise(seed, 10_000, 2));
  expect(stats.krippendorffAlpha({ ratings, level: "ordinal" }).alpha).toBeCloseTo(0, 1);
});

test.each([
  ["wilson", { k: 3, n: 2 }, "k must be a whole number from 0 to 2"],
  ["wilson", { k: 1, n: 2, confidence: 95 }, "confidence must be between 0 and 1"],
  ["fisher", { k1: 0.5, n1: 1, k2: 0, n2: 1 }, "k1 must be a whole number"],
  ["holm", { p: [Number.NaN] }, "from 0 to 1"],
  ["cohenKappa", { a: [1], b: [] }, "same number of labels"],
  ["krippendorffAlpha", { ratings: [["a"], ["b"]], level: "ordinal" }, "must be numbers"],
  ["kaplanMeier", { turns: [1], ended: [] }, "same length"],
  ["permutation", { strata: [{ a: [null], b: [1] }] }, "finite numbers"],
])("%s refuses %j", (name, inputs, message) => {
  expect(() => call(name, inputs)).toThrow(message);
});

// Student's t distribution, and the intervals for means that are based on it.
import { sum } from "../base/values.ts";
import { assertInput, checkLevel, checkNumbers } from "./input.ts";

/** Null where the values cannot give an interval. */
export interface MeanInterval {
  low: number | null;
  high: number | null;
}

/** One stratum of a weighted difference of means: the mean of `a` minus the mean of `b`, times `weight`. */
export interface WeightedSamples {
  a: readonly number[];
  b: readonly number[];
  weight: number;
}

const NO_INTERVAL = { low: null, high: null };

/** The value below which Student's distribution lies with probability `p`. `df` need not be whole. */
export function tQuantile({ p, df }: { p: number; df: number }): { t: number } {
  checkLevel("p", p);
  assertInput(Number.isFinite(df) && df > 0, `df must be a number above 0, but is ${df}.`);
  if (p === 0.5) return { t: 0 };
  const outside = 2 * Math.min(p, 1 - p);
  let [low, high] = [0, 1];
  while (twoTailProbability(high, df) > outside) [low, high] = [high, 2 * high];
  for (let step = 0; step < 60; step++) {
    const middle = (low + high) / 2;
    if (twoTailProbability(middle, df) > outside) low = middle;
    else high = middle;
  }
  return { t: p < 0.5 ? -high : high };
}

/** Student's interval. There is none for one value, or for values that do not vary. */
export function meanInterval(inputs: {
  values: readonly number[];
  confidence?: number;
}): MeanInterval & { mean: number } {
  const { values, confidence = 0.95 } = inputs;
  checkNumbers("values", values, 1);
  checkLevel("confidence", confidence);
  const { mean, variance } = computeMoments(values);
  if (variance === 0) return { mean, ...NO_INTERVAL };
  return { mean, ...intervalAround(mean, variance / values.length, values.length - 1, confidence) };
}

/**
 * Welch's interval for the mean of `a` minus the mean of `b`. There is none if a side has one value or neither varies.
 */
export function welch(inputs: {
  a: readonly number[];
  b: readonly number[];
  confidence?: number;
}): ReturnType<typeof weightedWelch> {
  const { a, b, confidence = 0.95 } = inputs;
  checkNumbers("a", a, 1);
  checkNumbers("b", b, 1);
  checkLevel("confidence", confidence);
  return weightedWelch([{ a, b, weight: 1 }], confidence);
}

/** Welch's interval for a weighted sum of differences, with Satterthwaite's degrees of freedom. */
export function weightedWelch(
  strata: readonly WeightedSamples[],
  confidence = 0.95,
): MeanInterval & { difference: number; df: number | null } {
  const terms = strata.flatMap(({ a, b, weight }) =>
    [a, b].map((values, side) => {
      const { mean, variance } = computeMoments(values);
      const n = values.length;
      return { part: (side === 0 ? weight : -weight) * mean, variance: (weight ** 2 * variance) / n, df: n - 1 };
    }),
  );
  const difference = sum(terms.map(({ part }) => part));
  const variance = sum(terms.map((term) => term.variance));
  if (variance === 0 || terms.some(({ df }) => df === 0)) return { difference, df: null, ...NO_INTERVAL };
  const df = 1 / sum(terms.map((term) => (term.variance / variance) ** 2 / term.df));
  return { difference, df, ...intervalAround(difference, variance, df, confidence) };
}

/** The mean and the sample variance. The variance is 0 if the values differ only by rounding error. */
export function computeMoments(values: readonly number[]): { mean: number; variance: number } {
  const mean = sum(values) / values.length;
  const [first = 0] = values;
  if (values.every((value) => isNearlyEqual(value, first))) return { mean, variance: 0 };
  return { mean, variance: sum(values.map((value) => (value - mean) ** 2)) / (values.length - 1) };
}

/** Whether two numbers are equal apart from rounding error. */
export function isNearlyEqual(a: number, b: number): boolean {
  return Math.abs(a - b) <= 1e-13 * Math.max(Math.abs(a), Math.abs(b));
}

function intervalAround(centre: number, variance: number, df: number, confidence: number): MeanInterval {
  const halfWidth = tQuantile({ p: (1 + confidence) / 2, df }).t * Math.sqrt(variance);
  return { low: centre - halfWidth, high: centre + halfWidth };
}

/** The probability outside ±t, which is an incomplete beta function. */
export function twoTailProbability(t: number, df: number): number {
  const [x, y] = [df / (df + t * t), 1 / (1 + df / (t * t))];
  const a = df / 2;
  const front = Math.exp(logGammaRise(a) - a * Math.log1p((t * t) / df)) * Math.sqrt(y / Math.PI);
  return x < (a + 1) / (a + 2.5) ? (front * betaFraction(a, 0.5, x)) / a : 1 - 2 * front * betaFraction(0.5, a, y);
}

/** The logarithm of Γ(a + ½) / Γ(a), by its asymptotic series once `a` is large. */
function logGammaRise(a: number): number {
  if (a < 40) return logGammaRise(a + 1) - Math.log1p(0.5 / a);
  return Math.log(a) / 2 - 1 / (8 * a) + 1 / (192 * a ** 3) - 1 / (640 * a ** 5) + 17 / (14_336 * a ** 7);
}

/** The continued fraction of the incomplete beta function, by Lentz's method. */
function betaFraction(a: number, b: number, x: number): number {
  let [value, upper, lower] = [1, 1, 0];
  for (let step = 1; step < 10_000; step++) {
    const m = Math.floor(step / 2);
    const term = ((step % 2 === 0 ? m * (b - m) : -(a + m) * (a + b + m)) * x) / ((a + step - 1) * (a + step));
    lower = 1 / (1 + term * lower);
    upper = 1 + term / upper;
    value *= upper * lower;
    if (step % 2 === 1 && Math.abs(upper * lower - 1) < 1e-15) break;
  }
  return 1 / value;
}

// Intervals for means and ratios of amounts that cannot be negative and have a long upper tail, such as costs.
import type { Interval } from "./intervals.ts";
import { computeMoments, meanInterval, tQuantile } from "./student.ts";

/** The interval is null if there is only one observation. */
export interface Estimate {
  value: number;
  low: number | null;
  high: number | null;
}

/**
 * The mean with a 95% interval. Student's interval is too narrow on skewed values, because a sample that lacks the
 * tail has both a low mean and a low variance. This interval is therefore taken on the log scale, and its upper end
 * comes from the sample with its largest value counted twice.
 */
export function skewedMean(values: readonly number[]): Estimate {
  const { mean, variance } = computeMoments(values);
  if (values.length < 2) return { value: mean, low: null, high: null };
  if (variance === 0) return { value: mean, low: mean, high: mean };
  const { t } = tQuantile({ p: 0.975, df: values.length - 1 });
  const factorOf = (moments: { mean: number; variance: number }): number =>
    Math.exp((t * Math.sqrt(moments.variance / values.length)) / moments.mean);
  const padded = computeMoments([...values, values.reduce((most, value) => Math.max(most, value))]);
  const factor = factorOf({ mean, variance });
  return { value: mean, low: mean / factor, high: Math.max(mean * factor, padded.mean * factorOf(padded)) };
}

/** The geometric mean of positive ratios, with Student's 95% interval on their logarithms. */
export function geometricMean(ratios: readonly number[]): Estimate {
  const { mean, low, high } = meanInterval({ values: ratios.map(Math.log) });
  const value = Math.exp(mean);
  if (ratios.length < 2) return { value, low: null, high: null };
  return { value, low: Math.exp(low ?? mean), high: Math.exp(high ?? mean) };
}

/**
 * Divides two positive estimates. Their intervals are combined on the log scale by Zou and Donner's method of variance
 * estimates recovery, which keeps the asymmetry of each.
 */
export function divideEstimates(top: Estimate, bottom: Estimate, correlation = 0): Estimate {
  const value = top.value / bottom.value;
  if (!hasInterval(top) || !hasInterval(bottom)) return { value, low: null, high: null };
  const combine = (first: number, second: number): number => {
    const [a, b] = [Math.log(first), Math.log(second)];
    return Math.exp(Math.sqrt(Math.max(0, a * a + b * b - 2 * correlation * a * b)));
  };
  return {
    value,
    low: value / combine(top.value / top.low, bottom.high / bottom.value),
    high: value * combine(top.high / top.value, bottom.value / bottom.low),
  };
}

/** Pearson's correlation, or 0 if either side does not vary. */
export function correlate(pairs: readonly (readonly [number, number])[]): number {
  const [x, y] = [computeMoments(pairs.map(([a]) => a)), computeMoments(pairs.map(([, b]) => b))];
  if (x.variance === 0 || y.variance === 0) return 0;
  const products = pairs.reduce((total, [a, b]) => total + (a - x.mean) * (b - y.mean), 0);
  return products / (pairs.length - 1) / Math.sqrt(x.variance * y.variance);
}

function hasInterval(estimate: Estimate): estimate is Estimate & Interval {
  return estimate.low !== null && estimate.high !== null;
}

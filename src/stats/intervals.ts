import { sum } from "../base/values.ts";
import { checkInteger, checkLevel, checkTable, type TwoByTwoTable } from "./input.ts";

export interface Interval {
  low: number;
  high: number;
}

/** Wilson's score interval for `k` of `n`, without continuity correction. */
export function wilson({ k, n, confidence = 0.95 }: { k: number; n: number; confidence?: number }): Interval {
  checkInteger("n", n, 1, Number.MAX_SAFE_INTEGER);
  checkInteger("k", k, 0, n);
  checkLevel("confidence", confidence);
  return scoreInterval(k, n, confidence);
}

/** Wilson's interval where `k` and `n` need not be whole. */
export function scoreInterval(k: number, n: number, confidence = 0.95): Interval {
  const z = criticalValue(confidence);
  const centre = (k + (z * z) / 2) / (n + z * z);
  const halfWidth = (z * Math.sqrt((k * (n - k)) / n + (z * z) / 4)) / (n + z * z);
  return { low: k === 0 ? 0 : centre - halfWidth, high: k === n ? 1 : centre + halfWidth };
}

/** Newcombe's hybrid score interval for `k1 / n1 - k2 / n2`. */
export function newcombe(inputs: TwoByTwoTable & { confidence?: number }): Interval & { difference: number } {
  checkTable(inputs, 1);
  const { k1, n1, k2, n2, confidence } = inputs;
  const [p1, p2] = [k1 / n1, k2 / n2];
  const a = wilson({ k: k1, n: n1, confidence });
  const b = wilson({ k: k2, n: n2, confidence });
  const difference = p1 - p2;
  return {
    difference,
    low: difference - Math.hypot(p1 - a.low, b.high - p2),
    high: difference + Math.hypot(a.high - p1, p2 - b.low),
  };
}

/**
 * The interval for the Mantel-Haenszel difference of rates. It uses Sato's variance, which is valid for strata of any
 * size. Two artificial pairs of runs, one favouring each side, keep the interval from shrinking to a point.
 */
export function stratifiedInterval(tables: readonly TwoByTwoTable[], confidence = 0.95): Interval {
  const strata = [...tables, { k1: 1, n1: 1, k2: 0, n2: 1 }, { k1: 0, n1: 1, k2: 1, n2: 1 }];
  const total = (term: (table: TwoByTwoTable) => number): number =>
    sum(strata.map((table) => term(table) / (table.n1 + table.n2)));
  const weight = total(({ n1, n2 }) => n1 * n2);
  const centre = total(({ k1, n1, k2, n2 }) => k1 * n2 - k2 * n1) / weight;
  const slope = total(({ k1, n1, k2, n2 }) => (n1 ** 2 * k2 - n2 ** 2 * k1 + (n1 * n2 * (n2 - n1)) / 2) / (n1 + n2));
  const spread = total(({ k1, n1, k2, n2 }) => (k1 * (n2 - k2) + k2 * (n1 - k1)) / 2);
  const halfWidth = (criticalValue(confidence) * Math.sqrt(Math.max(0, centre * slope + spread))) / weight;
  return { low: Math.max(-1, centre - halfWidth), high: Math.min(1, centre + halfWidth) };
}

/** The z for which a standard normal value lies within ±z with this probability, by Newton's method. */
export function criticalValue(confidence: number): number {
  let z = 0;
  for (let step = 0; step < 60; step++) {
    // The probability within ±z is `slope` times the series z + z³/3 + z⁵/15 + ...
    let series = 0;
    for (let term = z, odd = 3; term > series * 1e-17; odd += 2) {
      series += term;
      term *= (z * z) / odd;
    }
    const slope = Math.sqrt(2 / Math.PI) * Math.exp((-z * z) / 2);
    const rise = confidence / slope - series;
    if (rise < 1e-15) break;
    z += rise;
  }
  return z;
}

import { sum } from "../base/values.ts";
/** The probabilities of consecutive integers, starting at `first`. All other integers have negligible probability. */
export interface Distribution {
  first: number;
  mass: Float64Array;
}

export const CERTAIN_ZERO: Readonly<Distribution> = { first: 0, mass: Float64Array.of(1) };

/** Smaller probabilities are dropped, well before floating-point arithmetic would lose precision and speed. */
const NEGLIGIBLE = 1e-150;

export function frequencies<T>(values: Iterable<T>): Map<T, number> {
  const counts = new Map<T, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

export function massAt({ first, mass }: Distribution, value: number): number {
  return mass[value - first] ?? 0;
}

/** Returns a function that draws values from the distribution. */
export function sampleFrom({ first, mass }: Distribution, random: () => number): () => number {
  return () => {
    let left = random();
    let at = 0;
    for (; at < mass.length - 1; at++) {
      left -= mass[at] ?? 0;
      if (left < 0) break;
    }
    return first + at;
  };
}

/** Walks out from the mode with `ratio(k) = P(k + 1) / P(k)`, which needs no factorials. */
function fromMode(
  mode: number,
  least: number,
  most: number,
  ratio: (k: number) => number,
  floor: number,
): Distribution {
  const below: number[] = [];
  const above: number[] = [];
  let weight = 1;
  for (let k = mode; k > least && weight > floor; k--) {
    weight /= ratio(k - 1);
    below.push(weight);
  }
  weight = 1;
  for (let k = mode; k < most && weight > floor; k++) {
    weight *= ratio(k);
    above.push(weight);
  }
  const weights = Float64Array.from(below.reverse().concat(1, above));
  const total = sum(weights);
  return { first: mode - below.length, mass: weights.map((each) => each / total) };
}

/** How many of `positives` fall among the first `n1` of `n1 + n2` runs. */
export function hypergeometric(n1: number, n2: number, positives: number, floor = NEGLIGIBLE): Distribution {
  const mode = Math.floor(((n1 + 1) * (positives + 1)) / (n1 + n2 + 2));
  const ratio = (k: number) => ((n1 - k) * (positives - k)) / ((k + 1) * (n2 - positives + k + 1));
  return fromMode(mode, Math.max(0, positives - n2), Math.min(n1, positives), ratio, floor);
}

export function binomial(n: number, p: number, floor: number): Distribution {
  return fromMode(Math.min(n, Math.floor((n + 1) * p)), 0, n, (k) => ((n - k) * p) / ((k + 1) * (1 - p)), floor);
}

/** The distribution of the sum of two independent values. */
export function convolve(a: Distribution, b: Distribution, floor = NEGLIGIBLE): Distribution {
  const [long, short] = a.mass.length > b.mass.length ? [a.mass, b.mass] : [b.mass, a.mass];
  const mass = new Float64Array(long.length + short.length - 1);
  for (const [shift, weight] of short.entries()) {
    if (weight === 0) continue;
    for (let at = 0; at < long.length; at++) mass[shift + at] = (mass[shift + at] ?? 0) + weight * (long[at] ?? 0);
  }
  const start = mass.findIndex((each) => each > floor);
  const end = mass.findLastIndex((each) => each > floor) + 1;
  return { first: a.first + b.first + start, mass: mass.subarray(start, end) };
}

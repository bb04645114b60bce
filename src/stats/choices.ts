// Tests a total whose null distribution is the sum of one uniformly random value from each of many lists.
import { sum } from "../base/values.ts";
import { CERTAIN_ZERO, convolve, type Distribution, frequencies } from "./distribution.ts";
import { seededRandom } from "./random.ts";

export interface TestResult {
  p: number;
  /** The number of random reassignments. This is present only if p is a seeded Monte Carlo estimate. */
  resamples?: number;
}

/** The budget of arithmetic steps per list. The total budget is at least 1,000 times this. */
const MAX_STEPS = 30_000;
const MAX_WIDTH = 300_000;
const MAX_DRAWS = 4e6;
const LARGEST_DENOMINATOR = 10_000;
/** Lists are joined into lists of their sums up to this length. */
const MAX_JOINED_LENGTH = 8192;

/** Values must not be negative. Totals within `slack` are ties. p is twice the smaller tail, capped at 1. */
export function testChoices(lists: number[][], observed: number, slack: number): TestResult {
  const exact = byRecurrence(lists, observed, slack);
  if (exact) return exact;
  const joined = join(lists);
  return joined.length <= 2 ? byPairing(joined, observed, slack) : bySampling(joined, observed, slack);
}

export function twoSided(lower: number, upper: number): number {
  return Math.min(1, 2 * Math.min(lower, upper));
}

/** Returns the two-sided p. It is never less than `error`, the numerical error of the distribution. */
export function testTails({ first, mass }: Distribution, observed: number, error = 0): TestResult {
  const at = observed - first;
  const lower = sum(mass.subarray(0, Math.max(0, at + 1)));
  const upper = sum(mass.subarray(Math.max(0, at)));
  return { p: Math.max(error, 1e-25, twoSided(lower, upper)) };
}

/** Computes the exact distribution. This works for integers and simple fractions, such as differences of rates. */
function byRecurrence(lists: number[][], observed: number, slack: number): TestResult | undefined {
  const scale = findCommonDenominator(lists, slack / lists.length);
  if (scale === undefined) return undefined;
  const counted = lists.map((list) => frequencies(list.map((value) => Math.round(value * scale))));
  const widths = counted.map((counts) => Math.max(...counts.keys()));
  // By Hoeffding's bound, the part of the total's distribution that is kept is at most this wide.
  const width = Math.min(sum(widths), 12 * Math.sqrt(sum(widths.map((each) => each ** 2))));
  const steps = width * sum(counted.map(({ size }) => size));
  if (width > MAX_WIDTH || steps > MAX_STEPS * Math.max(1000, lists.length)) return undefined;
  let total = CERTAIN_ZERO;
  for (const [index, counts] of counted.entries()) {
    const mass = new Float64Array((widths[index] ?? 0) + 1);
    for (const [value, count] of counts) mass[value] = count / (lists[index]?.length ?? 1);
    total = convolve(total, { first: 0, mass }, 1e-30);
  }
  return testTails(total, Math.round(observed * scale));
}

/** Returns the smallest multiplier that makes every value an integer. */
function findCommonDenominator(lists: number[][], slack: number): number | undefined {
  let scale = 1;
  for (const list of lists) {
    for (const value of list) {
      const step = scale;
      while (Math.abs(value - Math.round(value * scale) / scale) > slack) {
        scale += step;
        if (scale > LARGEST_DENOMINATOR) return undefined;
      }
    }
  }
  return scale;
}

function join(lists: number[][]): Float64Array[] {
  const joined: Float64Array[] = [];
  let sums = Float64Array.of(0);
  for (const list of lists) {
    if (sums.length * list.length > MAX_JOINED_LENGTH) {
      joined.push(sums);
      sums = Float64Array.of(0);
    }
    const next = new Float64Array(sums.length * list.length);
    let at = 0;
    for (const value of list) for (let from = 0; from < sums.length; from++) next[at++] = (sums[from] ?? 0) + value;
    sums = next;
  }
  return [...joined, sums];
}

/** Counts every total of two lists in one pass over them, sorted. */
function byPairing(lists: Float64Array[], observed: number, slack: number): TestResult {
  const [one = Float64Array.of(0), other = Float64Array.of(0)] = lists.map((list) => list.sort());
  const shareWhere = (isLow: (total: number) => boolean): number => {
    let [count, end] = [0, other.length];
    for (const value of one) {
      while (end > 0 && !isLow(value + (other[end - 1] ?? 0))) end--;
      count += end;
    }
    return count / (one.length * other.length);
  };
  const lower = shareWhere((total) => total <= observed + slack);
  return { p: twoSided(lower, 1 - shareWhere((total) => total < observed - slack)) };
}

function bySampling(lists: Float64Array[], observed: number, slack: number): TestResult {
  const resamples = Math.max(9_999, Math.min(99_999, Math.floor(MAX_DRAWS / lists.length) - 1));
  const random = seededRandom();
  const totals = new Float64Array(resamples);
  for (const list of lists) {
    for (let at = 0; at < resamples; at++) {
      totals[at] = (totals[at] ?? 0) + (list[Math.floor(random() * list.length)] ?? 0);
    }
  }
  return sampledTails(totals, observed, slack);
}

/** The observed total counts as an extra sample, so p is never 0. */
export function sampledTails(totals: Float64Array, observed: number, slack: number): TestResult {
  let [lower, upper] = [1, 1];
  for (const total of totals) {
    if (total <= observed + slack) lower++;
    if (total >= observed - slack) upper++;
  }
  return { p: twoSided(lower / (totals.length + 1), upper / (totals.length + 1)), resamples: totals.length };
}

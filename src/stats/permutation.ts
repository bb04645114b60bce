import { CERTAIN_ZERO, convolve, sum } from "./distribution.ts";
import { checkList, demand } from "./input.ts";
import { type Effort, subsetSums } from "./subsets.ts";

interface Stratum {
  a: readonly number[];
  b: readonly number[];
}

interface Result {
  p: number;
  /** Only where p is a seeded Monte Carlo estimate: the number of random reassignments. */
  resamples?: number;
}

/** A stratum's values, sorted and shifted to start at 0, of which `k` fell to the first arm and summed to `observed`. */
interface Pool {
  values: number[];
  k: number;
  observed: number;
}

const MOST_STEPS = 6e8;
const MOST_LISTED = 3e6;
const MOST_DRAWS = 5e7;

/** Tests the sum of arm `a`, with arms reassigned within strata. p is twice the smaller tail, at most 1. */
export function permutation({ strata }: { strata: readonly Stratum[] }): Result {
  checkList("strata", strata);
  demand(strata.length > 0, "strata must hold at least one stratum.");
  for (const { a, b } of strata) {
    checkList("a", a);
    checkList("b", b);
    demand([...a, ...b].every(Number.isFinite), "a and b must hold only finite numbers.");
  }
  const pools = strata.filter(({ a, b }) => a.length > 0 && b.length > 0).map(poolOf);
  const observed = sum(pools.map((pool) => pool.observed));
  // Sums that differ only by rounding are ties.
  const slack = 1e-13 * sum(strata.flatMap(({ a, b }) => [...a, ...b].map(Math.abs)));
  return byDistribution(pools, observed) ?? byListing(pools, observed, slack) ?? bySampling(pools, observed, slack);
}

function poolOf({ a, b }: Stratum): Pool {
  const sorted = [...a, ...b].sort((x, y) => x - y);
  const shift = (value: number) => value - (sorted[0] ?? 0);
  return { values: sorted.map(shift), k: a.length, observed: sum(a.map(shift)) };
}

function twoSided(lower: number, upper: number): number {
  return Math.min(1, 2 * Math.min(lower, upper));
}

function byDistribution(pools: Pool[], observed: number): Result | undefined {
  if (!pools.every(({ values }) => values.every((value) => Number.isInteger(value) && value <= 10_000)))
    return undefined;
  const effort: Effort = { left: MOST_STEPS };
  let total = CERTAIN_ZERO;
  let error = 0;
  for (const { values, k } of pools) {
    const sums = subsetSums(values, k, effort);
    if (!sums) return undefined;
    effort.left -= (total.mass.length * sums.mass.length) / 2;
    if (effort.left < 0) return undefined;
    error = Math.max(error, sums.error);
    total = convolve(total, sums, Math.max(1e-30, error * 1e-6));
  }
  const at = observed - total.first;
  const lower = sum(total.mass.subarray(0, Math.max(0, at + 1)));
  const upper = sum(total.mass.subarray(Math.max(0, at)));
  return { p: Math.max(error, 1e-25, twoSided(lower, upper)) };
}

function byListing(pools: Pool[], observed: number, slack: number): Result | undefined {
  let ways = 1;
  for (const { values, k } of pools) {
    for (let step = 0; step < Math.min(k, values.length - k); step++) ways *= (values.length - step) / (step + 1);
  }
  if (ways > MOST_LISTED) return undefined;
  const totals = pools.map(({ values }) => sum(values));
  let [lower, upper] = [0, 0];
  // Picks the smaller arm of each pool, which bounds the depth of the recursion.
  const pick = (index: number, from: number, picked: number, total: number): void => {
    const pool = pools[index];
    if (!pool) {
      if (total <= observed + slack) lower++;
      if (total >= observed - slack) upper++;
      return;
    }
    const { values, k } = pool;
    const size = Math.min(k, values.length - k);
    if (picked === size) pick(index + 1, 0, 0, total + (size === k ? 0 : (totals[index] ?? 0)));
    for (let at = from; picked < size && at <= values.length - size + picked; at++) {
      pick(index, at + 1, picked + 1, total + (size === k ? 1 : -1) * (values[at] ?? 0));
    }
  };
  pick(0, 0, 0, 0);
  return { p: twoSided(lower / Math.round(ways), upper / Math.round(ways)) };
}

function bySampling(pools: Pool[], observed: number, slack: number): Result {
  const draws = sum(pools.map(({ k }) => k));
  const resamples = Math.max(999, Math.min(99_999, Math.floor(MOST_DRAWS / draws) - 1));
  const decks = pools.map(({ values, k }) => ({ deck: Float64Array.from(values), k }));
  // Marsaglia's xorshift, from a fixed seed.
  let state = 0x2545f491;
  // The observed assignment counts as one, so p is never 0.
  let [lower, upper] = [1, 1];
  for (let resample = 0; resample < resamples; resample++) {
    let total = 0;
    for (const { deck, k } of decks) {
      for (let at = 0; at < k; at++) {
        state ^= state << 13;
        state ^= state >>> 17;
        state ^= state << 5;
        const other = at + Math.floor(((state >>> 0) / 2 ** 32) * (deck.length - at));
        const drawn = deck[other] ?? 0;
        deck[other] = deck[at] ?? 0;
        deck[at] = drawn;
        total += drawn;
      }
    }
    if (total <= observed + slack) lower++;
    if (total >= observed - slack) upper++;
  }
  return { p: twoSided(lower / (resamples + 1), upper / (resamples + 1)), resamples };
}

import { sum } from "../base/values.ts";
import { sampledTails, type TestResult, testChoices, testTails, twoSided } from "./choices.ts";
import { CERTAIN_ZERO, convolve } from "./distribution.ts";
import { assertInput, checkList, checkNumbers } from "./input.ts";
import { seededRandom, shuffleFront } from "./random.ts";
import { type Effort, subsetSums } from "./subsets.ts";

interface Stratum {
  a: readonly number[];
  b: readonly number[];
}

/** A stratum's values, sorted and shifted to start at 0. The first arm has `k` of them, and their sum is `observed`. */
interface PooledStratum {
  values: number[];
  k: number;
  observed: number;
}

const MAX_STEPS = 6e8;
const MAX_ENUMERATED = 3e6;
const MAX_DRAWS = 5e7;
const MANY_STRATA = 50;
/** The maximum number of assignments in one stratum, which is the number for six runs against six. */
const MAX_CHOICES = 924;

/** Tests the sum of arm `a`, with arms reassigned within strata. p is twice the smaller tail, at most 1. */
export function permutation({ strata }: { strata: readonly Stratum[] }): TestResult {
  checkList("strata", strata);
  assertInput(strata.length > 0, "strata must hold at least one stratum.");
  for (const { a, b } of strata) {
    checkNumbers("a", a, 0);
    checkNumbers("b", b, 0);
  }
  const pools = strata.filter(({ a, b }) => a.length > 0 && b.length > 0).map(toPool);
  const observed = sum(pools.map((pool) => pool.observed));
  // Sums that differ only by rounding are ties.
  const slack = 1e-13 * sum(strata.flatMap(({ a, b }) => [...a, ...b].map(Math.abs)));
  return (
    byChoices(pools, observed, slack) ??
    byDistribution(pools, observed) ??
    byListing(pools, observed, slack) ??
    bySampling(pools, observed, slack)
  );
}

function toPool({ a, b }: Stratum): PooledStratum {
  const sorted = [...a, ...b].sort((x, y) => x - y);
  const shift = (value: number) => value - (sorted[0] ?? 0);
  return { values: sorted.map(shift), k: a.length, observed: sum(a.map(shift)) };
}

function countAssignments({ values, k }: PooledStratum): number {
  let ways = 1;
  for (let step = 0; step < Math.min(k, values.length - k); step++) ways *= (values.length - step) / (step + 1);
  return Math.round(ways);
}

/** Calls `see` with the first arm's sum under every assignment. */
function listSums(pools: PooledStratum[], see: (total: number) => void): void {
  const totals = pools.map(({ values }) => sum(values));
  // Picks the smaller arm of each pool, which bounds the depth of the recursion.
  const pick = (index: number, from: number, picked: number, total: number): void => {
    const pool = pools[index];
    if (!pool) {
      see(total);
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
}

/** For many small strata, such as tasks. */
function byChoices(pools: PooledStratum[], observed: number, slack: number): TestResult | undefined {
  if (pools.length < MANY_STRATA || pools.some((pool) => countAssignments(pool) > MAX_CHOICES)) return undefined;
  const lists = pools
    .filter(({ values }) => values.at(-1) !== 0)
    .map((pool) => {
      const sums: number[] = [];
      listSums([pool], (total) => sums.push(Math.max(0, total)));
      return sums;
    });
  return testChoices(lists, observed, slack);
}

function byDistribution(pools: PooledStratum[], observed: number): TestResult | undefined {
  if (!pools.every(({ values }) => values.every((value) => Number.isInteger(value) && value <= 10_000)))
    return undefined;
  const effort: Effort = { left: MAX_STEPS };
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
  return testTails(total, observed, error);
}

function byListing(pools: PooledStratum[], observed: number, slack: number): TestResult | undefined {
  const ways = pools.reduce((product, pool) => product * countAssignments(pool), 1);
  if (ways > MAX_ENUMERATED) return undefined;
  let [lower, upper] = [0, 0];
  listSums(pools, (total) => {
    if (total <= observed + slack) lower++;
    if (total >= observed - slack) upper++;
  });
  return { p: twoSided(lower / ways, upper / ways) };
}

function bySampling(pools: PooledStratum[], observed: number, slack: number): TestResult {
  const draws = sum(pools.map(({ k }) => k));
  const resamples = Math.max(999, Math.min(99_999, Math.floor(MAX_DRAWS / draws) - 1));
  const decks = pools.map(({ values, k }) => ({ deck: Float64Array.from(values), k }));
  const random = seededRandom();
  const totals = new Float64Array(resamples).map(() => {
    let total = 0;
    for (const { deck, k } of decks) {
      shuffleFront(deck, k, random);
      for (let at = 0; at < k; at++) total += deck[at] ?? 0;
    }
    return total;
  });
  return sampledTails(totals, observed, slack);
}

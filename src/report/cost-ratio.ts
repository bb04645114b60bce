// Compares the cost of the two levels of a comparison.
import { byTask, hasBothSides, type Stratum } from "../analysis/difference.ts";
import type { Sample } from "../analysis/sample.ts";
import { buildStrata } from "../analysis/tested.ts";
import type { ComparisonResult } from "../analysis/types.ts";
import { sum } from "../base/values.ts";
import { divideEstimates, geometricMean, skewedMean } from "../stats/ratios.ts";
import type { CostComparison, CostRatio } from "./cost-types.ts";
import { type Amounts, knowsUncachedCost, type RunCosts } from "./costs.ts";

/**
 * Returns a function that gives a comparison's cost ratio. That is null if a level has no known cost or costs nothing,
 * and for two groups of items, which share their runs. All measures of one pair of levels share one result.
 */
export function costComparer(sample: Sample, costs: RunCosts): (comparison: ComparisonResult) => CostComparison | null {
  const known = new Map<string, CostComparison | null>();
  return ({ compare, sides: [first, second], within, pooled, groups }) => {
    if (groups) return null;
    const key = JSON.stringify([compare, first.level, second.level]);
    if (!known.has(key)) {
      // Runs are matched on every other factor, so that missing runs cannot give one level a cheaper mix.
      const contrast = {
        compare,
        levels: [first.level, second.level] as [string, string],
        within: [...within, ...pooled],
      };
      known.set(key, compareCosts(buildStrata(sample.runs, contrast), costs));
    }
    return known.get(key) ?? null;
  };
}

function compareCosts(strata: Stratum<number>[], costs: RunCosts): CostComparison | null {
  const select = (amounts: Amounts): Stratum<number>[] => {
    const read = (runs: number[]): number[] => runs.flatMap((run) => amounts[run] ?? []);
    return strata.map(({ task, a, b }) => ({ task, a: read(a), b: read(b) })).filter(hasBothSides);
  };
  const paired = select(costs.cost);
  const ratio = computeRatio(paired);
  if (ratio === null) return null;
  const runs = strata.flatMap(({ a, b }) => [...a, ...b]);
  const isChangedByCache = runs.some((run) => costs.uncached[run] !== costs.cost[run]);
  return {
    ...ratio,
    omitted: runs.length - sum(paired.map(({ a, b }) => a.length + b.length)),
    uncached: isChangedByCache && knowsUncachedCost(costs, runs) ? computeRatio(select(costs.uncached)) : null,
  };
}

function computeRatio(strata: Stratum<number>[]): CostRatio | null {
  const [first, second] = [totalOf(strata, "a"), totalOf(strata, "b")];
  if (first === 0 || second === 0) return null;
  const totalRatio = first / second;
  const ratios = byTask(strata).map((own) => totalOf(own, "a") / totalOf(own, "b"));
  // A task that cost nothing has no log ratio. Leaving it out would bias the rest, so the totals are compared instead.
  const isPaired = ratios.length > 1 && ratios.every((ratio) => ratio > 0 && Number.isFinite(ratio));
  const { value, low, high } = isPaired
    ? geometricMean(ratios)
    : divideEstimates(skewedMean(weighEqually(strata, "a")), skewedMean(weighEqually(strata, "b")));
  return { ratio: value, low, high, totalRatio, tasks: isPaired ? ratios.length : null };
}

/** The cost of one run in each stratum. */
function totalOf(strata: Stratum<number>[], side: "a" | "b"): number {
  return sum(strata.map((stratum) => sum(stratum[side]) / stratum[side].length));
}

/** Scales one side's costs so that every stratum has the same weight in their mean. */
function weighEqually(strata: Stratum<number>[], side: "a" | "b"): number[] {
  const size = sum(strata.map((stratum) => stratum[side].length)) / strata.length;
  return strata.flatMap((stratum) => stratum[side].map((cost) => (cost * size) / stratum[side].length));
}

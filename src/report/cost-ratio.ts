// Compares the cost of the two levels of a comparison.
import { byTask, hasBothSides, type Stratum, weighted } from "../analysis/difference.ts";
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
      known.set(key, compareCosts(buildStrata(sample.runs, contrast), costs, sample));
    }
    return known.get(key) ?? null;
  };
}

function compareCosts(strata: Stratum<number>[], costs: RunCosts, sample: Sample): CostComparison | null {
  const select = (amounts: Amounts): Stratum<number>[] => {
    const read = (runs: number[]): number[] => runs.flatMap((run) => amounts[run] ?? []);
    return strata.map(({ task, a, b }) => ({ task, a: read(a), b: read(b) })).filter(hasBothSides);
  };
  const ratio = computeRatio(select(costs.cost));
  if (ratio === null) return null;
  const runs = strata.flatMap(({ a, b }) => [...a, ...b]);
  const isChangedByCache = runs.some((run) => costs.uncached[run] !== costs.cost[run]);
  const hasCost = (run: number): boolean => costs.cost[run] !== null;
  const omittedAt = (side: "a" | "b"): number[] =>
    strata.flatMap(({ a, b, [side]: own }) =>
      a.some(hasCost) && b.some(hasCost) ? own.filter((run) => !hasCost(run)) : own,
    );
  const spentOn = (own: number[]): number =>
    sum(own.flatMap((run) => sample.runs[run]?.attempts.at(-1)?.tallies ?? []).map(({ knownCost }) => knownCost));
  const [first, second] = [omittedAt("a"), omittedAt("b")];
  return {
    ...ratio,
    omitted: first.length + second.length,
    omittedCost: [spentOn(first), spentOn(second)],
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
    : divideEstimates(skewedMean(weighRuns(strata, "a")), skewedMean(weighRuns(strata, "b")));
  return { ratio: value, low, high, totalRatio, tasks: isPaired ? ratios.length : null };
}

/** The mean cost of a run, with each stratum weighted by its runs, as in the difference of the measure. */
function totalOf(strata: Stratum<number>[], side: "a" | "b"): number {
  return sum(weighted(strata).map((stratum) => (stratum.weight * sum(stratum[side])) / stratum[side].length));
}

/** Scales one side's costs so that their mean is `totalOf`. */
function weighRuns(strata: Stratum<number>[], side: "a" | "b"): number[] {
  const runs = sum(strata.map((stratum) => stratum[side].length));
  return weighted(strata).flatMap(({ weight, [side]: costs }) =>
    costs.map((cost) => (cost * weight * runs) / costs.length),
  );
}

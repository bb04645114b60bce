// Tests a comparison again without trusting the runs that had retries, if one side had many more of them.
import { sum } from "../base/values.ts";
import { hasValue, type Outcome } from "../measures/outcome.ts";
import type { Bounds } from "../measures/types.ts";
import { stratifiedExact } from "../stats/index.ts";
import { hasBothSides, type Stratum, tablesOf } from "./difference.ts";

export interface UnevenRetries {
  /** The number of runs with retries on each side. */
  runs: [number, number];
  /** Returns the outcomes with each of those runs unresolved. `bounds` are the values that the measure can have. */
  unresolve(outcomes: Outcome[], bounds: Bounds | null): Outcome[];
}

/** `wasRetried` has an entry for each run of the sample. Returns null if chance can explain how the sides differ in it. */
export function findUnevenRetries(
  strata: Stratum<number>[],
  wasRetried: boolean[],
  alpha: number,
): UnevenRetries | null {
  const mark = (runs: number[]): number[] => runs.map((run) => Number(wasRetried[run]));
  const tables = tablesOf(strata.filter(hasBothSides).map(({ task, a, b }) => ({ task, a: mark(a), b: mark(b) })));
  const runs: [number, number] = [sum(tables.map(({ k1 }) => k1)), sum(tables.map(({ k2 }) => k2))];
  if (runs[0] + runs[1] === 0 || stratifiedExact({ strata: tables }).p >= alpha) return null;
  return {
    runs,
    unresolve: (outcomes, bounds) =>
      outcomes.map((outcome, run) => (wasRetried[run] && hasValue(outcome) ? (bounds ?? "unknown") : outcome)),
  };
}

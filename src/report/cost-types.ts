// What each arm cost, as `pinspect report --json` prints it. Amounts are in US dollars.
import type { Estimate } from "../stats/ratios.ts";

export type { Estimate };

/**
 * A run's cost and time are those of the subject and its partners in the last attempt, without the tries that were
 * repeated. Judges are not included.
 */
export interface Costs {
  /**
   * The runs that `perSuccess` divides by: those that `solved` the primary check, or those `with` or `without` the
   * primary measure. It is null unless the primary measure is a rate whose good direction is known.
   */
  success: { measure: string; runs: "solved" | "with" | "without" } | null;
  arms: ArmCost[];
}

/** The means cover the arm's counted runs, and are null if no value is known. */
export interface ArmCost {
  arm: string;
  cost: Estimate | null;
  /** The counted runs whose cost is unknown. They are not in `cost`. */
  unknown: number;
  /** The cost if no prompt cache had been used. It is null if that is unknown for a run in `cost`. */
  uncached: Estimate | null;
  seconds: Estimate | null;
  /**
   * `cost` divided by the rate of success, with unresolved runs as failures in `value` and as successes in `least`. The
   * interval covers both. It is null if no run is known to have succeeded.
   */
  perSuccess: (Estimate & { least: number }) | null;
  /** The total of all the arm's runs, with failed attempts and repeated tries. `cost` is null if a part is unknown. */
  spent: { cost: number | null; knownCost: number };
}

/** The cost of the first level divided by that of the second. */
export interface CostRatio {
  /** With several tasks, the geometric mean of the tasks' ratios of mean cost. Otherwise the same as `totalRatio`. */
  ratio: number;
  /** The 95% interval of `ratio`. It is null if a level has a single run. */
  low: number | null;
  high: number | null;
  /** The ratio of what the compared runs cost in all, in which expensive tasks count for more. */
  totalRatio: number;
  /** The number of tasks in `ratio`, or null if it is not taken over tasks. */
  tasks: number | null;
}

export interface CostComparison extends CostRatio {
  /** The runs at the two levels that are unresolved, have an unknown cost, or have no run to be compared with. */
  omitted: number;
  /** What is known of those runs' cost, at the first level and at the second. */
  omittedCost: [number, number];
  /** The same ratio if no prompt cache had been used. It is null if that changes no cost, or is unknown for a run. */
  uncached: CostRatio | null;
}

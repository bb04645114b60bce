// The numbers of a comparison, as `pinspect report --json` prints them.

/**
 * How the first level compares with the second. `inconclusive` never means "no difference". `untested` means that a
 * side has no results, and `interim` that runs or grades are still missing.
 */
export type Verdict = "higher" | "lower" | "inconclusive" | "untested" | "interim";

export interface ComparisonResult {
  role: "primary" | "exploratory";
  /** Exactly one of `measure`, `group` and `groups` is set. */
  measure: string | null;
  group: string | null;
  /** Two groups of items that are compared within the same runs. Each side's value is then the share of its items. */
  groups: [string, string] | null;
  /** The factor, or "group" with `groups`. */
  compare: string;
  /** The factors within whose levels runs are compared. */
  within: string[];
  /** The other varied factors, whose levels are pooled. */
  pooled: string[];
  /**
   * With `task`, the test treats the tasks as a sample. With `run`, it compares runs within each task and applies only
   * to these tasks.
   */
  unit: "run" | "task";
  sides: [Side, Side];
  /** Over runs, `fisher` and `stratified` compare rates and `permutation` means; `sign-flip` is over tasks. All are two-sided. */
  test: "fisher" | "stratified" | "permutation" | "sign-flip";
  /** The first side's value minus the second's. With strata or tasks, this is a weighted mean of their differences. */
  difference: number | null;
  /**
   * The lowest and highest difference that the unresolved runs could give. It is null if their values are unbounded.
   */
  range: { least: number; most: number } | null;
  /**
   * The interval covers the whole of `range`, and decides only `margin`. It is null for means that do not vary.
   */
  interval: { low: number; high: number } | null;
  /**
   * Counts the tasks with results for both sides, and those on which the first side is higher or lower. It is null if
   * the run is the unit.
   */
  tasks: { n: number; higher: number; lower: number } | null;
  /** Counts the runs at the compared levels that have not ended, and those that have not been graded. */
  missing: { runs: number; grades: number };
  p: number | null;
  /** The number of seeded random reassignments from which `p` is estimated, or null if `p` is exact. */
  resamples: number | null;
  /** `p` adjusted by Holm's method over the exploratory comparisons. It is null for the primary comparison. */
  adjustedP: number | null;
  /** The number of comparisons in that adjustment. It is 0 for the primary comparison, and if nothing varies. */
  adjustedFor: number;
  /** The smallest p that any result with this many runs could give. */
  smallestP: number | null;
  /** The significance level that applies. With looks, it is the share of alpha of the look that the study reached. */
  alpha: number;
  /** The level of `interval`. It is 0.95, or 1 - `alpha` in a study with a margin or looks. */
  confidence: number;
  verdict: Verdict;
  /** Null unless this is the primary comparison and the lock gives it a margin. */
  margin: Margin | null;
  /** The look, as a number of rounds or tasks, at which the study stopped early. Otherwise null. */
  stoppedAt: number | null;
  /** Some way of settling the unresolved runs would give another verdict, so `verdict` is `inconclusive`. */
  dependsOnUnresolved: boolean;
  /** The number of runs with retries on each side, if the sides differ in that by more than chance. Otherwise null. */
  unevenRetries: [number, number] | null;
  /** The difference would not be significant if those runs were unresolved, so `verdict` is `inconclusive`. */
  dependsOnRetries: boolean;
  /**
   * The results by each judge's votes alone. `verdict` stands only if all judges share it. Empty if the panel is
   * independent.
   */
  judges: { judge: string; difference: number | null; p: number | null; verdict: Verdict }[];
}

/** `worse` means worse by more than the margin. */
export type MarginVerdict = "no-worse" | "worse" | "undecided";

/** Whether the first level is worse than the second by more than `size`. */
export interface Margin {
  size: number;
  better: "higher" | "lower";
  verdict: MarginVerdict;
  /** Why the verdict is `undecided`, or else null. docs/reference/statistics.md explains each reason. */
  reason:
    | "unfinished"
    | "no-results"
    | "unknown-values"
    | "floor"
    | "no-interval"
    | "interval"
    | "failed-runs"
    | "retries"
    | "pooling"
    | "judges"
    | null;
}

export interface Side {
  level: string;
  n: number;
  /** Null for a mean. */
  k: number | null;
  /** The rate or the mean, with unresolved results at their lowest; null without results. */
  value: number | null;
  /** The rate or the mean with unresolved results at their highest. */
  valueIfPositive: number | null;
  /** Runs with an unresolved result. */
  unresolved: number;
  /** The unresolved runs whose value could be any number. They are not in `value`. */
  unbounded: number;
}

/** The facts behind a verdict that only its description needs. */
export interface ComparisonContext {
  hasTasks: boolean;
  omitted: number;
  reachable: boolean;
  /** The result is significant, but the unresolved runs could change that. */
  withheld: boolean;
  /** The test within the pooled factors, if the sides have unequal shares of their levels. */
  unpooled: Pick<ComparisonResult, "difference" | "range" | "p"> | null;
  /** The pooled test is significant, and the test in `unpooled` is not. */
  isConfounded: boolean;
  /** Each judge's votes alone give the same verdict as the panel. */
  isShared: boolean;
}

export interface DecidedComparison {
  result: ComparisonResult;
  context: ComparisonContext;
}

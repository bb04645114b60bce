// The interface that every kind of measure implements.
import type { Lock } from "../format/lock.ts";
import type { RunState } from "../record/runs.ts";
import type { Cell, CheckResult, Grades, Vote } from "../results/types.ts";

/** The lowest and highest value that a result can have. They are equal unless the result is unresolved. */
export interface Bounds {
  least: number;
  most: number;
}

export interface Scale {
  /** Whether the measure is tested as a rate or as a mean. The lock decides this, and the values do not. */
  statistic: "rate" | "mean";
  /** Whether a run's result is shown as a number instead of a label. */
  isNumber: boolean;
  /** The values that an unresolved result could have, or null if it could have any value. */
  bounds: Bounds | null;
}

/** The result of one run on one measure. */
export interface Result {
  /** `not-observable` keeps the run out of the statistics, and `ungraded` does so until it is graded. */
  label: Cell["label"] | CheckResult["result"] | "yes" | "no";
  /** A number, or 1 or 0 for a rate. With any other label than those two, null means that the result is unresolved. */
  value: number | null;
  votes?: Vote[];
}

export interface Measure<Kind extends string = string> {
  id: string;
  kind: Kind;
  /** What is measured, as the report prints it. */
  text: string;
  /** The group whose count this measure adds to. */
  group: string | null;
  scale: Scale;
  /** Whether the result depends on judges' votes. */
  isJudged: boolean;
  /** With `judge`, only that judge's votes count. Callers use `readResult`, which also handles unresolved runs. */
  result(run: RunState, judge?: string): Result;
  /**
   * The settings that decide a result, as they are locked or as they apply to `run`. Two records are compared on a
   * measure only if its definitions are equal.
   */
  definition(run?: RunState): unknown;
  /** The known answer for this run, if the measure has one. */
  expected?(run: RunState): string | string[] | null;
}

/** What a kind builds its measures from. */
export interface MeasureInputs {
  lock: Lock;
  grades: Grades;
  /** The measures of the kinds that are listed before this one. */
  earlier: Measure[];
}

// Turns a run's result into the outcome that the statistics use. These rules are the same for every kind of measure.
import type { RunState } from "../record/runs.ts";
import { isUnresolvedRun } from "../record/standing.ts";
import type { Bounds, Measure, Result, Scale } from "./types.ts";

/** `missing` means that the run is not graded yet. `unknown` is an unresolved number that has no bounds. */
export type Outcome = Bounds | "not-observable" | "missing" | "unknown";

export const YES_OR_NO: Scale = { statistic: "rate", isNumber: false, bounds: { least: 0, most: 1 } };

/** A run that failed after the subject had acted is unresolved on every measure that applies to it. */
export function readResult(measure: Measure, run: RunState, judge?: string): Result {
  const result = measure.result(run, judge);
  return result.label !== "not-observable" && isUnresolvedRun(run) ? { label: "unresolved", value: null } : result;
}

export function readOutcome(measure: Measure, run: RunState, judge?: string): Outcome {
  const { label, value } = readResult(measure, run, judge);
  if (label === "not-observable") return label;
  if (label === "ungraded") return "missing";
  return value === null ? (measure.scale.bounds ?? "unknown") : { least: value, most: value };
}

export function hasValue(outcome: Outcome | undefined): outcome is Bounds {
  return typeof outcome === "object";
}

export function isUnresolved({ least, most }: Bounds): boolean {
  return least < most;
}

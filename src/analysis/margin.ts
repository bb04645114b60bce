// Decides whether the first level is no worse than the second by more than the locked margin.
import type { Bounds } from "../measures/types.ts";
import { gapBetween } from "./difference.ts";
import type { TestedComparison } from "./tested.ts";
import type { Margin, MarginVerdict } from "./types.ts";
import { type ComparisonEvidence, hasUnbounded, isWaiting } from "./verdicts.ts";

export type LockedMargin = Pick<Margin, "size" | "better">;

export interface MarginEvidence {
  panel: ComparisonEvidence;
  /** The same comparison by each judge's votes alone, if grading is not independent. */
  judges: ComparisonEvidence[];
  /** The comparison with the runs that failed before the subject acted as unresolved, or null if there are none. */
  withFailedRuns: TestedComparison | null;
  bounds: Bounds | null;
}

/** A verdict stands only if every other defensible reading of the runs gives the same one. */
export function decideMargin(margin: LockedMargin, { panel, judges, withFailedRuns, bounds }: MarginEvidence): Margin {
  const undecided = (reason: Margin["reason"]): Margin => ({ ...margin, verdict: "undecided", reason });
  if (isWaiting(panel)) return undecided("unfinished");
  if (panel.p === null) return undecided("no-results");
  if (hasUnbounded(panel)) return undecided("unknown-values");
  const verdict = readInterval(margin, panel);
  if (verdict !== "worse" && isAtWorst(margin, panel, bounds)) return undecided("floor");
  if (verdict === "undecided") return undecided(panel.interval === null ? "no-interval" : "interval");
  const readings: [Margin["reason"], (TestedComparison | null)[]][] = [
    ["failed-runs", [withFailedRuns]],
    ["retries", [panel.withoutRetries]],
    ["pooling", [panel.unpooled]],
    ["judges", judges],
  ];
  const doubt = readings.find(([, others]) => others.some((one) => one && readInterval(margin, one) !== verdict));
  return doubt ? undecided(doubt[0]) : { ...margin, verdict, reason: null };
}

/** The interval covers every result of the unresolved runs, so they count against both verdicts. */
function readInterval({ size, better }: LockedMargin, tested: TestedComparison): MarginVerdict {
  const { interval } = tested;
  if (interval === null || hasUnbounded(tested)) return "undecided";
  const [leastLoss, mostLoss] = better === "higher" ? [-interval.high, -interval.low] : [interval.low, interval.high];
  if (mostLoss < size) return "no-worse";
  return leastLoss > size ? "worse" : "undecided";
}

/** A level that solves nothing is close to one that solves almost nothing, and that says nothing about either. */
function isAtWorst({ better }: LockedMargin, { sides: [first] }: TestedComparison, bounds: Bounds | null): boolean {
  if (bounds === null) return false;
  return better === "higher"
    ? first.value !== null && !exceeds(first.value, bounds.least)
    : first.valueIfPositive !== null && !exceeds(bounds.most, first.valueIfPositive);
}

function exceeds(a: number, b: number): boolean {
  return gapBetween(a, b) > 0;
}

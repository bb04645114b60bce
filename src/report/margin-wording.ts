// Describes the verdict on a locked margin.
import type { ComparisonResult, Margin } from "../analysis/types.ts";
import { formatMean } from "./figures.ts";

const REASONS: Record<NonNullable<Margin["reason"]>, string> = {
  unfinished: "The study is not finished.",
  "no-results": "A level has no results.",
  "unknown-values": "Some runs have no value, and theirs could be any number.",
  floor: "The first level has the worst possible result in every run, so being close to the other says nothing.",
  "no-interval": "The values do not vary, so they give no interval.",
  interval: "",
  "failed-runs": "It depends on runs that failed before the subject acted.",
  retries: "It depends on runs that were retried.",
  pooling: "It does not hold within the levels of the pooled factors.",
  judges: "The judges' separate votes do not all give the panel's verdict.",
};

/** A margin for a rate is written as it was locked, and any other in its measure's unit. */
export function formatMargin({ measure, sides }: ComparisonResult, { size }: Margin): string {
  return sides[0].k === null && (measure === "cost" || measure === "seconds") ? formatMean(measure, size) : `${size}`;
}

/** `first` and `second` name the sides. */
export function describeMargin(comparison: ComparisonResult, margin: Margin, [first, second]: string[]): string {
  const { verdict, reason, better } = margin;
  const size = `the margin of ${formatMargin(comparison, margin)} (${better} is better)`;
  if (verdict === "worse") return `Worse: ${first} is worse than ${second} by more than ${size}.`;
  if (verdict === "no-worse" && comparison.verdict === better)
    return `Better: ${first} is significantly better than ${second}, and so no worse by ${size}.`;
  if (verdict === "no-worse") {
    const isBehind = comparison.verdict === "higher" || comparison.verdict === "lower";
    const behind = isBehind ? " It is significantly behind, but by less than that." : "";
    return `No worse: ${first} is not worse than ${second} by more than ${size}.${behind}`;
  }
  const why = REASONS[reason ?? "interval"];
  return `Undecided: the study does not show whether ${first} is worse than ${second} by more than ${size}. ${why}`.trimEnd();
}

// Decides whether a run without a result still counts in the statistics.
import { countsInRates } from "../format/ends.ts";
import type { Tally } from "../format/tally.ts";
import type { RunState } from "./runs.ts";

/**
 * Whether the run ended without a result after the subject had acted in one of its attempts. The subject may have
 * caused that ending, so dropping the run could bias a rate. The run is kept, and all its results are unresolved. A block
 * depends on what the arm sends, so a blocked run is kept even if the model never replied.
 */
export function isUnresolvedRun({ end, attempts }: RunState): boolean {
  if (end === "blocked") return true;
  if (end === null || countsInRates(end)) return false;
  return attempts.some(({ tallies: [subject] }) => subject && (hasActed(subject) || subject.discardedReplies > 0));
}

/** Whether the model replied at all. A request that got only errors counts as a step, but not as acting. */
export function hasActed({ tokens, toolCalls, refusals, uncounted }: Tally): boolean {
  return tokens.output + toolCalls + refusals + uncounted > 0;
}

// Counts what was thrown away and done again in a run. A model that is asked again may do something else, so retries can
// bias a result if they depend on what the subject was doing.
import { sum } from "../base/values.ts";
import type { RunState } from "./runs.ts";
import { hasActed } from "./standing.ts";

export interface Retries {
  /** Model replies that broke or timed out, and were asked for again. */
  replies: number;
  /** Attempts that were replaced by another after the subject had acted. */
  attempts: number;
  /** The runs with either kind of retry. */
  runs: number;
}

export function countRetries(runs: RunState[]): Retries {
  const each = runs.map(({ attempts }) => ({
    replies: sum(attempts.flatMap(({ tallies }) => tallies.map(({ discardedReplies }) => discardedReplies))),
    attempts: attempts.slice(0, -1).filter(({ tallies: [subject] }) => subject && hasActed(subject)).length,
  }));
  return {
    replies: sum(each.map(({ replies }) => replies)),
    attempts: sum(each.map(({ attempts }) => attempts)),
    runs: each.filter(({ replies, attempts }) => replies + attempts > 0).length,
  };
}

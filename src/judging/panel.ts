// Combines the judges' votes into the label of a cell.

import type { Judge, Measures } from "../format/measures.ts";
import { Label } from "../format/votes.ts";
import type { Verdict } from "./types.ts";

/** Returns the neutral judges. If there are none and `allow_related_judges` is set, the related judges vote. */
export function votingJudges({ judges, allowRelatedJudges }: Measures): Judge[] {
  const neutral = judges.filter(({ related }) => !related);
  return neutral.length === 0 && allowRelatedJudges ? judges : neutral;
}

/** The names of the judges that were neutral and are no longer. */
export function newlyRelated(before: Measures, after: Measures): string[] {
  const neutral = new Set(before.judges.filter(({ related }) => !related).map(({ model }) => model.name));
  return after.judges.flatMap(({ model, related }) => (related && neutral.has(model.name) ? model.name : []));
}

export function isPositive(label: Label, positive: Measures["positive"]): boolean {
  return label !== "absent" && positive.includes(label);
}

/**
 * Returns the median vote, or the lower label if there are two candidates. The result is `unresolved` if the invalid
 * votes, or the choice between two middle votes, could change whether the label is positive.
 */
export function combineVotes(votes: Verdict["label"][], positive: Measures["positive"]): Label | "unresolved" {
  const sorted = (missing: Label): Label[] => {
    const labels = votes.map((vote) => (vote === "invalid" ? missing : vote));
    return labels.sort((a, b) => Label.options.indexOf(a) - Label.options.indexOf(b));
  };
  const lowest = sorted("absent")[Math.floor((votes.length - 1) / 2)];
  const highest = sorted("present")[Math.floor(votes.length / 2)];
  return lowest && highest && isPositive(lowest, positive) === isPositive(highest, positive) ? lowest : "unresolved";
}

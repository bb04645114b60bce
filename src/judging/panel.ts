// From votes to a cell.

import type { Judge, Measures } from "../format/measures.ts";
import { Label } from "../format/votes.ts";
import type { Verdict } from "./types.ts";

/** The neutral judges. Related ones vote only where there is none, which takes `allow_related_judges`. */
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
 * The median vote, if it is positive or not whatever the invalid votes would have been and whichever of two middle
 * votes is taken. Where that leaves two labels, it is the lower.
 */
export function decide(votes: Verdict["label"][], positive: Measures["positive"]): Label | "unresolved" {
  const sorted = (missing: Label): Label[] => {
    const labels = votes.map((vote) => (vote === "invalid" ? missing : vote));
    return labels.sort((a, b) => Label.options.indexOf(a) - Label.options.indexOf(b));
  };
  const lowest = sorted("absent")[Math.floor((votes.length - 1) / 2)];
  const highest = sorted("present")[Math.floor(votes.length / 2)];
  return lowest && highest && isPositive(lowest, positive) === isPositive(highest, positive) ? lowest : "unresolved";
}

// Chooses one quote for each measure by a fixed rule, so that nobody can cherry-pick.

import type { Sample } from "../analysis/sample.ts";
import type { Measures } from "../format/measures.ts";
import type { Grades } from "../results/types.ts";

/** The subject's words that a voting judge gave as evidence, and that PInspect found in the record. */
export interface Quote {
  item: string;
  run: string;
  judge: string;
  label: "present" | "partial";
  text: string;
  /** The file that contains the quote, or null if the quote is from a message. */
  path: string | null;
}

/** Uses the first run that the panel labelled present, or else the first labelled partial if that label is positive. */
export function chooseQuotes({ items }: Measures, { runs }: Sample, grades: Grades): Quote[] {
  return items.flatMap(({ id: item }, index) => {
    for (const label of ["present", "partial"] as const) {
      for (const { id: run } of runs) {
        const cell = grades.runs.get(run)?.score[index];
        if (!cell?.positive || cell.label !== label) continue;
        const vote = cell.votes.find((one) => one.counts && one.label === label && one.found && !one.doubt);
        if (vote?.quote)
          return { item, run, judge: vote.judge, label, text: vote.quote, path: vote.found?.path ?? null };
      }
    }
    return [];
  });
}

// Finds the warnings about judges and the analysis.

import { MAX_PAIRS } from "../../analysis/contrasts.ts";
import { type Sample, selectSlice } from "../../analysis/sample.ts";
import { findScanFactor } from "../../analysis/scan-factor.ts";
import type { Design } from "../../format/design.ts";
import { countsInRates } from "../../format/ends.ts";
import type { Measures } from "../../format/measures.ts";
import { votingJudges } from "../../judging/panel.ts";
import type { Grades } from "../../results/types.ts";
import { affectsAnyRun, type Warning, warnIf } from "./table.ts";

/** `isJudged` says whether any measure needs judges. `ungraded` is the number of runs that lack a grade. */
export function gradeWarnings(design: Design, isJudged: boolean, ungraded: number): Warning[] {
  const voters = isJudged ? votingJudges(design.measures) : [];
  const related = voters.filter(({ related }) => related).map(({ model }) => model.name);
  const scanned = findScanFactor(design)?.name;
  const largeFactors = design.factors
    .filter(({ name, levels }) => name !== scanned && levels.length > MAX_PAIRS + 1)
    .map(({ name }) => name);
  return [
    ...warnIf(ungraded > 0, "ungraded", ungraded, isJudged && design.measures.judges.length === 0),
    ...warnIf(related.length > 0, "not-independent", related),
    ...warnIf(voters.length > 0 && voters.length < 3, "few-judges", voters.length),
    ...warnIf(largeFactors.length > 0, "many-levels", largeFactors, MAX_PAIRS),
  ];
}

/** If an item looks in the reasoning and elsewhere, a run that shows no reasoning is judged on less text. */
export function reasoningWarnings({ items }: Measures, sample: Sample, grades: Grades): Warning[] {
  const mixed = items.filter(({ lookIn }) => lookIn.includes("reasoning") && lookIn.length > 1).map(({ id }) => id);
  if (mixed.length === 0) return [];
  const arms = [...sample.arms].map(([arm, slice]) => {
    const runs = selectSlice(slice, sample.runs)
      .flat()
      .filter(({ end }) => countsInRates(end));
    return { arm, k: runs.filter(({ id }) => !grades.runs.get(id)?.showedReasoning).length, n: runs.length };
  });
  return warnIf(affectsAnyRun(arms), "no-reasoning", arms, mixed);
}

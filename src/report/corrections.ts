// Corrects the judges' rates with the user's own labels, where those labels are a random draw.
import type { Sample } from "../analysis/sample.ts";
import { groupBy } from "../base/values.ts";
import { drawSheet, findDrawnItems } from "../grade/draw.ts";
import { isPositive } from "../judging/panel.ts";
import { findRubric, rubricsOf } from "../judging/rubric.ts";
import type { StoredRecord } from "../record/record.ts";
import type { Cell, Grades, LabelSet } from "../results/types.ts";
import { correctedRate } from "../stats/corrected.ts";
import type { CorrectedFigures, Correction } from "./types.ts";

/** Fewer labels than this could match the draw by chance, and say little. */
export const MIN_SAMPLED_LABELS = 10;

/** One run's result on one item. */
interface LabelledRun {
  arm: string;
  /** The run has no cell if it is unresolved. */
  cell: Cell | undefined;
  /** Whether the user's label is positive. It is undefined if the user did not label the run. */
  label: boolean | undefined;
}

/** Returns one correction for each label set and each item that the set labels. */
export function correctRates(record: StoredRecord, sample: Sample, grades: Grades): Correction[] {
  const { measures, seed } = record.design;
  // Drawing the sheet again reads every transcript, so it is done only for a partial set of labels.
  let sheet: ReturnType<typeof drawSheet> | undefined;
  const findDrawn = (set: LabelSet): Set<string> => {
    sheet ??= drawSheet(findRubric(rubricsOf(record), grades.fingerprint), seed);
    return findDrawnItems(sheet, set);
  };
  return grades.labels.flatMap((set) => {
    const byItem = groupBy(set.labels, ({ item }) => item);
    let drawn: Set<string> | undefined;
    const findObstacle = (item: string, runs: LabelledRun[]): Correction["withheld"] => {
      if (runs.some(({ cell }) => cell?.label === "ungraded")) return "ungraded";
      if (runs.filter(wasJudged).every(({ label }) => label !== undefined)) return null;
      if (runs.filter(({ label }) => label !== undefined).length < MIN_SAMPLED_LABELS) return "too-few";
      drawn ??= findDrawn(set);
      return drawn.has(item) ? null : "not-random";
    };
    return measures.items.flatMap(({ id: measure }): Correction[] => {
      const labels = new Map(byItem.get(measure)?.map(({ run, label }) => [run, isPositive(label, measures.positive)]));
      if (labels.size === 0) return [];
      const runs = sample.runs
        .map(({ id, arm }) => {
          const cell = grades.runs.get(id)?.score.find(({ item }) => item === measure);
          return { arm: arm.id, cell, label: labels.get(id) };
        })
        .filter(({ cell }) => cell?.label !== "not-observable");
      const withheld = findObstacle(measure, runs);
      const correct = (own: LabelledRun[]): CorrectedFigures => ({
        labelled: own.filter(({ label }) => label !== undefined).length,
        ...(withheld ? NO_FIGURES : correctRate(own)),
      });
      const byArm = groupBy(runs, ({ arm }) => arm);
      const arms = [...sample.arms.keys()].map((arm) => ({ arm, ...correct(byArm.get(arm) ?? []) }));
      return [{ labels: set.name, measure, withheld, ...correct(runs), arms }];
    });
  });
}

const NO_FIGURES = { rate: null, rateIfPositive: null, low: null, high: null };

/** A run that gave the judges nothing to read is not in the sheet either. */
function wasJudged({ cell }: LabelledRun): boolean {
  return cell !== undefined && cell.votes.length > 0;
}

/** Only the runs that could have been drawn are corrected. The others keep their result, or stay unresolved. */
function correctRate(runs: LabelledRun[]): Omit<CorrectedFigures, "labelled"> {
  const judged = runs.filter(wasJudged);
  if (judged.length === 0) return NO_FIGURES;
  // An unresolved panel counts with the negative side. The estimate is valid however the runs are split.
  const count = (panel: boolean, own: boolean): number =>
    judged.filter(({ cell, label }) => (cell?.positive === true) === panel && label === own).length;
  const { rate, low, high } = correctedRate({
    k: judged.filter(({ cell }) => cell?.positive).length,
    n: judged.length,
    bothYes: count(true, true),
    judgeOnly: count(true, false),
    labelOnly: count(false, true),
    bothNo: count(false, false),
  });
  if (rate === null) return NO_FIGURES;
  const share = judged.length / runs.length;
  const open = runs.filter((run) => !wasJudged(run) && run.cell?.positive !== false).length / runs.length;
  return { rate: rate * share, rateIfPositive: rate * share + open, low: low * share, high: high * share + open };
}

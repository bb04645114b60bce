// Summarises each measure as a rate or a mean, and each group as a count per run: overall, by arm and by level.

import type { GroupColumn, MeasureColumn } from "../analysis/columns.ts";
import { type Sample, selectSlice } from "../analysis/sample.ts";
import type { Design } from "../format/design.ts";
import type { MeasureKind } from "../measures/kinds.ts";
import { hasValue, type Outcome } from "../measures/outcome.ts";
import { summariseMean, summariseNumber, summariseRate } from "./summary.ts";
import { computePassK, summariseByTask } from "./tasks.ts";
import type { GroupCount, GroupReport, MeasureReport, Splits, Summary } from "./types.ts";

export function reportMeasure(column: MeasureColumn<MeasureKind>, sample: Sample, design: Design): MeasureReport {
  const { measure, outcomes, byJudge } = column;
  const { id, kind, text, group, scale } = measure;
  const isRate = isShownAsRate(column);
  const summarise = (tasks: Outcome[][]): Summary => {
    if (!isRate) return summariseNumber(tasks, sample.unit);
    const rate = summariseRate(tasks, sample.unit);
    return { ...rate, mean: scale.isNumber ? rate.rate : null };
  };
  return {
    id,
    kind,
    text,
    group,
    draftedBy: design.measures.items.find((item) => item.id === id)?.draftedBy ?? null,
    ...summariseSplits(sample, outcomes, summarise),
    judges: [...byJudge].map(([judge, judged]) => ({
      judge,
      ...summariseRate(selectSlice(sample.all, judged), sample.unit),
    })),
    passK: isRate ? computePassK(sample, outcomes) : [],
    ...summariseByTask(design, sample, outcomes, { isRate, isNumber: scale.isNumber }),
  };
}

/** This decides only how the measure is shown. Comparisons test it as its scale says. */
export function isShownAsRate({ measure, outcomes }: MeasureColumn): boolean {
  return measure.scale.statistic === "rate" || isBinary(outcomes);
}

export function reportGroup({ id, items, outcomes }: GroupColumn, sample: Sample): GroupReport {
  return { id, items, ...summariseSplits(sample, outcomes, (tasks) => summariseCounts(tasks, sample, items.length)) };
}

/** A number can be shown as "k of n" if it has values, and every value and bound is 0 or 1. */
function isBinary(outcomes: Outcome[]): boolean {
  const bounds = outcomes.filter(hasValue).flatMap(({ least, most }) => [least, most]);
  return bounds.length > 0 && !outcomes.includes("unknown") && bounds.every((bound) => bound === 0 || bound === 1);
}

function summariseSplits<T>(
  { all, arms, levels }: Sample,
  column: Outcome[],
  summarise: (tasks: Outcome[][]) => T,
): Splits<T> {
  return {
    ...summarise(selectSlice(all, column)),
    arms: [...arms].map(([arm, slice]) => ({ arm, ...summarise(selectSlice(slice, column)) })),
    levels: levels.map(({ factor, level, slice }) => ({ factor, level, ...summarise(selectSlice(slice, column)) })),
  };
}

function summariseCounts(tasks: Outcome[][], { unit }: Sample, items: number): GroupCount {
  const histogram = Array.from({ length: items + 1 }, () => 0);
  for (const { least } of tasks.flat().filter(hasValue)) histogram[least] = (histogram[least] ?? 0) + 1;
  const [least, most] = [summariseMean(tasks, unit), summariseMean(tasks, unit, "most")];
  const isKnown = least.low !== null || most.low !== null;
  const ends = [least, most].flatMap(({ mean, low, high }) => [low ?? mean ?? 0, high ?? mean ?? 0]);
  return {
    n: least.n,
    mean: least.mean,
    meanIfPositive: most.mean,
    low: isKnown ? Math.max(0, Math.min(...ends)) : null,
    high: isKnown ? Math.min(items, Math.max(...ends)) : null,
    histogram,
    any: summariseRate(tasks, unit),
  };
}

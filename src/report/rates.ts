// Measures as rates or means, and groups as counts per run: for all runs, each arm and each level.

import type { MeasuredTurn } from "../format/conversation.ts";
import type { Design } from "../format/design.ts";
import type { Measures } from "../format/measures.ts";
import { calledMeasure, measuredTools } from "../format/tools.ts";
import { type Columns, groupsIn, hasValue, isBinary, type Outcome, type Scores } from "./outcomes.ts";
import { pick, type Sample } from "./sample.ts";
import { meanOf, numberOf, rateOf } from "./summary.ts";
import { passKOf, taskFigures } from "./tasks.ts";
import type { GroupCount, GroupReport, MeasureReport, Splits, Summary } from "./types.ts";

/** `judged` has the items by each judge alone, where those are reported. */
export function measureReports(
  sample: Sample,
  design: Design,
  panel: Scores,
  judged: Map<string, Scores>,
): MeasureReport[] {
  const { items, checks } = design.measures;
  const described = [
    ...items.map(({ id, kind, text, group, turn }) => ({ id, kind, text: inTurn(text, turn), group })),
    ...checks.map(({ id, run, expect, turn }) => ({
      id,
      kind: "check" as const,
      text: inTurn(run ?? `The answer is ${[expect].flat().join(" or ")}`, turn),
      group: null,
    })),
    ...measuredTools(design.arms).map((tool) => ({
      id: calledMeasure(tool),
      kind: "tool" as const,
      text: `Calls the tool ${tool}`,
      group: null,
    })),
  ];
  return described.map((measure) => {
    const column = panel.measures.get(measure.id) ?? [];
    // This decides only how the measure is shown. Comparisons test it as the lock says.
    const isRate = !panel.means.has(measure.id) || isBinary(column);
    const isNumber = checks.some(({ id, type }) => id === measure.id && type === "number");
    const summaryOf = (tasks: Outcome[][]): Summary => {
      if (!isRate) return numberOf(tasks, sample.unit);
      const rate = rateOf(tasks, sample.unit);
      return { ...rate, mean: isNumber ? rate.rate : null };
    };
    return {
      ...measure,
      ...splitsOf(sample, column, summaryOf),
      judges: [...judged].flatMap(([judge, own]) => {
        const outcomes = own.measures.get(measure.id);
        return outcomes ? [{ judge, ...rateOf(pick(sample.all, outcomes), sample.unit) }] : [];
      }),
      passK: isRate ? passKOf(sample, column) : [],
      ...taskFigures(design, sample, column, { isRate, isNumber }),
    };
  });
}

/** Two measures may differ in nothing but their turn. */
function inTurn(text: string, turn: MeasuredTurn): string {
  return turn === null ? text : `In ${turn === "last" ? "the last turn" : `turn ${turn}`}: ${text}`;
}

export function groupReports(sample: Sample, measures: Measures, columns: Columns): GroupReport[] {
  return [...groupsIn(measures)].map(([id, items]) => {
    return { id, items, ...splitsOf(sample, columns.get(id) ?? [], (tasks) => countOf(tasks, sample, items.length)) };
  });
}

function splitsOf<T>(
  { all, arms, levels }: Sample,
  column: Outcome[],
  figuresOf: (tasks: Outcome[][]) => T,
): Splits<T> {
  return {
    ...figuresOf(pick(all, column)),
    arms: [...arms].map(([arm, slice]) => ({ arm, ...figuresOf(pick(slice, column)) })),
    levels: levels.map(({ factor, level, slice }) => ({ factor, level, ...figuresOf(pick(slice, column)) })),
  };
}

function countOf(tasks: Outcome[][], { unit }: Sample, items: number): GroupCount {
  const histogram = Array.from({ length: items + 1 }, () => 0);
  for (const { least } of tasks.flat().filter(hasValue)) histogram[least] = (histogram[least] ?? 0) + 1;
  const [least, most] = [meanOf(tasks, unit), meanOf(tasks, unit, "most")];
  const isKnown = least.low !== null || most.low !== null;
  const ends = [least, most].flatMap(({ mean, low, high }) => [low ?? mean ?? 0, high ?? mean ?? 0]);
  return {
    n: least.n,
    mean: least.mean,
    meanIfPositive: most.mean,
    low: isKnown ? Math.max(0, Math.min(...ends)) : null,
    high: isKnown ? Math.min(items, Math.max(...ends)) : null,
    histogram,
    any: rateOf(tasks, unit),
  };
}

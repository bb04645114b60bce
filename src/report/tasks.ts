// Computes a measure's results by task, the gaps between arms, and pass@k.

import { listContrasts } from "../analysis/contrasts.ts";
import { gapBetween } from "../analysis/difference.ts";
import { mean, type Sample, selectSlice } from "../analysis/sample.ts";
import { sum } from "../base/values.ts";
import type { Design } from "../format/design.ts";
import { hasValue, isUnresolved, type Outcome } from "../measures/outcome.ts";
import type { Bounds } from "../measures/types.ts";
import { passK } from "../stats/index.ts";
import { scoreInterval } from "../stats/intervals.ts";
import type { MeasureReport, PassK, TaskCell, TaskGap } from "./types.ts";

/** The values of k that are reported, in addition to the largest k that the runs allow. */
const PASS_K_VALUES = [1, 2, 3, 4, 5, 10, 20, 50, 100];

interface Display {
  isRate: boolean;
  isNumber: boolean;
}

export function summariseByTask(
  design: Design,
  sample: Sample,
  column: Outcome[],
  display: Display,
): Pick<MeasureReport, "tasks" | "taskGaps"> {
  const arms = [...sample.arms].map(([arm, slice]) => ({ arm, outcomes: selectSlice(slice, column) }));
  const rows = sample.tasks.map((task, index) => {
    return { task, cells: arms.map(({ arm, outcomes }) => ({ arm, outcomes: outcomes[index] ?? [] })) };
  });
  const [contrast] = listContrasts(design);
  const first = design.arms.find(({ levels }) => contrast && levels[contrast.compare] === contrast.levels[0]);
  const lean = ({ higher }: TaskGap): number => Number(higher === first?.id);
  return {
    tasks: rows.flatMap(({ task, cells }) =>
      cells.map(({ arm, outcomes }) => ({ task, arm, ...summariseCell(outcomes, display) })),
    ),
    taskGaps: rows
      .flatMap(({ task, cells }) => findGap(task, cells) ?? [])
      .sort((a, b) => gapBetween(b.difference, a.difference) || lean(b) - lean(a)),
  };
}

function summariseCell(outcomes: Outcome[], { isRate, isNumber }: Display): Omit<TaskCell, "task" | "arm"> {
  const values = outcomes.filter(hasValue);
  const unknown = outcomes.filter((outcome) => outcome === "unknown").length;
  const least = values.map((value) => value.least);
  const known = values.filter((value) => !isUnresolved(value)).map((value) => value.least);
  return {
    k: isRate ? sum(least) : null,
    n: values.length + unknown,
    unresolved: values.filter(isUnresolved).length + unknown,
    mean: isNumber ? mean(isRate ? least : known) : null,
  };
}

/** A gap that unresolved runs could close is not reported. */
function findGap(task: string, cells: { arm: string; outcomes: Outcome[] }[]): TaskGap | null {
  const known = cells.flatMap(({ arm, outcomes }) => {
    const values = outcomes.filter(hasValue);
    const at = (bound: keyof Bounds): number => mean(values.map((value) => value[bound])) ?? 0;
    return values.length === 0 || outcomes.includes("unknown") ? [] : [{ arm, least: at("least"), most: at("most") }];
  });
  if (known.length < 2) return null;
  const higher = known.reduce((best, cell) => (cell.least > best.least ? cell : best));
  const lower = known.reduce((worst, cell) => (cell.most < worst.most ? cell : worst));
  const difference = gapBetween(higher.least, lower.most);
  return difference > 0 ? { task, difference, higher: higher.arm, lower: lower.arm } : null;
}

export function computePassK({ tasks, arms }: Sample, column: Outcome[]): PassK[] {
  if (tasks.length === 0) return [];
  return [...arms].flatMap(([arm, slice]) => {
    const values = selectSlice(slice, column).map((outcomes) => outcomes.filter(hasValue));
    const most = values.reduce((longest, { length }) => Math.max(longest, length), 0);
    return (most === 0 ? [] : [...PASS_K_VALUES.filter((tries) => tries < most), most]).map((tries) => {
      const enough = values.filter(({ length }) => length >= tries);
      const at = (bound: keyof Bounds): ReturnType<typeof passK> => {
        const counts = enough.map((own) => ({ k: sum(own.map((value) => value[bound])), n: own.length }));
        return passK({ tasks: counts, tries });
      };
      const [least, ifPositive] = [at("least"), at("most")];
      const withInterval = (rate: number): PassK["any"]["ifPositive"] => {
        return { rate, ...scoreInterval(rate * enough.length, enough.length) };
      };
      const both = (key: "any" | "all"): PassK["any"] => ({
        ...withInterval(least[key]),
        ifPositive: withInterval(ifPositive[key]),
      });
      return { arm, tries, tasks: enough.length, any: both("any"), all: both("all") };
    });
  });
}

// The table of tasks against arms, as the terminal and the viewer show it.

import { count } from "../base/text.ts";
import { formatThousands } from "../base/units.ts";
import { groupBy } from "../base/values.ts";
import { kindStyle } from "../measures/styles.ts";
import { formatKOfN, formatNameList, formatNumber, formatRange, formatShare } from "./figures.ts";
import type { MeasureReport, PassK, Results, TaskCell, TaskGap } from "./types.ts";

export interface TaskRow {
  task: string;
  cells: TaskCell[];
  gap: TaskGap | undefined;
}

/** Lists the measures that have results by task: first the primary measure, then the checks, then the rest. */
export function listTaskMeasures(results: Results): MeasureReport[] {
  const measures = results.measures.filter(({ n, tasks }) => n > 0 && tasks.length > 0);
  return measures.sort((a, b) => rankMeasure(a, results) - rankMeasure(b, results));
}

export const PASS_K_LEGEND =
  "pass@k is the chance that at least one of k runs of a task passes. pass^k is the chance that all k runs pass.";

/**
 * Returns rows for the primary measure and the checks: measure, arm, k, tasks, and pass@k and pass^k with their
 * intervals.
 */
export function passKRows(results: Results): string[][] {
  const measures = listTaskMeasures(results).filter((measure) => rankMeasure(measure, results) < 2);
  const formatPassK = ({ rate, low, ifPositive }: PassK["any"]): string[] => [
    formatRange(rate, ifPositive.rate),
    formatRange(low, ifPositive.high),
  ];
  return measures.flatMap(({ id, passK }) =>
    passK
      .filter(({ tries }) => tries > 1)
      .map(({ arm, tries, tasks, any, all }, index) => {
        return [
          index === 0 ? id : "",
          arm,
          `${tries}`,
          formatThousands(tasks),
          ...formatPassK(any),
          ...formatPassK(all),
        ];
      }),
  );
}

function rankMeasure({ id, kind }: MeasureReport, { comparisons }: Results): number {
  if (id === comparisons.find(({ role }) => role === "primary")?.measure) return 0;
  return kindStyle(kind).hasPassK ? 1 : 2;
}

/**
 * Tasks are ordered by the gap between arms. Of those without a gap, tasks with unresolved runs come first, and then
 * the lowest results.
 */
export function listTaskRows({ tasks, taskGaps }: MeasureReport): TaskRow[] {
  const byTask = groupBy(tasks, ({ task }) => task);
  const differing = taskGaps.map((gap) => ({ task: gap.task, cells: byTask.get(gap.task) ?? [], gap }));
  for (const { task } of taskGaps) byTask.delete(task);
  const rest = [...byTask].map(([task, cells]) => {
    const values = cells.flatMap((cell) => cellValue(cell) ?? []);
    return {
      task,
      cells,
      gap: undefined,
      hasUnresolvedRuns: hasUnresolvedRuns(cells),
      lowest: Math.min(Number.MAX_VALUE, ...values),
    };
  });
  return [
    ...differing,
    ...rest.sort((a, b) => Number(b.hasUnresolvedRuns) - Number(a.hasUnresolvedRuns) || a.lowest - b.lowest),
  ];
}

function hasUnresolvedRuns(cells: TaskCell[]): boolean {
  return cells.some(({ unresolved }) => unresolved > 0);
}

/** Returns the arms that share the highest result, or none if the arms do not differ on the task. */
export function listHighestArms({ cells, gap }: Pick<TaskRow, "cells" | "gap">): string[] {
  const first = cells.find(({ arm }) => arm === gap?.higher);
  return first ? cells.filter((cell) => cellValue(cell) === cellValue(first)).map(({ arm }) => arm) : [];
}

export function describeTaskTable({ arms, kind, taskGaps, k, mean }: MeasureReport, rows: TaskRow[]): string {
  const countTasks = (holds: (cell: TaskCell) => boolean): number =>
    rows.filter(({ cells }) => cells.every((cell) => cell.n > 0 && holds(cell))).length;
  const [always, never] = [
    countTasks(({ k, n }) => k === n),
    countTasks(({ k, unresolved }) => k === 0 && unresolved === 0),
  ];
  const action = mean === null ? `${kindStyle(kind).verb} the ${kind}` : "had the value 1";
  const leaders = [...groupBy(rows.flatMap(listHighestArms), (arm) => arm)].map(
    ([arm, led]) => `"${arm}" scored ${arms.length === 2 ? "higher" : "highest"} on ${formatThousands(led.length)}`,
  );
  const hasTies = rows.some((row) => listHighestArms(row).length > 1);
  const withResults = rows.filter(({ cells }) => cells.some(({ n }) => n > 0)).length;
  const tasks = withResults < rows.length ? `${count(withResults, "task")} with results` : count(rows.length, "task");
  const hasUnresolved = arms.length > 1 && rows.some(({ cells }) => hasUnresolvedRuns(cells));
  return [
    arms.length === 1
      ? `The table of ${tasks} starts with the lowest results.`
      : taskGaps.length === 0
        ? `The arms differ on none of the ${tasks}.`
        : `The arms differ on ${formatThousands(taskGaps.length)} of ${tasks}: ${formatNameList(leaders)}.`,
    hasTies && "Arms that tie for the highest result are each counted.",
    k !== null && always > 0 && `On ${count(always, "task")}, every run ${action}.`,
    k !== null && never > 0 && `On ${count(never, "task")}, no run ${action}.`,
    hasUnresolved && "Where runs are unresolved, the table shows the smallest possible difference.",
  ]
    .filter(Boolean)
    .join(" ");
}

export function formatTaskCell(cell: TaskCell | undefined): string {
  if (cell === undefined || cell.n === 0) return "-";
  const { k, n, unresolved, mean } = cell;
  if (k !== null) return formatKOfN({ k, n, unresolved });
  return (
    (mean === null ? "-" : formatNumber(mean)) + (unresolved > 0 ? ` (${formatThousands(unresolved)} unresolved)` : "")
  );
}

/** The cell's rate or mean, or null if it has no results. */
export function cellValue({ k, n, mean }: TaskCell): number | null {
  if (k === null) return mean;
  return n === 0 ? null : k / n;
}

export function formatTaskGap({ k }: MeasureReport, { difference }: TaskGap): string {
  return (k === null ? formatNumber : formatShare)(difference);
}

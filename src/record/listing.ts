// Orders and selects runs for the commands that list them.
import { PInspectError } from "../base/errors.ts";
import { suggestion } from "../base/suggestions.ts";
import type { Design } from "../format/design.ts";
import type { RunState } from "./runs.ts";

/** Sorts by arm, then by task, then by repeat. */
export function inListingOrder({ arms, tasks }: Design, runs: RunState[]): RunState[] {
  const armOrder = new Map(arms.map(({ id }, index) => [id, index]));
  const taskOrder = new Map(tasks.map(({ id }, index) => [id, index]));
  const armIndex = ({ arm }: RunState): number => armOrder.get(arm.id) ?? 0;
  const taskIndex = ({ task }: RunState): number => (task && taskOrder.get(task.id)) ?? 0;
  return runs.toSorted((a, b) => armIndex(a) - armIndex(b) || taskIndex(a) - taskIndex(b) || a.repeat - b.repeat);
}

/** Returns the runs on one task, and throws if there are none. */
export function onTask<Run>(runs: Run[], task: string, taskOf: (run: Run) => string | null): Run[] {
  const own = runs.filter((run) => taskOf(run) === task);
  if (own.length > 0) return own;
  const tasks = [...new Set(runs.flatMap((run) => taskOf(run) ?? []))];
  const remedy = tasks.length === 0 ? "This study has no tasks." : suggestion(task, tasks);
  throw new PInspectError("input", `There is no task "${task}". ${remedy}`);
}

// Finds what a plan adds to a locked design, and merges the additions into that design.
import { PInspectError } from "../base/errors.ts";
import { canonical } from "../base/hash.ts";
import { printable } from "../base/text.ts";
import { scheduleOf } from "../experiment/schedule.ts";
import { type Arm, type Design, type Plan, type PlannedArm, participantsOf, type Run } from "../format/design.ts";
import { armOn } from "../format/on-task.ts";
import { findPrefix, type Prefix } from "../format/start.ts";
import type { Task } from "../format/task.ts";

/** Finds the locked arm with the same levels. Its id may differ from the one that a plan gives it today. */
export function lockedArmFinder({ arms }: Design): (arm: Pick<Arm, "levels">) => Arm | undefined {
  const byLevels = new Map(arms.map((arm) => [canonical(arm.levels), arm]));
  return ({ levels }) => byLevels.get(canonical(levels));
}

/** Returns the plan with the ids that its arms were locked under. */
export function withLockedIds(plan: Plan, locked: Design): Plan {
  const findLocked = lockedArmFinder(locked);
  return { ...plan, arms: plan.arms.map((arm) => ({ ...arm, id: findLocked(arm)?.id ?? arm.id })) };
}

/** Returns the locked runs, followed by the runs that the plan adds, in the plan's order. */
export function mergeRuns(locked: Design, { arms, tasks }: Plan): Run[] {
  const cellKey = ({ arm, task }: Run): string => canonical([arm, task]);
  const idPrefixes = new Map(locked.runs.map((run) => [cellKey(run), run.id.replace(/\d+$/, "")]));
  const lockedRuns = new Set(locked.runs.map((run) => cellKey(run) + run.repeat));
  const added = scheduleOf(arms, tasks, locked.seed)
    .filter((run) => !lockedRuns.has(cellKey(run) + run.repeat))
    .map((run) =>
      idPrefixes.has(cellKey(run)) ? { ...run, id: `${idPrefixes.get(cellKey(run))}${run.repeat}` } : run,
    );
  return [...locked.runs, ...added];
}

/** Returns the locked arms with the plan's numbers of repeats, and the arms and tasks that are not locked yet. */
export function findAdditions(plan: Plan, locked: Design): { lockedArms: Arm[]; added: Pick<Plan, "arms" | "tasks"> } {
  const findLocked = lockedArmFinder(locked);
  const lockedTasks = new Set(locked.tasks.map(({ id }) => id));
  const tasks = plan.tasks.filter(({ id }) => !lockedTasks.has(id));
  const lockedArms = plan.arms.flatMap((arm) => {
    const old = findLocked(arm);
    if (old && tasks.length > 0 && canonical(old.templates) !== canonical(arm.templates)) throw newValueError(old);
    return old ? { ...old, repeats: arm.repeats } : [];
  });
  return { lockedArms, added: { arms: plan.arms.filter((arm) => !findLocked(arm)), tasks } };
}

/** Returns the first of `others` that shares the most levels with `arm`. */
export function mostSimilarArm(arm: PlannedArm, others: PlannedArm[]): PlannedArm {
  const shared = ({ levels }: PlannedArm): number =>
    Object.keys(levels).filter((factor) => levels[factor] === arm.levels[factor]).length;
  return others.reduce((best, other) => (shared(other) > shared(best) ? other : best));
}

export function inPlanOrder<T extends { id: string }>(order: { id: string }[], all: T[]): T[] {
  const byId = new Map(all.map((one) => [one.id, one]));
  return order.flatMap(({ id }) => byId.get(id) ?? []);
}

/** Adds the scaffolds that were captured on new tasks to a locked arm, where they differ from its usual ones. */
export function withTaskScaffolds(arm: Arm, captured: Arm, tasks: Task[]): Arm {
  const usual = participantsOf(arm).map(({ agent }) => agent.scaffold);
  const others = tasks.flatMap((task) =>
    participantsOf(armOn(captured, task)).flatMap(({ name, agent: { scaffold } }, at) =>
      scaffold === usual[at] ? [] : { task: task.id, participant: name, scaffold },
    ),
  );
  return { ...arm, taskScaffolds: [...arm.taskScaffolds, ...others] };
}

/** Where both lists have a prefix of the same run, the longer prefix is kept. */
export function mergePrefixes(prefixes: Prefix[], added: Prefix[]): Prefix[] {
  const kept = prefixes.map((old) => {
    const other = findPrefix({ prefixes: added }, old);
    return other && other.steps.length > old.steps.length ? other : old;
  });
  return [...kept, ...added.filter((one) => !findPrefix({ prefixes }, one))];
}

function newValueError({ id }: Arm): PInspectError {
  return new PInspectError(
    "input",
    printable(
      `A new task sets a value that no locked task sets. The texts of arm ${id} are already locked with the experiment's value. ` +
        "Remove that value from the new tasks, or start a new experiment.",
    ),
  );
}

// What an amendment may add to a design: repeats, levels and tasks. Nothing that was locked may change.

import { canonical } from "../../base/hash.ts";
import { foldFileName, isMap } from "../../base/values.ts";
import type { Design, Run } from "../../format/design.ts";
import { orderedIdentity } from "../../format/key-order.ts";
import type { Lock } from "../../format/lock.ts";
import { findPrefix } from "../../format/start.ts";

type Source = Lock["source"];

/** The fields of a design that `findChangedFields` checks. */
export const EXTENSIBLE_FIELDS: readonly string[] = ["factors", "arms", "tasks", "runs", "scaffolds", "prefixes"];

/**
 * Removes what an amendment may add to a source: repeats, the selection of tasks, and any levels and tasks that are not
 * in `locked`.
 */
export function withoutGrowth(source: Source, locked: Source): Source {
  const { repeats: _, vary, tasks, ...rest } = source;
  const levelsOf = (name: unknown): unknown => readNamedList(locked.vary).find((factor) => factor.name === name)?.value;
  const factors = readNamedList(vary).map(({ name, value }) => ({
    name,
    value: keepSharedNames(value, levelsOf(name) ?? value).map((level) => ({
      ...level,
      value: { ...Object(level.value), repeats: null },
    })),
  }));
  const { only: _only, except: _except, sample: _sample, digests, ...choice } = Object(tasks);
  // The order of the tasks does not matter.
  const kept = keepSharedNames(digests, Object(locked.tasks).digests).map(({ name, value }) => [name, value]);
  return { ...rest, vary: factors, tasks: tasks ? { ...choice, digests: Object.fromEntries(kept) } : null };
}

/** Accepts any value, because a lock's source has no schema. */
function readNamedList(list: unknown): Record<string, unknown>[] {
  return Array.isArray(list) ? list.filter(isMap) : [];
}

function keepSharedNames(list: unknown, others: unknown): Record<string, unknown>[] {
  const names = new Set(readNamedList(others).map(({ name }) => name));
  return readNamedList(list).filter(({ name }) => names.has(name));
}

/** Names the fields in which `after` changes `before` instead of only adding to it. */
export function findChangedFields(before: Design, after: Design): string[] {
  const same = (one: unknown, other: unknown): boolean =>
    orderedIdentity(one ?? null) === orderedIdentity(other ?? null);
  const [arms, tasks] = [indexById(after.arms), indexById(after.tasks)];
  const hadTasks = indexById(before.tasks);
  const holds = {
    factors:
      after.factors.length === before.factors.length &&
      before.factors.every(({ name, levels }, at) => {
        const now = after.factors[at];
        const kept = now?.levels.filter((level) => levels.includes(level));
        return now?.name === name && same(levels, kept);
      }),
    arms:
      hasEveryCombination(after) &&
      before.arms.every((arm) => {
        const now = arms.get(arm.id);
        const taskScaffolds = now?.taskScaffolds.filter(({ task }) => hadTasks.has(task));
        const taskInstalls = now?.taskInstalls?.filter(({ task }) => hadTasks.has(task)) ?? [];
        const kept = { ...now, repeats: arm.repeats, taskScaffolds, taskInstalls };
        return now && now.repeats >= arm.repeats && same({ ...arm, taskInstalls: arm.taskInstalls ?? [] }, kept);
      }),
    tasks:
      tasks.size === after.tasks.length &&
      (hadTasks.size > 0 || tasks.size === 0) &&
      before.tasks.every((task) => same(task, tasks.get(task.id))),
    runs: same(before.runs, after.runs.slice(0, before.runs.length)) && hasEveryRun(after),
    scaffolds: Object.entries(before.scaffolds).every(([key, scaffold]) => same(scaffold, after.scaffolds[key])),
    prefixes: (before.prefixes ?? []).every((prefix) => {
      const now = findPrefix(after, prefix);
      return now && same(prefix, { ...now, steps: now.steps.slice(0, prefix.steps.length) });
    }),
  };
  const isUnchanged = EXTENSIBLE_FIELDS.every((key) => same(before[key as keyof Design], after[key as keyof Design]));
  return isUnchanged ? [] : Object.entries(holds).flatMap(([part, isKept]) => (isKept ? [] : part));
}

function indexById<T extends { id: string }>(list: T[]): Map<string, T> {
  return new Map(list.map((one) => [one.id, one]));
}

/** Whether there is exactly one arm for each combination of levels. */
function hasEveryCombination({ factors, arms }: Design): boolean {
  const combinations = new Set(arms.map(({ levels }) => canonical(factors.map(({ name }) => levels[name] ?? null))));
  return (
    arms.every((arm) => factors.every(({ name, levels }) => levels.includes(arm.levels[name] ?? ""))) &&
    [
      combinations.size,
      indexById(arms).size,
      factors.reduce((product, { levels }) => product * levels.length, 1),
    ].every((size) => size === arms.length)
  );
}

/**
 * Whether every arm has all its repeats on every task. This stops an amendment from adding runs only where they would
 * help.
 */
function hasEveryRun({ arms, tasks, runs }: Design): boolean {
  const [armsById, tasksById] = [indexById(arms), indexById(tasks)];
  const isPlanned = ({ arm, task, repeat }: Run): boolean =>
    repeat >= 1 &&
    repeat <= (armsById.get(arm)?.repeats ?? 0) &&
    (task === null ? tasks.length === 0 : tasksById.has(task));
  const expectedRuns = arms.reduce((sum, { repeats }) => sum + repeats, 0) * Math.max(1, tasks.length);
  const places = new Set(runs.map(({ arm, task, repeat }) => canonical([arm, task, repeat])));
  const ids = new Set(runs.map(({ id }) => foldFileName(id)));
  return runs.every(isPlanned) && [runs.length, places.size, ids.size].every((size) => size === expectedRuns);
}

import { sha256 } from "../base/hash.ts";
import { byCodeUnit } from "../base/values.ts";
import type { Plan, PlannedArm, Run } from "../format/design.ts";
import { numberRuns } from "../format/looks.ts";
import { makeUniqueIds } from "./vary.ts";

/**
 * A round holds one repeat of every arm on every task. Within it, tasks are sorted by the SHA-256 of `SEED:REPEAT:TASK`
 * and one task's runs by that of `SEED:RUN`. A study that stops early has therefore run the same tasks in every arm.
 */
export function scheduleOf(arms: readonly PlannedArm[], tasks: readonly { id: string }[], seed: number): Run[] {
  const cells = arms.flatMap((arm) =>
    (tasks.length > 0 ? tasks : [null]).map((task) => ({ arm, task: task?.id ?? null })),
  );
  const ids = makeUniqueIds(cells.map(({ arm, task }) => runIdParts(arm, task)));
  return cells
    .flatMap(({ arm, task }, index) =>
      Array.from({ length: arm.repeats }, (_, at) => ({
        id: `${ids[index]}-${at + 1}`,
        arm: arm.id,
        task,
        repeat: at + 1,
      })),
    )
    .map((run) => ({ run, sortKey: sha256(`${seed}:${run.repeat}:${run.task}`) + sha256(`${seed}:${run.id}`) }))
    .sort((a, b) => a.run.repeat - b.run.repeat || byCodeUnit(a.sortKey, b.sortKey))
    .map(({ run }) => run);
}

/** Puts the runs of each look before those of the next, and otherwise keeps their order. */
export function orderByLook(runs: Run[], { looks, unit }: Plan["analysis"]): Run[] {
  if (!looks) return runs;
  const numbers = numberRuns(runs, unit);
  const lookOf = ({ id }: Run): number => looks.filter((look) => look < (numbers.get(id) ?? 0)).length;
  return runs.toSorted((a, b) => lookOf(a) - lookOf(b));
}

function runIdParts({ id, levels }: PlannedArm, task: string | null): string[] {
  if (task === null) return [id];
  return Object.keys(levels).length > 0 ? [id, task] : [task];
}

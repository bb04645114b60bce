// The state of each planned run.

import type { Arm, Design } from "../format/design.ts";
import { endOf } from "../format/ends.ts";
import type { End, Stop } from "../format/events.ts";
import { armOn } from "../format/on-task.ts";
import type { Tally } from "../format/tally.ts";
import type { Task } from "../format/task.ts";
import type { Ledger, LogState } from "./ledger.ts";

export interface AttemptState {
  number: number;
  log: LogState;
  /** Null while the attempt is going on, and after a crash until the record is resumed. */
  stop: Stop | null;
  /** One tally for each participant, the subject first. Empty until the attempt is closed. */
  tallies: Tally[];
}

export interface RunState {
  id: string;
  /** The arm, filled in for this run's task. */
  arm: Arm;
  task: Task | null;
  repeat: number;
  /** The fingerprint of the amendment that added it. Null for a run of the original lock. */
  addedBy: string | null;
  attempts: AttemptState[];
  /** Null until the run has ended. A run that is due another attempt has not ended. */
  end: End | null;
}

/** Returns the runs in the locked order. `added` maps each run to the amendment that added it. */
export function runsOf(design: Design, ledger: Ledger, added = new Map<string, string | null>()): RunState[] {
  const attempts = new Map<string, AttemptState[]>(design.runs.map(({ id }) => [id, []]));
  for (const log of ledger.logs.values()) {
    if (log.work.kind !== "attempt") continue;
    const state = { number: log.work.attempt, log, stop: log.close?.stop ?? null, tallies: log.close?.tallies ?? [] };
    attempts.get(log.work.run)?.push(state);
  }
  const cellOf = createCellLookup(design);
  return design.runs.flatMap(({ id, arm, task, repeat }) => {
    const cell = cellOf(arm, task);
    const own = attempts.get(id) ?? [];
    const stops = own.map(({ stop }) => stop);
    return cell
      ? [{ id, ...cell, repeat, addedBy: added.get(id) ?? null, attempts: own, end: endOf(stops, design.retry) }]
      : [];
  });
}

/** US dollars spent in every closed log, grading included, where the cost is known. */
export function totalSpent(ledger: Ledger): number {
  const tallies = [...ledger.logs.values()].flatMap(({ close }) => close?.tallies ?? []);
  return tallies.reduce((sum, { knownCost }) => sum + knownCost, 0);
}

/** Returns a cached lookup of an arm filled in for a task. The lookup gives null if the lock lacks the arm or task. */
function createCellLookup({
  arms,
  tasks,
}: Design): (arm: string, task: string | null) => Pick<RunState, "arm" | "task"> | null {
  const armsById = new Map(arms.map((arm) => [arm.id, arm]));
  const tasksById = new Map(tasks.map((task) => [task.id, task]));
  const cells = new Map<string, Pick<RunState, "arm" | "task">>();
  return (armId, taskId) => {
    const [arm, task] = [armsById.get(armId), taskId === null ? null : tasksById.get(taskId)];
    if (!arm || task === undefined) return null;
    const cell = cells.get(`${armId} ${taskId}`) ?? { arm: armOn(arm, task), task };
    cells.set(`${armId} ${taskId}`, cell);
    return cell;
  };
}

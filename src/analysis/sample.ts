import { sum } from "../base/values.ts";
import type { Design } from "../format/design.ts";
import { countsInRates } from "../format/ends.ts";
import { earlyLooks, runsAfter } from "../format/looks.ts";
import type { RunState } from "../record/runs.ts";
import { isUnresolvedRun } from "../record/standing.ts";

/** A subset of a sample's runs, as indices. It has one list for each task, or a single list if there are no tasks. */
export type Slice = number[][];

/** The runs that are in the rates: those that count, and the unresolved ones. */
export interface Sample {
  runs: RunState[];
  /** The runs that have yet to end. */
  waiting: RunState[];
  /** The runs that ended without a result before the subject had acted. They are in no rate. */
  failed: RunState[];
  /** The look at which the study stopped early, or null. */
  stoppedAt: number | null;
  /** The task ids in the locked order. The list is empty in a study without tasks. */
  tasks: string[];
  unit: Design["analysis"]["unit"];
  all: Slice;
  /** The runs of every arm, in the locked order of the arms. */
  arms: Map<string, Slice>;
  /** The runs at each level of every factor that has more than one level. */
  levels: { factor: string; level: string; slice: Slice }[];
}

export function buildSample({ arms, factors, analysis, ...design }: Design, planned: RunState[]): Sample {
  const runs = planned.filter(isInRates);
  const tasks = design.tasks.map(({ id }) => id);
  const taskAt = new Map(tasks.map((id, index) => [id, index]));
  const slicesBy = (keys: string[], getKey: (run: RunState) => string | undefined): Map<string, Slice> => {
    const slices = new Map(
      keys.map((key): [string, Slice] => [key, Array.from({ length: tasks.length || 1 }, () => [])]),
    );
    for (const [index, run] of runs.entries())
      slices.get(getKey(run) ?? "")?.[taskAt.get(taskIdOf(run)) ?? 0]?.push(index);
    return slices;
  };
  return {
    runs,
    waiting: planned.filter(({ end }) => end === null),
    failed: planned.filter((run) => run.attempts.length > 0 && run.end !== null && !isInRates(run)),
    stoppedAt: findStop({ runs: design.runs, analysis }, planned),
    tasks,
    unit: analysis.unit,
    all: slicesBy([""], () => "").get("") ?? [],
    arms: slicesBy(
      arms.map(({ id }) => id),
      ({ arm }) => arm.id,
    ),
    levels: factors
      .filter(({ levels }) => levels.length > 1)
      .flatMap(({ name: factor, levels }) =>
        [...slicesBy(levels, ({ arm }) => arm.levels[factor])].map(([level, slice]) => ({ factor, level, slice })),
      ),
  };
}

/** The study stopped at the last look that comes before all the runs that were not needed. */
function findStop(design: Pick<Design, "runs" | "analysis">, planned: RunState[]): number | null {
  const skipped = planned.filter(({ end }) => end === "not-needed");
  const comesBefore = (look: number): boolean => {
    const later = runsAfter(design, look);
    return skipped.every(({ id }) => later.has(id));
  };
  return (skipped.length > 0 && earlyLooks(design.analysis).findLast(comesBefore)) || null;
}

export function isInRates(run: RunState): boolean {
  return countsInRates(run.end) || isUnresolvedRun(run);
}

/** The id of the run's task, or an empty string in a study without tasks. */
export function taskIdOf({ task }: RunState): string {
  return task?.id ?? "";
}

/** Selects the slice's entries from a list that has one entry for each run of the sample. */
export function selectSlice<T>(slice: Slice, list: T[]): T[][] {
  return slice.map((indices) => indices.map((index) => list[index]).filter((entry) => entry !== undefined));
}

export function mean(values: number[]): number | null {
  return values.length === 0 ? null : sum(values) / values.length;
}

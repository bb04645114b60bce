import { sum } from "../base/values.ts";
import type { Design } from "../format/design.ts";
import { counts } from "../format/ends.ts";
import type { RunState } from "../record/runs.ts";
import { isUnresolvedRun } from "../record/standing.ts";

/** Some of a sample's runs, as their places in it: a list for each task, or one list without tasks. */
export type Slice = number[][];

/** The runs that are in the rates: those that count, and the unresolved ones. */
export interface Sample {
  runs: RunState[];
  /** The runs that have yet to end. */
  waiting: RunState[];
  /** In the locked order; empty without tasks. */
  tasks: string[];
  unit: Design["analysis"]["unit"];
  all: Slice;
  /** Every arm is there, in the locked order. */
  arms: Map<string, Slice>;
  /** Of each factor that has more than one. */
  levels: { factor: string; level: string; slice: Slice }[];
}

export function sampleOf({ arms, factors, analysis, ...design }: Design, planned: RunState[]): Sample {
  const runs = planned.filter(isInRates);
  const tasks = design.tasks.map(({ id }) => id);
  const taskAt = new Map(tasks.map((id, index) => [id, index]));
  const slicesBy = (keys: string[], keyOf: (run: RunState) => string | undefined): Map<string, Slice> => {
    const slices = new Map(
      keys.map((key): [string, Slice] => [key, Array.from({ length: tasks.length || 1 }, () => [])]),
    );
    for (const [place, run] of runs.entries())
      slices.get(keyOf(run) ?? "")?.[taskAt.get(taskOf(run)) ?? 0]?.push(place);
    return slices;
  };
  return {
    runs,
    waiting: planned.filter(({ end }) => end === null),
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

export function isInRates(run: RunState): boolean {
  return counts(run.end) || isUnresolvedRun(run);
}

/** The id of the run's task, or an empty string in a study without tasks. */
export function taskOf({ task }: RunState): string {
  return task?.id ?? "";
}

/** The slice's part of a list that has one entry for each run of the sample. */
export function pick<T>(slice: Slice, list: T[]): T[][] {
  return slice.map((places) => places.map((place) => list[place]).filter((entry) => entry !== undefined));
}

export function mean(values: number[]): number | null {
  return values.length === 0 ? null : sum(values) / values.length;
}

// Tests whether the primary difference depends on the level of another factor.
import { byTask, differenceOf, hasBothSides, type Stratum } from "../analysis/difference.ts";
import type { Sample } from "../analysis/sample.ts";
import { buildStrata } from "../analysis/tested.ts";
import type { ComparisonResult } from "../analysis/types.ts";
import { groupBy } from "../base/values.ts";
import { hasValue, isUnresolved, type Outcome } from "../measures/outcome.ts";
import type { Bounds } from "../measures/types.ts";
import { interactionOverRuns, interactionOverTasks } from "../stats/interaction.ts";
import type { Interaction } from "./types.ts";

const MIN_REVERSED_TASKS = 3;

/** `outcomes` are those of the primary measure. Unresolved runs are left out, and an unfinished study is not tested. */
export function testInteractions(primary: ComparisonResult, sample: Sample, outcomes: Outcome[]): Interaction[] {
  const { compare, sides, within, pooled, unit, verdict, groups } = primary;
  if (groups || verdict === "interim") return [];
  const factors = [...within, ...pooled];
  const strata = buildStrata(sample.runs, { compare, levels: [sides[0].level, sides[1].level], within: factors });
  const read = (runs: number[]): Bounds[] =>
    runs
      .map((run) => outcomes[run])
      .filter(hasValue)
      .filter((value) => !isUnresolved(value));
  const tested = factors.flatMap((factor) => {
    const byLevel = groupBy(strata, ({ a, b }) => sample.runs[a[0] ?? b[0] ?? -1]?.arm.levels[factor]);
    const levels = sample.levels.flatMap(({ factor: name, level }) => {
      const own = name === factor ? (byLevel.get(level) ?? []) : [];
      const values = own.map(({ task, a, b }) => ({ task, a: read(a), b: read(b) })).filter(hasBothSides);
      return values.length > 0 ? { level, strata: values } : [];
    });
    if (levels.length < 2) return [];
    const values = levels.map((level) => level.strata);
    const tasks = unit === "task" ? differencesByTask(values) : [];
    return {
      factor,
      p: unit === "task" ? interactionOverTasks(tasks) : testOverRuns(values),
      reverses: isReversed(tasks),
      levels: levels.map(({ level, strata }) => ({ level, difference: differenceIn(strata, unit) })),
    };
  });
  return tested.map((one) => ({ ...one, p: Math.min(1, one.p * tested.length) }));
}

function testOverRuns(levels: Stratum<Bounds>[][]): number {
  const pool = (strata: Stratum<Bounds>[], side: "a" | "b"): number[] =>
    strata.flatMap((stratum) => stratum[side].map(({ least }) => least));
  return interactionOverRuns(levels.map((strata) => ({ a: pool(strata, "a"), b: pool(strata, "b") })));
}

/** Only the tasks that have results at every level are compared. */
function differencesByTask(levels: Stratum<Bounds>[][]): number[][] {
  const differences = levels.flatMap((strata) =>
    byTask(strata).map((own) => ({ task: own[0]?.task, difference: differenceIn(own, "run") })),
  );
  const tasks = [...groupBy(differences, ({ task }) => task).values()].filter(({ length }) => length === levels.length);
  return tasks.map((own) => own.map(({ difference }) => difference));
}

/** With fewer than six tasks the test can never be significant, however plain the reversal is. */
function isReversed(tasks: number[][]): boolean {
  const hasLevel = (sign: number): boolean =>
    (tasks[0] ?? []).some((_, level) => tasks.every((own) => Math.sign(own[level] ?? 0) === sign));
  return tasks.length >= MIN_REVERSED_TASKS && hasLevel(1) && hasLevel(-1);
}

function differenceIn(strata: Stratum<Bounds>[], unit: Sample["unit"]): number {
  return differenceOf(strata, { isRate: false, unit }).observed.difference;
}

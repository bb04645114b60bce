// The locked looks of a study that may stop early: which runs each look takes, and its significance level.
import type { Design, Run } from "./design.ts";

type Analysis = Design["analysis"];

/** The early looks share this part of alpha equally, and the last look has the rest. */
const EARLY_SHARE = 0.2;

/** The level of each look. They add up to alpha, which keeps any valid test valid at any size. */
export function lookLevels({ alpha, looks = [] }: Pick<Analysis, "alpha" | "looks">): number[] {
  const early = looks.length - 1;
  if (early < 1) return [alpha];
  const shares = [...Array.from({ length: early }, () => EARLY_SHARE / early), 1 - EARLY_SHARE];
  return shares.map((share) => Number((alpha * share).toPrecision(12)));
}

/** The level at which a study is tested if it stopped at this look, or with null, if it did not stop early. */
export function levelAt(analysis: Analysis, stoppedAt: number | null): number {
  const index = stoppedAt === null ? -1 : (analysis.looks ?? []).indexOf(stoppedAt);
  return lookLevels(analysis).at(index) ?? analysis.alpha;
}

/** The looks at which a study can stop. The last look is the whole study, so it is not among them. */
export function earlyLooks({ looks = [] }: Analysis): number[] {
  return looks.slice(0, -1);
}

/**
 * Numbers each run by its round or, if the task is the unit, by its task's place in the locked order. A look of N takes
 * the runs whose number is at most N.
 */
export function numberRuns(runs: readonly Run[], unit: Analysis["unit"]): Map<string, number> {
  const tasks = new Map([...new Set(runs.map(({ task }) => task))].map((task, index) => [task, index + 1]));
  return new Map(runs.map(({ id, task, repeat }) => [id, unit === "task" ? (tasks.get(task) ?? 0) : repeat]));
}

/** The ids of the runs that come after a look. */
export function runsAfter({ runs, analysis }: Pick<Design, "runs" | "analysis">, look: number): Set<string> {
  return new Set([...numberRuns(runs, analysis.unit)].flatMap(([id, number]) => (number > look ? id : [])));
}

/** What a look counts. */
export function lookUnit({ unit }: Pick<Analysis, "unit">): "task" | "round" {
  return unit === "task" ? "task" : "round";
}

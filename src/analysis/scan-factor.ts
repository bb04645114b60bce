// Finds the factor of a fork that varies the step.
import { canonical } from "../base/hash.ts";
import { groupBy } from "../base/values.ts";
import type { Arm, Design } from "../format/design.ts";
import { findPrefix } from "../format/start.ts";

export interface ScanFactor {
  name: string;
  /** The levels in ascending order of step. */
  levels: string[];
  /** The arms of each combination of the other factors' levels, in ascending order of step. */
  series: Arm[][];
}

/**
 * Finds the factor whose levels differ only in the step at which the same parent is forked. Returns null if there is
 * none.
 */
export function findScanFactor(design: Design): ScanFactor | null {
  const arms = design.arms.toSorted((a, b) => (a.start?.step ?? 0) - (b.start?.step ?? 0));
  if (!arms.every(({ start }) => start)) return null;
  const distinct = (own: Arm[], of: (arm: Arm) => unknown): number =>
    new Set(own.map((arm) => canonical([of(arm)]))).size;
  const origin = ({ start }: Arm): unknown => {
    // The seal is ignored, because grading a parent between two forks changes its seal but not the run.
    const { fingerprint, run, attempt, steps } = (start && findPrefix(design, start)) ?? {};
    return [fingerprint, run, attempt, steps?.[0]?.reply, start?.say, start?.result].map((part) => part ?? null);
  };
  for (const { name, levels } of design.factors) {
    const counts = [
      distinct(arms, ({ start }) => start?.step),
      distinct(arms, (arm) => [arm.levels[name], arm.start?.step]),
    ];
    if (levels.length < 2 || counts.some((count) => count !== levels.length)) continue;
    const series = [...groupBy(arms, (arm) => canonical({ ...arm.levels, [name]: null })).values()];
    if (series.some((own) => distinct(own, origin) > 1)) continue;
    return { name, levels: series[0]?.map((arm) => arm.levels[name] ?? "") ?? [], series };
  }
  return null;
}

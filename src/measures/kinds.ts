// The list of the kinds of measure that a lock can define. Reports, the viewer and exports get their measures here.
import type { Lock } from "../format/lock.ts";
import type { Grades } from "../results/types.ts";
import { checkMeasures } from "./checks.ts";
import { itemMeasures } from "./items.ts";
import { toolMeasures } from "./tools.ts";
import type { Measure } from "./types.ts";

/** Measures are reported in this order. */
const KINDS = [itemMeasures, checkMeasures, toolMeasures];

export type MeasureKind = ReturnType<(typeof KINDS)[number]>[number]["kind"];

/** `grades` must be the grades under `lock`. The tallies are the same for every lock, and are listed in `TALLIES`. */
export function listMeasures(lock: Lock, grades: Grades): Measure<MeasureKind>[] {
  const measures: Measure<MeasureKind>[] = [];
  for (const build of KINDS) measures.push(...build({ lock, grades, earlier: [...measures] }));
  return measures;
}

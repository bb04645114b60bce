// Finds whether the judges' errors, by the user's own labels, favour one level of the primary comparison.
import type { Sample } from "../../analysis/sample.ts";
import type { Measures } from "../../format/measures.ts";
import type { LabelComparison } from "../../grade/agreement.ts";
import { isPositive } from "../../judging/panel.ts";
import { signFlip } from "../../stats/index.ts";
import { nameSides } from "../sentence.ts";
import type { Comparison } from "../types.ts";
import { type Warning, warnIf } from "./table.ts";

const LEVEL = 0.05;

/** Misses at one level and false hits at the other cancel in the totals, but add up in the difference. */
export function labelBiasWarnings(
  sets: LabelComparison[],
  primary: Comparison | undefined,
  { items, positive }: Measures,
  { runs }: Sample,
): Warning[] {
  if (!primary) return [];
  const { measure, group, groups, compare, sides } = primary;
  const levels = new Map(runs.map(({ id, arm }) => [id, arm.levels[compare]]));
  const levelOf = (run: string, id: string): string | null | undefined => {
    const own = items.find((item) => item.id === id)?.group;
    if (groups) return own;
    return id === measure || (group !== null && own === group) ? levels.get(run) : null;
  };
  return sets.flatMap(({ name, disputes }) => {
    // Each is 1 if the judges' error raises the difference, and -1 if it lowers it.
    const errors = disputes.flatMap(({ run, item, label, panel }) => {
      const side = sides.findIndex(({ level }) => level === levelOf(run, item));
      const error = Number(isPositive(panel, positive)) - Number(isPositive(label, positive));
      return side < 0 || error === 0 ? [] : side === 0 ? error : -error;
    });
    const raising = errors.filter((error) => error > 0).length;
    const favoured = raising > errors.length / 2 ? 0 : 1;
    const k = favoured === 0 ? raising : errors.length - raising;
    const isBiased = errors.length > 0 && signFlip({ differences: errors }).p < LEVEL;
    const [first, second] = favoured === 0 ? nameSides(primary) : nameSides(primary).toReversed();
    return warnIf(isBiased, "labels-shift-difference", name, { k, n: errors.length }, first ?? "", second ?? "");
  });
}

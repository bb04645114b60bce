// Finds the warnings that the judges may be wrong.
import { sum } from "../../base/values.ts";
import type { LabelComparison, LabelCounts } from "../../grade/agreement.ts";
import { wilson } from "../../stats/index.ts";
import { signFlip } from "../../stats/tasks.ts";
import type { Agreement } from "../types.ts";
import { type Warning, warnIf } from "./table.ts";

/** Fewer disagreements than this say nothing about a panel. */
const MIN_DISAGREEMENTS = 3;
/** If a label is rare, a few stray votes give a negative alpha although the median vote is sound. */
const MIN_SPLIT_SHARE = 0.25;
/** A careful person and a good panel may differ on this share of labels. */
const TOLERATED_SHARE = 0.1;
const LEVEL = 0.05;

export function agreementWarnings(agreement: Agreement | null): Warning[] {
  if (agreement === null) return [];
  const { alpha, cells, items } = agreement;
  const pooled = { id: null, alpha, n: cells, unanimous: sum(items.map(({ unanimous }) => unanimous)) };
  const isBelowChance = ({ alpha, n, unanimous }: Omit<typeof pooled, "id">): boolean =>
    alpha !== null && alpha < 0 && n - unanimous >= Math.max(MIN_DISAGREEMENTS, MIN_SPLIT_SHARE * n);
  const found = (items.some(isBelowChance) ? items : [pooled]).filter(isBelowChance);
  return warnIf(found.length > 0, "judges-disagree", found);
}

export function labelWarnings(sets: LabelComparison[]): Warning[] {
  return sets.flatMap(({ name, items }) => {
    const total = (key: keyof LabelCounts): number => sum(items.map((item) => item[key]));
    const [bothYes, judgeOnly, labelOnly, bothNo] = [
      total("bothYes"),
      total("judgeOnly"),
      total("labelOnly"),
      total("bothNo"),
    ];
    const each = items.filter((item) => isContradicted(item, LEVEL / items.length));
    const pooled = [{ id: null, bothYes, judgeOnly, labelOnly, bothNo }].filter((all) => isContradicted(all, LEVEL));
    const found = each.length > 0 ? each : pooled;
    return warnIf(found.length > 0, "labels-contradict", name, found);
  });
}

/** The judges err in one direction by McNemar's exact test, or differ from the labels on clearly too many runs. */
function isContradicted({ bothYes, judgeOnly, labelOnly, bothNo }: LabelCounts, level: number): boolean {
  const k = judgeOnly + labelOnly;
  if (k < MIN_DISAGREEMENTS) return false;
  if (wilson({ k, n: k + bothYes + bothNo, confidence: 1 - level }).low > TOLERATED_SHARE) return true;
  return signFlip({ differences: Array.from({ length: k }, (_, at) => (at < judgeOnly ? 1 : -1)) }).p < level;
}

// Compares the panel's labels with the user's own labels.

import { groupBy } from "../base/values.ts";
import type { Measures } from "../format/measures.ts";
import { Label } from "../format/votes.ts";
import { isPositive } from "../judging/panel.ts";
import type { Grades, LabelSet } from "../results/types.ts";
import { cohenKappa } from "../stats/agreement.ts";

/** The compared cells, by who found them positive. */
export interface LabelCounts {
  bothYes: number;
  judgeOnly: number;
  labelOnly: number;
  bothNo: number;
}

export interface LabelComparison {
  name: string;
  /** Cells in the set. */
  labelled: number;
  /** The cells that the panel has labelled too. The other cells are unresolved or ungraded. */
  compared: number;
  agreed: number;
  /** Cells by the user's label, then by the panel's. */
  confusion: Record<Label, Record<Label, number>>;
  /** Cohen's kappa over the three labels; null when they do not vary. */
  kappa: number | null;
  /** Cohen's kappa for positive against not positive, which is the distinction that rates count. */
  positiveKappa: number | null;
  items: (LabelCounts & { id: string })[];
  disputes: { run: string; item: string; label: Label; panel: Label }[];
}

export function compareLabels(
  grades: Grades,
  { name, labels }: LabelSet,
  positive: Measures["positive"],
): LabelComparison {
  const pairs = labels.flatMap((own) => {
    const cell = grades.runs.get(own.run)?.score.find(({ item }) => item === own.item);
    const panel = Label.safeParse(cell?.label).data;
    return panel ? [{ ...own, panel }] : [];
  });
  const row = (): Record<Label, number> => ({ present: 0, partial: 0, absent: 0 });
  const confusion = { present: row(), partial: row(), absent: row() };
  for (const { label, panel } of pairs) confusion[label][panel]++;
  const kappaOf = (coded: (label: Label) => string | boolean): number | null => {
    return cohenKappa({ a: pairs.map(({ label }) => coded(label)), b: pairs.map(({ panel }) => coded(panel)) }).kappa;
  };
  const disputes = pairs.filter(({ label, panel }) => label !== panel);
  const items = [...groupBy(pairs, ({ item }) => item)].map(([id, own]) => {
    const count = (byPanel: boolean, byUser: boolean): number =>
      own.filter(
        ({ label, panel }) => isPositive(panel, positive) === byPanel && isPositive(label, positive) === byUser,
      ).length;
    return {
      id,
      bothYes: count(true, true),
      judgeOnly: count(true, false),
      labelOnly: count(false, true),
      bothNo: count(false, false),
    };
  });
  return {
    name,
    labelled: labels.length,
    compared: pairs.length,
    agreed: pairs.length - disputes.length,
    confusion,
    kappa: kappaOf((label) => label),
    positiveKappa: kappaOf((label) => isPositive(label, positive)),
    items,
    disputes,
  };
}

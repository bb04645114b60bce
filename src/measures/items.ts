// Conclusions and behaviours, which judges label.
import type { Item } from "../format/measures.ts";
import { measuresOn } from "../format/on-task.ts";
import { isPositive } from "../judging/panel.ts";
import { labelBy } from "../results/grades.ts";
import { YES_OR_NO } from "./outcome.ts";
import { prefixTurn } from "./turn.ts";
import type { Measure, MeasureInputs } from "./types.ts";

export function itemMeasures({ lock, grades }: MeasureInputs): Measure<Item["kind"]>[] {
  const { measures } = lock.resolved;
  return measures.items.map(({ id, kind, text, group, turn }, index) => ({
    id,
    kind,
    text: prefixTurn(text, turn),
    group,
    scale: YES_OR_NO,
    isJudged: true,
    result(run, judge) {
      const cell = grades.runs.get(run.id)?.score[index];
      if (cell === undefined) return { label: "ungraded", value: null };
      const { votes } = cell;
      // If no judge was asked about the cell, its label is the same for all of them.
      const label = judge === undefined || votes.length === 0 ? cell.label : (labelBy(judge, cell) ?? "ungraded");
      const isVerdict = label === "present" || label === "partial" || label === "absent";
      const value = isVerdict ? Number(isPositive(label, measures.positive)) : null;
      return { label: label === "invalid" ? "unresolved" : label, value, votes };
    },
    definition(run) {
      const item = (run ? measuresOn(measures, run) : measures).items[index];
      return item && [item.text, item.lookIn, measures.positive];
    },
  }));
}

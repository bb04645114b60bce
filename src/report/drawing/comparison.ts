import { kindStyle } from "../../measures/styles.ts";
import { formatMean, formatShare } from "../figures.ts";
import { describeHandedIdeas } from "../handed.ts";
import { describeAnswer } from "../layout/answer.ts";
import type { ArmReport, Comparison, GroupReport, Results, Runs } from "../types.ts";
import { type Bar, type Chart, chooseTicks, drawBars, SHARE_TICKS } from "./bars.tsx";
import { drawMargin } from "./margin.tsx";
import { formatDashedRange, formatFraction, getGroupColour } from "./shares.ts";
import type { SvgFigure } from "./sheet.tsx";
import { drawParagraph, stack } from "./text.tsx";

export function comparisonFigure(comparison: Comparison, results: Results & Runs): SvgFigure {
  const { measure, group, groups, sides, compare, margin } = comparison;
  const counts = results.groups.find(({ id }) => id === group);
  const items = counts?.items.length;
  const isRate = sides.some(({ k }) => k !== null);
  const bars = sides.map(({ level, n, k, value, valueIfPositive, unresolved, unbounded }) => {
    const write = (size: number | null): string =>
      size === null || isRate ? formatShare(size) : formatMean(measure, size);
    const range = formatDashedRange(write(value), write(valueIfPositive));
    const own = results.arms.filter(({ levels }) => levels[compare] === level);
    return {
      name: level,
      value,
      reach: valueIfPositive,
      spread: counts && countRunsByValue(counts, own, n),
      numbers: k === null ? [range, String(n - unbounded)] : [formatFraction({ k, n, unresolved }), range],
    };
  });
  const chart: Chart = {
    sections: [
      {
        heading: null,
        colour: group === null ? "blue" : getGroupColour(group, results.measures),
        entries: [{ text: "", bars }],
      },
    ],
    columns: isRate ? ["runs", "share"] : ["mean", "runs"],
    ticks:
      isRate || groups
        ? SHARE_TICKS
        : chooseTicks(items === undefined ? bars.flatMap(({ value, reach }) => [value ?? 0, reach ?? 0]) : [items]),
  };
  const text = results.measures.find(({ id, kind }) => id === measure && kindStyle(kind).text !== "command")?.text;
  const what = groups
    ? "Mean share of each group’s items that a run reached, over all arms."
    : group === null
      ? isRate && text !== undefined
        ? text
        : `${isRate ? "Share of runs with" : "Mean of"} ${measure}.`
      : `Number of “${group}” items that a run reached, out of ${items}.`;
  const signs = bars.some(({ spread }) => spread)
    ? " Bars show means. Each circle shows how many runs had that value."
    : "";
  return {
    name: "comparison",
    title: `Primary comparison of ${groups ? "groups" : compare}: ${sides[0].level} versus ${sides[1].level}`,
    subtitle: what + signs,
    draw(width) {
      const againstMargin = margin && drawMargin(comparison, margin, width);
      const sentences = [
        describeAnswer(comparison, results),
        describeHandedIdeas(comparison, results),
        results.methods.scope,
      ];
      return stack([
        drawBars(chart, width),
        ...(againstMargin ? [14, againstMargin] : []),
        14,
        drawParagraph(sentences.join(" "), width, { size: 14 }),
      ]);
    },
  };
}

/** Counts the runs at each value. Returns undefined unless the test used all runs of these arms. */
function countRunsByValue(group: GroupReport, arms: ArmReport[], tested: number): Bar["spread"] {
  const own = group.arms.filter(({ arm }) => arms.some(({ id }) => id === arm));
  if (own.reduce((sum, { n }) => sum + n, 0) !== tested) return undefined;
  return group.histogram
    .map((_, value) => ({ value, runs: own.reduce((sum, { histogram }) => sum + (histogram[value] ?? 0), 0) }))
    .filter(({ runs }) => runs > 0);
}

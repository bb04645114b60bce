import { kindStyle } from "../../measures/styles.ts";
import { amount, share } from "../figures.ts";
import { answerOf } from "../layout/answer.ts";
import type { ArmReport, Comparison, GroupReport, Results } from "../types.ts";
import { type Bar, type Chart, drawBars, SHARES, ticksOver } from "./bars.tsx";
import { dashed, paintOf, runsOf } from "./shares.ts";
import type { Sheet } from "./sheet.tsx";
import { paragraph, stack } from "./text.tsx";

export function comparisonSheet(comparison: Comparison, results: Results, arms: ArmReport[]): Sheet {
  const { measure, group, sides, compare } = comparison;
  const counts = results.groups.find(({ id }) => id === group);
  const items = counts?.items.length;
  const isRate = sides.some(({ k }) => k !== null);
  const bars = sides.map(({ level, n, k, value, valueIfPositive, unresolved, unbounded }) => {
    const write = (size: number | null): string => (size === null || isRate ? share(size) : amount(measure, size));
    const range = dashed(write(value), write(valueIfPositive));
    const own = arms.filter(({ levels }) => levels[compare] === level);
    return {
      name: level,
      value,
      reach: valueIfPositive,
      spread: counts && spreadOf(counts, own, n),
      numbers: k === null ? [range, String(n - unbounded)] : [runsOf({ k, n, unresolved }), range],
    };
  });
  const chart: Chart = {
    sections: [
      {
        heading: null,
        colour: group === null ? "blue" : paintOf(group, results.measures),
        entries: [{ text: "", bars }],
      },
    ],
    columns: isRate ? ["runs", "share"] : ["mean", "runs"],
    ticks: isRate
      ? SHARES
      : ticksOver(items === undefined ? bars.flatMap(({ value, reach }) => [value ?? 0, reach ?? 0]) : [items]),
  };
  const text = results.measures.find(({ id, kind }) => id === measure && kindStyle(kind).text !== "command")?.text;
  const what =
    group === null
      ? isRate && text !== undefined
        ? text
        : `${isRate ? "Share of runs with" : "Mean of"} ${measure}.`
      : `Number of “${group}” items that a run reached, out of ${items}.`;
  const signs = bars.some(({ spread }) => spread)
    ? " Bars show means. Each circle shows how many runs had that value."
    : "";
  return {
    name: "comparison",
    title: `Primary comparison of ${compare}: ${sides[0].level} versus ${sides[1].level}`,
    subtitle: what + signs,
    draw: (width) =>
      stack([
        drawBars(chart, width),
        14,
        paragraph(`${answerOf(comparison, results)} ${results.methods.scope}`, width, { size: 14 }),
      ]),
  };
}

/** Undefined unless the test took all runs of these arms. */
function spreadOf(group: GroupReport, arms: ArmReport[], tested: number): Bar["spread"] {
  const own = group.arms.filter(({ arm }) => arms.some(({ id }) => id === arm));
  if (own.reduce((sum, { n }) => sum + n, 0) !== tested) return undefined;
  return group.histogram
    .map((_, value) => ({ value, runs: own.reduce((sum, { histogram }) => sum + (histogram[value] ?? 0), 0) }))
    .filter(({ runs }) => runs > 0);
}

// Draws the rate of each measure.

import { groupBy } from "../../base/values.ts";
import { kindStyle } from "../../measures/styles.ts";
import { formatShare } from "../figures.ts";
import type { Mean, MeasureReport, Rate, Results } from "../types.ts";
import { type Bar, type ChartEntry, type ChartSection, drawBars, SHARE_TICKS } from "./bars.tsx";
import type { SvgFigure } from "./sheet.tsx";

/** Groups also have headings, so the colours may repeat. */
const GROUP_COLOURS = ["blue", "amber", "green", "purple"];

export type RateSplit = "pooled" | "arm" | "judge";

const SUBTITLES: Record<RateSplit, string> = {
  pooled: "over all arms",
  arm: "in each arm",
  judge: "according to each judge alone",
};

export function ratesFigure(
  kind: MeasureReport["kind"],
  measures: MeasureReport[],
  asked: RateSplit,
  unit: Results["unit"],
): SvgFigure {
  const { heading, verb } = kindStyle(kind);
  const split = asked === "judge" && measures.every(({ judges }) => judges.length === 0) ? "pooled" : asked;
  const sections = buildGroupSections(measures, (measure) => ({
    text: captionMeasure(measure),
    bars: listBars(measure, split),
  }));
  return {
    name: split === "pooled" ? `${kind}s` : `${kind}s-by-${split}`,
    title: `${heading} that the runs ${verb}`,
    subtitle: `Share of runs ${SUBTITLES[split]}${unit === "task" ? ", averaged over tasks" : ""}, with Wilson’s 95% interval.`,
    draw: (width) => drawBars({ sections, columns: ["runs", "share", "interval"], ticks: SHARE_TICKS }, width),
  };
}

/** One section for each group. The measures must all be of one kind. */
export function buildGroupSections(
  measures: MeasureReport[],
  entryOf: (measure: MeasureReport) => ChartEntry,
): ChartSection[] {
  const groups = groupBy(measures, ({ group }) => group);
  return [...groups].map(([group, own]) => ({
    heading: group ?? (groups.size > 1 ? "in no group" : null),
    colour: own.some(({ kind }) => kindStyle(kind).hasColours) ? getGroupColour(group, measures) : "slate",
    entries: own.map(entryOf),
  }));
}

/** Returns the colour of a group of conclusions, which is the same in every figure. */
export function getGroupColour(group: string | null, measures: MeasureReport[]): string {
  const groups = new Set(measures.filter(({ kind }) => kindStyle(kind).hasColours).map((measure) => measure.group));
  return GROUP_COLOURS[[...groups].indexOf(group) % GROUP_COLOURS.length] ?? "slate";
}

function captionMeasure({ kind, id, text, unresolved, notObservable, ungraded }: MeasureReport): string {
  const apart = Object.entries({ unresolved, "not observable": notObservable, ungraded })
    .filter(([, n]) => n > 0)
    .map(([what, n]) => `${n} ${what}`);
  return (kindStyle(kind).text === "command" ? id : text) + (apart.length > 0 ? ` (${apart.join(", ")})` : "");
}

function listBars(measure: MeasureReport, split: RateSplit): Bar[] {
  if (split === "arm") return measure.arms.map((rate) => buildRateBar(rate.arm, rate));
  if (split === "judge" && measure.judges.length > 0)
    return measure.judges.map((rate) => buildRateBar(rate.judge, rate));
  return [buildRateBar("", measure)];
}

export function buildRateBar(name: string, figures: Rate | Mean): Bar {
  if (figures.k === null || figures.n === 0) return { name, value: null, numbers: ["–"] };
  const { rate, low, ifPositive } = figures;
  const numbers = [
    formatFraction(figures),
    formatDashedRange(formatShare(rate), formatShare(ifPositive.rate)),
    formatInterval(figures),
  ];
  return { name, value: rate, interval: { low, high: ifPositive.high }, reach: ifPositive.rate, numbers };
}

/** Returns `4/8`, or `4–6/8` if two runs are unresolved. */
export function formatFraction({ k, n, unresolved }: Pick<Rate, "k" | "n" | "unresolved">): string {
  return `${formatDashedRange(`${k}`, `${k + unresolved}`)}/${n}`;
}

/** The interval covers every result of the unresolved runs. */
function formatInterval({ low, ifPositive }: Rate): string {
  return `${formatShare(low)}–${formatShare(ifPositive.high)}`;
}

export function formatDashedRange(least: string, most: string): string {
  return least === most ? least : `${least}–${most}`;
}

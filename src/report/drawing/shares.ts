// In how many runs each measure held.

import { groupBy } from "../../base/values.ts";
import { kindStyle } from "../../measures/styles.ts";
import { share } from "../figures.ts";
import type { Mean, MeasureReport, Rate, Results } from "../types.ts";
import { type Bar, drawBars, type Entry, type Section, SHARES } from "./bars.tsx";
import type { Sheet } from "./sheet.tsx";

/** Groups also have headings, so the colours may repeat. */
const PAINTS = ["blue", "amber", "green", "purple"];

export type Split = "pooled" | "arm" | "judge";

const SUBTITLES: Record<Split, string> = {
  pooled: "over all arms",
  arm: "in each arm",
  judge: "according to each judge alone",
};

export function ratesSheet(
  kind: MeasureReport["kind"],
  measures: MeasureReport[],
  asked: Split,
  unit: Results["unit"],
): Sheet {
  const { heading, verb } = kindStyle(kind);
  const split = asked === "judge" && measures.every(({ judges }) => judges.length === 0) ? "pooled" : asked;
  const sections = sectionsOf(measures, (measure) => ({
    text: captionMeasure(measure),
    bars: listBars(measure, split),
  }));
  return {
    name: split === "pooled" ? `${kind}s` : `${kind}s-by-${split}`,
    title: `${heading} that the runs ${verb}`,
    subtitle: `Share of runs ${SUBTITLES[split]}${unit === "task" ? ", averaged over tasks" : ""}, with Wilson’s 95% interval.`,
    draw: (width) => drawBars({ sections, columns: ["runs", "share", "interval"], ticks: SHARES }, width),
  };
}

/** One section for each group. The measures must all be of one kind. */
export function sectionsOf(measures: MeasureReport[], entryOf: (measure: MeasureReport) => Entry): Section[] {
  const groups = groupBy(measures, ({ group }) => group);
  return [...groups].map(([group, own]) => ({
    heading: group ?? (groups.size > 1 ? "in no group" : null),
    colour: own.some(({ kind }) => kindStyle(kind).hasColours) ? paintOf(group, measures) : "slate",
    entries: own.map(entryOf),
  }));
}

/** The colour of a group of conclusions, the same in every figure. */
export function paintOf(group: string | null, measures: MeasureReport[]): string {
  const groups = new Set(measures.filter(({ kind }) => kindStyle(kind).hasColours).map((measure) => measure.group));
  return PAINTS[[...groups].indexOf(group) % PAINTS.length] ?? "slate";
}

function captionMeasure({ kind, id, text, unresolved, notObservable, ungraded }: MeasureReport): string {
  const apart = Object.entries({ unresolved, "not observable": notObservable, ungraded })
    .filter(([, n]) => n > 0)
    .map(([what, n]) => `${n} ${what}`);
  return (kindStyle(kind).text === "command" ? id : text) + (apart.length > 0 ? ` (${apart.join(", ")})` : "");
}

function listBars(measure: MeasureReport, split: Split): Bar[] {
  if (split === "arm") return measure.arms.map((rate) => barOf(rate.arm, rate));
  if (split === "judge" && measure.judges.length > 0) return measure.judges.map((rate) => barOf(rate.judge, rate));
  return [barOf("", measure)];
}

export function barOf(name: string, figures: Rate | Mean): Bar {
  if (figures.k === null || figures.n === 0) return { name, value: null, numbers: ["–"] };
  const { rate, low, ifPositive } = figures;
  const numbers = [runsOf(figures), dashed(share(rate), share(ifPositive.rate)), formatInterval(figures)];
  return { name, value: rate, interval: { low, high: ifPositive.high }, reach: ifPositive.rate, numbers };
}

/** `4/8`, or `4–6/8` with two unresolved. */
export function runsOf({ k, n, unresolved }: Pick<Rate, "k" | "n" | "unresolved">): string {
  return `${dashed(`${k}`, `${k + unresolved}`)}/${n}`;
}

/** The interval covers every result of the unresolved runs. */
function formatInterval({ low, ifPositive }: Rate): string {
  return `${share(low)}–${share(ifPositive.high)}`;
}

export function dashed(least: string, most: string): string {
  return least === most ? least : `${least}–${most}`;
}

// The first screen: the answer with its interval, and what could undermine it.

import { count, excerpt } from "../../base/text.ts";
import { kindStyle } from "../../measures/styles.ts";
import {
  formatKOfN,
  formatMean,
  formatNameList,
  formatNumber,
  formatPEquals,
  formatRange,
  formatShare,
  formatSigned,
  markLineBreaks,
} from "../figures.ts";
import { formatDifference, nameSides, sentenceAfterInterval } from "../sentence.ts";
import type { Comparison, Results, Summary } from "../types.ts";
import { capitalise, type ReportPart, section } from "./parts.ts";
import { scanName } from "./scans.ts";

/** Without a primary comparison, the answer is a table with at most this many rows. */
const MAX_ROWS = 8;

export function answerParts(results: Results): ReportPart[] {
  const primary = results.comparisons.find(({ role }) => role === "primary");
  const isAlone = results.scans.length === 1;
  const scans = results.scans.map((scan) => ({
    text: isAlone ? scan.sentence : `${scanName(scan)}: ${scan.sentence}`,
  }));
  if (!primary && scans.length > 0) return section("Answer", [...scans, ...unscannedParts(results)]);
  if (primary)
    return section("Answer", [
      { text: describeAnswer(primary, results), tone: "lead" },
      { text: sentenceAfterInterval(primary) },
      ...definitionParts(primary, results),
      ...scans,
    ]);
  const measures = results.measures.filter(({ n }) => n > 0);
  const arms = measures[0]?.arms.length ?? 1;
  const shown = measures.slice(0, Math.floor(MAX_ROWS / arms));
  const rows = shown.flatMap(({ id, arms }) => arms.map((one, n) => [n ? "" : id, one.arm, ...summaryCells(one)]));
  const first =
    shown.length > 0 && shown.length < measures.length
      ? ` These are the first ${shown.length} of ${measures.length} measures.`
      : "";
  const explored = arms > 1 ? ", so every comparison is exploratory" : "";
  return section("Answer", [
    { text: `The experiment names no primary comparison${explored}.${first}` },
    { header: ["measure", "arm", "result", "95% interval"], rows },
  ]);
}

function unscannedParts({ measures }: Results): ReportPart[] {
  const names = measures.filter(({ k, n }) => k === null && n > 0).map(({ id }) => `"${id}"`);
  if (names.length === 0) return [];
  return [{ text: `A scan covers only rates. The mean of ${formatNameList(names)} at each step is under Results.` }];
}

/** The answer names its measure only by id, so this adds the measure's text. */
function definitionParts({ measure, group }: Comparison, { measures }: Results): ReportPart[] {
  const own = measures.filter((one) => (group === null ? one.id === measure : one.group === group));
  const texts = own
    .filter(({ kind }) => kindStyle(kind).text !== "restatement")
    .map(({ text }) => `"${excerpt(markLineBreaks(text), 160)}"`);
  if (texts.length === 0) return [];
  const name = group === null ? `The ${own[0]?.kind} "${measure}" is defined as` : `The "${group}" items are`;
  return [{ text: `${name}: ${formatNameList(texts, 4)}`, tone: "aside" }];
}

function summaryCells(one: Summary): string[] {
  if (one.k === null)
    return [`mean ${formatRange(one.mean, one.mean, formatNumber)}`, formatRange(one.low, one.high, formatNumber)];
  return one.n === 0 ? ["-", "-"] : [formatKOfN(one), formatRange(one.low, one.ifPositive.high)];
}

/** States the verdict and the size of the difference in a line or two. */
export function describeAnswer(comparison: Comparison, { groups }: Results): string {
  const { measure, group, sides, verdict, interval, p } = comparison;
  const isRate = sides[0].k !== null;
  const items = groups.find(({ id }) => id === group)?.items.length;
  const what =
    group === null
      ? `the ${isRate ? "rate" : "mean"} of "${measure}"`
      : `the count of "${group}" items (out of ${items})`;
  const [first, second] = nameSides(comparison);
  if (verdict === "interim") return "No answer yet: the study is not finished.";
  if (verdict === "untested") return `No answer: ${what} cannot be compared between ${first} and ${second}.`;
  const write = (value: number): string =>
    formatSigned(value, isRate ? formatShare : (size) => formatMean(measure, size));
  const ends = interval ? `95% interval ${formatRange(interval.low, interval.high, write)}` : "no interval";
  const size = `${formatDifference(comparison)} (${ends}`;
  if (verdict === "inconclusive") {
    const doubted = comparison.dependsOnUnresolved ? "are unresolved" : comparison.dependsOnRetries && "were retried";
    const why = doubted ? ` The verdict depends on runs that ${doubted}.` : "";
    return `Inconclusive. The difference in ${what} between ${first} and ${second} is ${size}).${why}`;
  }
  return `${capitalise(what)} is ${verdict} for ${first} than for ${second}. The difference is ${size}; ${formatPEquals(p)}).`;
}

/** `more` holds cautions that are not among the warnings of `results`. */
export function cautionParts({ warnings, measures }: Results, more: string[], scripted: boolean): ReportPart[] {
  const open = measures.filter(({ unresolved }) => unresolved > 0);
  const unresolved =
    `Some runs are unresolved on ${open.length === 1 ? `"${open[0]?.id}"` : count(open.length, "measure")}: their result could not be decided. ` +
    "Rates are shown as ranges that cover both possible results, and means leave these runs out.";
  const caution = (text: string): ReportPart => ({ text, tone: "warning" });
  const parts = [
    ...warnings.flatMap(({ message, check, output }) => [
      caution(message),
      ...(output ? [{ label: `The check "${check}" printed:`, quote: output }] : []),
    ]),
    ...[...(open.length > 0 ? [unresolved] : []), ...more].map(caution),
  ];
  const none = `${scripted ? "The model was scripted. There are no other" : "There are no"} warnings about the runs, endings, models or judges.`;
  return section("What could undermine it", parts.length > 0 ? parts : [{ text: none }]);
}

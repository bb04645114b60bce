// The first screen: the answer with its interval, and what could undermine it.

import { count, excerpt } from "../../base/text.ts";
import { lookUnit } from "../../format/looks.ts";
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
import { describeMargin } from "../margin-wording.ts";
import { formatDifference, nameInterval, nameSides, sentenceAfterInterval } from "../sentence.ts";
import type { Comparison, Results, Summary } from "../types.ts";
import { capitalise, type ReportPart, section } from "./parts.ts";
import { scanName } from "./scans.ts";

/** Without a primary comparison, the answer is a table with at most this many rows. */
const MAX_ROWS = 8;

export function answerParts(results: Results): ReportPart[] {
  const primary = findPrimary(results);
  if (primary)
    return section("Answer", [
      { text: describeAnswer(primary, results), tone: "lead" },
      ...itemParts(primary, results),
    ]);
  if (results.scans.length > 0) return section("Answer", [...scanSentences(results), ...unscannedParts(results)]);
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

/** The test behind the answer, and what it measures. */
export function explanationParts(results: Results): ReportPart[] {
  const primary = findPrimary(results);
  if (!primary) return [];
  return [{ text: sentenceAfterInterval(primary) }, ...definitionParts(primary, results), ...scanSentences(results)];
}

export function findPrimary({ comparisons }: Results): Comparison | undefined {
  return comparisons.find(({ role }) => role === "primary");
}

function scanSentences({ scans }: Results): ReportPart[] {
  return scans.map((scan) => ({ text: scans.length === 1 ? scan.sentence : `${scanName(scan)}: ${scan.sentence}` }));
}

/** A comparison of groups is about their items, so it leads with each item's rate in all runs. */
function itemParts({ groups }: Comparison, { measures }: Results): ReportPart[] {
  const items = (groups ?? []).flatMap((id) => measures.filter(({ group }) => group === id));
  if (items.length === 0 || items.length > 2 * MAX_ROWS) return [];
  const rows = items.map((item) => [item.id, item.group ?? "", ...summaryCells(item)]);
  return [{ header: ["item", "group", "all runs", "95% interval"], rows }];
}

function unscannedParts({ measures }: Results): ReportPart[] {
  const names = measures.filter(({ k, n }) => k === null && n > 0).map(({ id }) => `"${id}"`);
  if (names.length === 0) return [];
  return [{ text: `A scan covers only rates. The mean of ${formatNameList(names)} at each step is under Results.` }];
}

/** The answer names its measure only by id, so this adds the measure's text. */
function definitionParts({ measure, group, groups }: Comparison, results: Results): ReportPart[] {
  if (groups) return groups.flatMap((id) => defineTarget(null, id, results));
  return defineTarget(measure, group, results);
}

function defineTarget(measure: string | null, group: string | null, { measures }: Results): ReportPart[] {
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
export function describeAnswer(comparison: Comparison, results: Results): string {
  const { stoppedAt, unit } = comparison;
  const stop = stoppedAt === null ? "" : ` The study stopped early, after ${count(stoppedAt, lookUnit({ unit }))}.`;
  return describeVerdict(comparison, results) + stop;
}

function describeVerdict(comparison: Comparison, results: Results): string {
  const { groups, sides, verdict, margin, p } = comparison;
  const what = nameTarget(comparison, results);
  const [first, second] = nameSides(comparison);
  if (verdict === "interim") return "No answer yet: the study is not finished.";
  if (verdict === "untested") return `No answer: ${what} cannot be compared between ${first} and ${second}.`;
  const size = `${formatDifference(comparison)} (${describeInterval(comparison)}`;
  if (margin) return `${describeMargin(comparison, margin, [first, second])} The difference in ${what} is ${size}).`;
  const doubted = comparison.dependsOnUnresolved ? "are unresolved" : comparison.dependsOnRetries && "were retried";
  const why = doubted ? ` The verdict depends on runs that ${doubted}.` : "";
  if (groups) {
    const [a, b] = sides.map((side) => `${formatRange(side.value, side.valueIfPositive)} of the "${side.level}" items`);
    const reached = `On average a run reached ${a} and ${b}.`;
    if (verdict === "inconclusive") return `${reached} The difference of ${size}) is inconclusive.${why}`;
    return `${reached} The first share is ${verdict}: the difference is ${size}; ${formatPEquals(p)}).`;
  }
  if (verdict === "inconclusive")
    return `Inconclusive. The difference in ${what} between ${first} and ${second} is ${size}).${why}`;
  return `${capitalise(what)} is ${verdict} for ${first} than for ${second}. The difference is ${size}; ${formatPEquals(p)}).`;
}

function nameTarget({ measure, group, groups, sides }: Comparison, results: Results): string {
  if (groups) return "the share of items reached";
  if (group === null) return `the ${sides[0].k === null ? "mean" : "rate"} of "${measure}"`;
  return `the count of "${group}" items (out of ${results.groups.find(({ id }) => id === group)?.items.length})`;
}

function describeInterval(comparison: Comparison): string {
  const { measure, sides, interval } = comparison;
  const write = (value: number): string =>
    formatSigned(value, sides[0].k === null ? (size) => formatMean(measure, size) : formatShare);
  return interval ? `${nameInterval(comparison)} ${formatRange(interval.low, interval.high, write)}` : "no interval";
}

/** `more` holds cautions that are not among the warnings of `results`. */
export function cautionParts({ warnings }: Results, more: string[], scripted: boolean): ReportPart[] {
  const caution = (text: string): ReportPart => ({ text, tone: "warning" });
  const parts = [
    ...warnings.flatMap(({ message, check, output }) => [
      caution(message),
      ...(output ? [{ label: `The check "${check}" printed:`, quote: output }] : []),
    ]),
    ...more.map(caution),
  ];
  const none = `${scripted ? "The model was scripted. There are no other" : "There are no"} warnings about the runs, endings, models or judges.`;
  return section("What could undermine it", parts.length > 0 ? parts : [{ text: none }]);
}

import { WEB_NOTE } from "../../base/notices.ts";
import { count, excerpt } from "../../base/text.ts";
import { formatKOfN, formatNameList, formatNumber, formatSigned } from "../../report/figures.ts";
import { MEAN_HEADINGS, meanCells } from "../../report/layout/means.ts";
import type { ComparedMeasure, ComparedRecord, RateDifference, RecordComparison } from "../../share/compare.ts";
import { indented, type Lines, styled, table } from "../text.ts";
import { scriptedLines } from "./ends.ts";

const CAUTION = [
  "Intervals are 95%, approximate and not adjusted for the number of measures. One that includes 0 does not show",
  "that the records agree: it shows how large a difference these runs still leave possible.",
];

const MOST_DIFFERENCES = 30;

export function compareLines({ records, sameLock, differences, tasks, arms, measures }: RecordComparison): Lines {
  const [a, b] = records;
  const endings = arms.map(({ id, ends }) => [id, ...ends.map(endsText)]);
  const means = arms.flatMap(({ id, tallies: [inA, inB] }) => [
    [id, "A", ...meanCells(inA ?? [])],
    ["", "B", ...meanCells(inB ?? [])],
  ]);
  const unlisted = differences.length - MOST_DIFFERENCES;
  const rows = measures.flatMap(measureRows);
  return [
    ...recordLines("A", a, "B"),
    ...recordLines("B", b, "A"),
    "",
    sameLock ? styled("green", "Both records have the same lock.") : styled("yellow", "The locks differ. From A to B:"),
    ...indented(differences.slice(0, MOST_DIFFERENCES)),
    ...indented(unlisted > 0 ? [`${count(unlisted, "more difference")}: see "--json".`] : []),
    ...taskLines(tasks),
    "",
    styled("bold", "Endings"),
    ...indented(table(endings, ["arm", "A", "B"])),
    "",
    styled("bold", "Means per run"),
    ...indented([...table(means, ["arm", "", ...MEAN_HEADINGS]), styled("dim", WEB_NOTE)]),
    ...(rows.length === 0
      ? []
      : [
          "",
          styled("bold", "Measures"),
          ...indented(table(rows, ["measure", "A", "B", "B - A", "interval", ""])),
          "",
          ...CAUTION.map((line) => styled("dim", line)),
        ]),
  ];
}

function recordLines(letter: string, record: ComparedRecord, other: string): Lines {
  const { path, fingerprint, runs, repeatsOther, scripted, deviations, warnings } = record;
  const counted = `${runs.counted} of ${count(runs.planned, "run")} counted${runs.notNeeded > 0 ? " after an early stop" : ""}`;
  return [
    [
      styled("bold", letter),
      ` ${path}: lock ${fingerprint.slice(0, 12)}, ${counted}`,
      repeatsOther ? `, a rerun of ${other}` : "",
    ],
    ...indented([
      ...scriptedLines(scripted),
      ...deviations.map((deviation) => `Deviation: ${excerpt(deviation, 400)}`),
      ...warnings.map(({ message }) => styled("yellow", message)),
    ]),
  ];
}

function taskLines({ shared, only }: RecordComparison["tasks"]): Lines {
  const apart = only.flatMap((ids, side) => (ids.length > 0 ? `Only ${"AB"[side]} has ${formatNameList(ids)}.` : []));
  if (apart.length === 0) return shared.length > 0 ? [`Both have the same ${count(shared.length, "task")}.`] : [];
  const basis = `Differences are taken on the ${count(shared.length, "task")} that both have; A and B count all of theirs.`;
  return [styled("yellow", [...apart, basis].join(" "))];
}

function endsText(ends: RecordComparison["arms"][number]["ends"][number]): string {
  if (ends === null) return "no such arm";
  const counts = Object.entries(ends).map(([end, runs]) => `${runs} ${end}`);
  return counts.join(", ") || "none ended";
}

function measureRows(measure: ComparedMeasure): string[][] {
  const { id, same, arms } = measure;
  const byArm = arms.length > 1 ? arms.map((arm) => [`  ${arm.arm}`, ...rateCells(arm, same)]) : [];
  return [[id, ...rateCells(measure, same)], ...byArm];
}

function rateCells({ rates, difference, interim }: RateDifference, same: boolean): string[] {
  const cells = rates.map((rate) => {
    if (rate === null) return "-";
    const { k, n, unresolved, mean } = rate;
    const ofMean = `mean ${mean === null ? "-" : formatNumber(mean)} of ${n - unresolved}`;
    return (
      (k === null ? ofMean : formatKOfN({ k, n, unresolved })) + (unresolved > 0 ? ` (${unresolved} unresolved)` : "")
    );
  });
  if (difference === null) {
    if (rates.includes(null)) return [...cells, "-", "-", "in only one record"];
    return [...cells, "-", "-", same ? "no graded runs to compare" : "not the same measure"];
  }
  const { value, low, high } = difference;
  const write = (size: number): string => formatSigned(size, rates[0]?.k === null ? formatNumber : undefined);
  if (low === null || high === null) return [...cells, write(value), "-", interim ? "interim" : "no interval"];
  const words = low <= 0 && high >= 0 ? "no clear difference" : `${low > 0 ? "higher" : "lower"} in B`;
  return [...cells, write(value), `${write(low)} to ${write(high)}`, interim ? "interim" : words];
}

// The tables of rates, means, groups and the origins of conclusions.

import { formatThousands } from "../../base/units.ts";
import { groupBy } from "../../base/values.ts";
import { kindStyle } from "../../measures/styles.ts";
import { type ConclusionOrigin, ORIGIN_LABELS, ORIGIN_LEGEND } from "../courses.ts";
import { formatKOfN, formatNameList, formatNumber, formatRange, markLineBreaks } from "../figures.ts";
import type { GroupCount, Mean, MeasureReport, Rate, Results, Splits } from "../types.ts";
import { compactTable, detailSection, dropEmptyTables, type ReportCell, type ReportPart, section } from "./parts.ts";

const RATE_HEADER = ["", "runs", "rate", "95% interval", "notes"];
const MEAN_HEADER = ["runs", "mean", "95% interval", "median", "range", "notes"];

/** Results are shown by arm, because the arms differ by design and a pooled figure describes none of them. */
export function measureParts(results: Results): ReportPart[] {
  const { measures } = results;
  const legend: ReportPart = { text: describeIntervals(results), tone: "aside" };
  const byArm = summaryTables(measures, "arm", ({ arms }) => arms.map((one) => [one.arm, one]));
  return dropEmptyTables([...(hasArms(results) ? byArm : pooledParts(results)), legend]);
}

/** Explains why there are no rates, or returns null if there are some. */
export function explainMissingRates({ measures }: Results): string | null {
  if (measures.length === 0) return "The experiment has no conclusions, behaviours or checks.";
  return measures.every(({ n, notObservable }) => n + notObservable === 0) ? "No run has been graded yet." : null;
}

export function splitParts(results: Results): ReportPart[] {
  const { measures } = results;
  return [
    ...detailSection("Measures by level", summaryTables(measures, "level", crossedLevels)),
    ...detailSection("Measures, all arms together", hasArms(results) ? pooledParts(results) : []),
    ...detailSection(
      "Measures by each judge alone",
      summaryTables(measures, "judge", ({ judges }) => judges.map((one) => [one.judge, one])),
    ),
  ];
}

function hasArms({ measures }: Results): boolean {
  return measures.some(({ arms }) => arms.length > 1);
}

function pooledParts({ measures }: Results): ReportPart[] {
  return [...groupBy(measures, ({ kind }) => kind)].flatMap(([kind, own]) => {
    return section(
      kindStyle(kind).heading,
      summaryTables(own, "group", (one) => [[one.group ?? "", one]]),
      3,
    );
  });
}

/** With only one factor, the levels are the same as the arms and are not listed again. */
function crossedLevels<T>({ levels }: { levels: Splits<T>["levels"] }): [string, T][] {
  const isCrossed = levels.some(({ factor }) => factor !== levels[0]?.factor);
  return isCrossed ? levels.map((one) => [`${one.factor}: ${one.level}`, one]) : [];
}

/** Returns one table of rates and one table of means. */
function summaryTables(
  measures: MeasureReport[],
  name: string,
  figuresOf: (measure: MeasureReport) => [string, Rate | Mean][],
): ReportPart[] {
  const tableOf = (header: string[], own: MeasureReport[]): ReportPart =>
    compactTable(
      ["measure", name, ...header],
      own.flatMap((measure) =>
        figuresOf(measure).map(([label, one], index) => {
          return [index === 0 ? measure.id : "", label, ...(one.k === null ? meanCells(one) : rateCells(one))];
        }),
      ),
    );
  const [rates, means] = [measures.filter(({ k }) => k !== null), measures.filter(({ k }) => k === null)];
  return [tableOf(RATE_HEADER, rates), tableOf(MEAN_HEADER, means)];
}

function describeIntervals({ measures, origins, unit }: Results): string {
  const any = (holds: (measure: MeasureReport) => boolean, text: string): string => (measures.some(holds) ? text : "");
  const names = [
    any(({ k }) => k !== null, "Wilson's method for rates"),
    any(({ k }) => k === null, "Student's t for means"),
  ].filter(Boolean);
  return [
    `The 95% confidence intervals use ${names.join(" and ")}.`,
    unit === "task" ? "Each task counts as one observation, and all tasks have equal weight." : "",
    unit === "run" ? any(({ tasks }) => tasks.length > 0, "The intervals apply only to these tasks.") : "",
    origins.length > 0
      ? "In every arm, a conclusion counts if the agent still holds it at the end, and a behaviour counts if it occurs in any turn."
      : "",
    any(
      ({ k, unresolved }) => k !== null && unresolved > 0,
      "A range goes from counting all unresolved runs (▒) as negative to counting them all as positive. Its interval covers both cases.",
    ),
    any(
      (one) => one.k === null && one.unresolved > 0 && !one.bounds,
      "An unresolved number could have any value, so a mean that leaves it out may be wrong by any amount.",
    ),
    any(
      (one) => one.notObservable + one.ungraded > 0,
      "Rates leave out runs that are ungraded, and runs in which the measure could not be observed.",
    ),
  ].join(" ");
}

function rateCells(figures: Rate): ReportCell[] {
  const { n, rate, low, ifPositive } = figures;
  return [
    { bar: rate, most: ifPositive.rate },
    formatKOfN(figures),
    formatRange(rate, ifPositive.rate),
    n === 0 ? "-" : formatRange(Math.min(low, ifPositive.low), Math.max(figures.high, ifPositive.high)),
    formatNotes(figures),
  ];
}

function meanCells(figures: Mean): ReportCell[] {
  const { n, unresolved, mean, low, high, median, min, max, bounds } = figures;
  const write = (least: number | null, most = least): string => formatRange(least, most, formatNumber);
  const runs = unresolved > 0 ? `${formatThousands(n - unresolved)} of ${formatThousands(n)}` : formatThousands(n);
  const notes =
    formatNotes(figures) + (bounds ? `; the mean of all runs could be ${write(bounds.least, bounds.most)}` : "");
  return [runs, write(mean), write(low, high), write(median), write(min, max), notes];
}

function formatNotes({ unresolved, notObservable, ungraded }: Rate | Mean): string {
  const notes = Object.entries({ unresolved, "not observable": notObservable, ungraded }).filter(([, n]) => n > 0);
  return notes.map(([what, n]) => `${formatThousands(n)} ${what}`).join("; ");
}

export function groupParts({ groups }: Results): ReportPart[] {
  const rows = groups
    .filter(({ n }) => n > 0)
    .flatMap((group) => {
      const arms = group.arms.length > 1 ? group.arms.map((one): [string, GroupCount] => [one.arm, one]) : [];
      const parts: [string, GroupCount][] = [...arms, ...crossedLevels<GroupCount>(group), ["all arms", group]];
      return parts.map(([label, one], index) => [index ? "" : group.id, label, ...groupCells(one, group.items.length)]);
    });
  const header = [
    "group",
    "arm",
    "",
    "mean items per run",
    "95% interval",
    "runs with any item",
    "95% interval",
    "notes",
  ];
  return detailSection("Groups", [compactTable(header, rows)]);
}

function groupCells({ mean, meanIfPositive, low, high, any }: GroupCount, items: number): ReportCell[] {
  const [, runs = "", , interval = "", notes = ""] = rateCells(any);
  return [
    { bar: mean === null ? null : mean / items, most: meanIfPositive === null ? null : meanIfPositive / items },
    mean === null ? "-" : `${formatRange(mean, meanIfPositive)} of ${items}`,
    formatRange(low, high),
    runs,
    interval,
    notes,
  ];
}

export function originParts({ origins, measures }: Results): ReportPart[] {
  if (origins.length === 0 || measures.every(({ n }) => n === 0)) return [];
  const courses = (Object.entries(ORIGIN_LABELS) as [ConclusionOrigin, string][]).filter(
    ([course]) => course !== "unknown" || origins.some(({ unknown }) => unknown > 0),
  );
  const rows = origins.map((origin, index) => [
    origin.item === origins[index - 1]?.item ? "" : origin.item,
    origin.arm,
    ...courses.map(([course]) => (origin[course] > 0 ? formatThousands(origin[course]) : "·")),
  ]);
  return [
    { header: ["conclusion", "arm", ...courses.map(([, heading]) => heading)], rows },
    { text: ORIGIN_LEGEND, tone: "aside" },
  ];
}

/** Says which measures a model drafted. It is empty if the lock names none. */
export function describeDrafting({ measures }: Results): string {
  const byModel = [...groupBy(measures, ({ draftedBy }) => draftedBy)];
  return byModel
    .flatMap(([model, own]) =>
      model === null
        ? []
        : `${model} drafted the text of ${formatNameList(
            own.map(({ id }) => `"${id}"`),
            4,
          )}`,
    )
    .join("; ");
}

export function wordingParts({ measures }: Results): ReportPart[] {
  const rows = measures.map(({ id, group, text, draftedBy }) => [
    id,
    group ?? "",
    markLineBreaks(text),
    draftedBy ?? "",
  ]);
  return detailSection("What was measured", [compactTable(["measure", "group", "definition", "drafted by"], rows)]);
}

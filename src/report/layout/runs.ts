// The sections about the runs: their endings, tallies and failures.

import { WEB_NOTE } from "../../base/notices.ts";
import { count, excerpt } from "../../base/text.ts";
import { formatThousands } from "../../base/units.ts";
import { formatNameList } from "../figures.ts";
import type { ArmReport, Report, Results, Runs } from "../types.ts";
import { spendingParts } from "./arms.ts";
import { COUNT_COLUMNS, meanCells } from "./means.ts";
import { detailSection, type ReportCell, type ReportPart, section } from "./parts.ts";

/** The maximum number of Kaplan-Meier steps shown for an arm. The JSON has all of them. */
const MAX_CURVE_STEPS = 8;
/** If more runs than this are left out, their table becomes a detail section. */
const MAX_LEFT_OUT_ROWS = 10;

const ENDINGS_LEGEND =
  "The last two columns show the turn by which half of the runs had ended, and the share of runs still going after " +
  "each turn. They are Kaplan-Meier estimates, in which a run that hit a limit or crashed does not count as ended.";

const MEANS_LEGEND =
  'A step is one model call. "Idle" counts the turns with no tool call and no change to the workspace, and "files" ' +
  "counts the files that the subject made or changed. These means cover each run's last attempt. Tokens include " +
  "partners, and the other columns cover only the subject.";

export function describeRunCounts({ runs, arms, tasks }: Runs): string {
  const open = runs.unresolved > 0 ? ` and ${formatThousands(runs.unresolved)} unresolved` : "";
  const on = tasks.length > 0 ? `, on ${count(tasks.length, "task")}` : "";
  const saved = runs.notNeeded > 0 ? `; ${formatThousands(runs.notNeeded)} not needed after an early stop` : "";
  return `${formatThousands(runs.counted)} of ${formatThousands(runs.planned)} counted${open}, in ${count(arms.length, "arm")}${on}${saved}`;
}

/** Returns the days, in UTC, on which the runs were made. */
export function describeDates({ dates }: Runs): string | null {
  return dates && `${[...new Set([dates.first, dates.last].map((time) => time.split("T")[0]))].join(" to ")} (UTC)`;
}

export function endingParts({ arms }: Runs): ReportPart[] {
  const [header, rows] = [["arm", "ending rule", "runs", "ended by", "median end", "still going"], arms.map(endingRow)];
  if (arms.some(({ curve }) => curve.some(({ turn }) => turn > 1)))
    return [
      { header, rows },
      { text: ENDINGS_LEGEND, tone: "aside" },
    ];
  // If no run had a second turn, there is no curve to describe.
  return [{ header: header.slice(0, -2), rows: rows.map((row) => row.slice(0, -2)) }];
}

function endingRow({ id, rule, planned, ends, curve, medianEndTurn }: ArmReport): string[] {
  const counted = Object.entries(ends);
  const waiting = planned - counted.reduce((sum, [, n]) => sum + n, 0);
  if (waiting > 0) counted.push(["not ended", waiting]);
  const steps = curve
    .filter((step, index) => step.ended > 0 || index === curve.length - 1)
    .map(({ turn, survival }, index) => `${Math.round(survival * 100)}% after ${index === 0 ? "turn " : ""}${turn}`);
  const shown =
    steps.length > MAX_CURVE_STEPS ? [...steps.slice(0, MAX_CURVE_STEPS - 1), "…", ...steps.slice(-1)] : steps;
  const median = medianEndTurn === null ? "not reached" : `turn ${medianEndTurn}`;
  const endings = counted.map(([end, n]) => `${end} (${formatThousands(n)})`).join(", ");
  return [id, rule, formatThousands(planned), endings, curve.length > 0 ? median : "-", shown.join(", ")];
}

export function tallyParts(results: Results & Runs): ReportPart[] {
  const { arms, runs } = results;
  const rows = arms.map(({ id, tallies }) => [id, ...meanCells(tallies, COUNT_COLUMNS)]);
  const note: ReportPart = {
    text: `These means leave out ${count(runs.unresolved, "unresolved run")}.`,
    tone: "aside",
  };
  const web: ReportPart = { text: `${MEANS_LEGEND} ${WEB_NOTE}`, tone: "aside" };
  const parts = [
    { header: ["arm", ...COUNT_COLUMNS.map(([, heading]) => heading)], rows },
    ...(runs.unresolved > 0 ? [note] : []),
    web,
    ...spendingParts(results),
  ];
  return detailSection("Mean turns, tokens and cost per run", runs.counted > 0 ? parts : []);
}

export function leftOutParts({ leftOut }: Runs): ReportPart[] {
  const rows: ReportCell[][] = leftOut
    .filter(({ end }) => end !== null)
    .map(({ run, end, reason, unresolved }) => [
      { run, text: run },
      end ?? "",
      excerpt(reason, 400),
      unresolved ? "as unresolved" : "no",
    ]);
  const waiting = new Map<string, string[]>();
  for (const { run, reason } of leftOut.filter(({ end }) => end === null)) {
    if (!waiting.has(reason)) waiting.set(reason, []);
    waiting.get(reason)?.push(run);
  }
  for (const [reason, runs] of waiting) rows.push([formatNameList(runs, 24), "not ended", reason, "no"]);
  if (rows.length === 0) return detailSection("Runs left out", [{ text: "No run was left out." }]);
  const parts = [{ header: ["run", "end", "reason", "in rates"], rows }];
  return (rows.length > MAX_LEFT_OUT_ROWS ? detailSection : section)("Runs left out", parts);
}

export function failureParts({ failedAttempts }: Report): ReportPart[] {
  const rows = failedAttempts.map(({ run, attempt, end, reason }) => {
    return [{ run, attempt, text: run }, `${attempt}`, end, excerpt(reason, 400)];
  });
  return detailSection("Failed attempts", [{ header: ["run", "attempt", "end", "reason"], rows }]);
}

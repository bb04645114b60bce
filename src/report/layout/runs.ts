// The sections about the runs: their endings, tallies and failures.

import { WEB_NOTE } from "../../base/notices.ts";
import { count, excerpt } from "../../base/text.ts";
import { formatThousands } from "../../base/units.ts";
import { formatNameList } from "../figures.ts";
import type { ArmReport, Report, Runs } from "../types.ts";
import { MEAN_HEADINGS, meanCells } from "./means.ts";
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
  "counts the files that the subject made or changed.";

export function describeRunCounts({ runs, arms, tasks }: Runs): string {
  const open = runs.unresolved > 0 ? ` and ${formatThousands(runs.unresolved)} unresolved` : "";
  const on = tasks.length > 0 ? `, on ${count(tasks.length, "task")}` : "";
  return `${formatThousands(runs.counted)} of ${formatThousands(runs.planned)} counted${open}, in ${count(arms.length, "arm")}${on}`;
}

export function endingParts({ arms }: Runs): ReportPart[] {
  return [
    { header: ["arm", "ending rule", "runs", "ended by", "median end", "still going"], rows: arms.map(endingRow) },
    {
      text: ENDINGS_LEGEND,
      tone: "aside",
    },
  ];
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

export function tallyParts({ arms, runs }: Runs): ReportPart[] {
  const rows = arms.map(({ id, tallies }) => [id, ...meanCells(tallies)]);
  const note: ReportPart = {
    text: `These means leave out ${count(runs.unresolved, "unresolved run")}.`,
    tone: "aside",
  };
  const web: ReportPart = { text: `${MEANS_LEGEND} ${WEB_NOTE}`, tone: "aside" };
  const parts = [{ header: ["arm", ...MEAN_HEADINGS], rows }, ...(runs.unresolved > 0 ? [note] : []), web];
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

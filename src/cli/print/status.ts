import { PInspectError } from "../../base/errors.ts";
import { WEB_NOTE } from "../../base/notices.ts";
import { suggestion } from "../../base/suggestions.ts";
import { count, excerpt } from "../../base/text.ts";
import { formatCost, formatDollars, formatDuration, formatThousands } from "../../base/units.ts";
import { isNormalEnd } from "../../format/ends.ts";
import type { End } from "../../format/events.ts";
import type { Tally } from "../../format/tally.ts";
import { answeredText, changeNotices, flawNotices, flawTexts } from "../../record/reply-notes.ts";
import { type ArmStatus, type RunStatus, type Status, totalCost } from "../../record/status.ts";
import { indented, type Lines, styled, type Text, table } from "../text.ts";
import { endText, scriptedLines } from "./ends.ts";

/** If a study with tasks has more runs than this, only the unusual runs are listed, up to this many. */
const MOST_RUNS = 60;

export function statusLines(status: Status, { task, all }: { task?: string; all?: boolean } = {}): Lines {
  const { runs } = status;
  if (task !== undefined) return [...summaryLines(status), "", ...runLines(runsOn(task, runs))];
  if (all || runs.length <= MOST_RUNS || runs[0]?.task === null)
    return [...summaryLines(status), "", ...runLines(runs)];
  const isOrdinary = ({ end }: RunStatus): boolean => end === null || isNormalEnd(end);
  const noted = [
    ...runs.filter((run) => !isOrdinary(run)),
    ...runs.filter((run) => isOrdinary(run) && formatNotes(run) !== ""),
  ];
  const shown = noted.slice(0, MOST_RUNS);
  const found = `${shown.length < noted.length ? `${shown.length} of the` : "The"} ${count(noted.length, "run")}`;
  return [
    ...summaryLines(status),
    "",
    ...(noted.length === 0
      ? ["No run failed, hit a limit or has a note."]
      : [`${found} that failed, hit a limit or got a note:`, ...runLines(shown)]),
    styled("dim", '"--task ID" lists the runs of one task, and "--all" every run.'),
  ];
}

function runsOn(task: string, runs: RunStatus[]): RunStatus[] {
  const own = runs.filter((run) => run.task === task);
  if (own.length > 0) return own;
  const tasks = tasksIn(runs);
  const remedy = tasks.length === 0 ? "This study has no tasks." : suggestion(task, tasks);
  throw new PInspectError("input", `There is no task "${task}". ${remedy}`);
}

function tasksIn(runs: RunStatus[]): string[] {
  return [...new Set(runs.flatMap(({ task }) => task ?? []))];
}

function runLines(runs: RunStatus[]): Lines {
  const header = [
    "run",
    ...(runs[0]?.task ? ["task"] : []),
    "end",
    "turns",
    "steps",
    "tool calls",
    "idle",
    "refusals",
    "files",
    "web",
    "tokens",
    "time",
    "cost",
  ];
  return table(runs.map(runRow), [...header, "notes"]);
}

/** Without a line for each run. */
export function summaryLines(status: Status): Lines {
  const { name, fingerprint, seal, scripted, deviations, budget, arms, runs } = status;
  const ended = runs.filter(({ end }) => end !== null).length;
  const tasks = tasksIn(runs).length;
  const byArm = new Map(arms.map(({ id }) => [id, [] as Tally[]]));
  for (const { arm, tallies } of runs) byArm.get(arm)?.push(...tallies.slice(0, 1));
  return [
    [
      styled("bold", name),
      `: ${ended} of ${count(runs.length, "run")} ended${tasks > 0 ? `, on ${count(tasks, "task")}` : ""}`,
    ],
    ...scriptedLines(scripted),
    ...indented(
      table([
        ["fingerprint", fingerprint],
        ["seal", seal ?? styled("yellow", 'none: being written, or cut off ("pinspect run" resumes it)')],
        ["cost", formatCost(status) + (budget === null ? "" : ` of a budget of ${formatDollars(budget)}`)],
        ...status.answeredBy.map((one) => ["answered by", answeredText(one)]),
        ...addedRows(status.runs),
        ...deviations.map((deviation) => ["deviation", deviation]),
      ]),
    ),
    "",
    ...table(
      arms.map((arm) => [arm.id, String(arm.runs), formatEnds(arm), formatNetwork(arm, byArm.get(arm.id) ?? [])]),
      ["arm", "runs", "endings", "network"],
    ),
    ...(runs.some(({ tallies }) => tallies.length > 0) ? [styled("dim", WEB_NOTE)] : []),
    ...[...flawNotices(arms), ...changeNotices(status.answeredBy)].map((notice) => styled("yellow", notice)),
  ];
}

function addedRows(runs: RunStatus[]): string[][] {
  const added = runs.filter(({ addedBy }) => addedBy).length;
  return added > 0 ? [["added", `${count(added, "run")}, by amendment`]] : [];
}

function formatEnds({ ends, runs }: ArmStatus): Text {
  const counted = Object.entries(ends) as [End | null, number][];
  const missing = runs - counted.reduce((sum, [, n]) => sum + n, 0);
  if (missing > 0) counted.push([null, missing]);
  return counted.map(([end, n], index) => [index > 0 ? ", " : "", `${n} `, endText(end)]);
}

function formatNetwork({ network }: ArmStatus, tallies: Tally[]): string {
  const tried = tallies.filter((tally) => tally.network.attempts > 0).length;
  const used = tallies.filter((tally) => tally.network.received > 0 || tally.network.vendor > 0).length;
  if (tallies.length === 0) return network;
  if (tried === 0) return `${network}, no web use counted`;
  return `${network}, web tried in ${count(tried, "run")}, got through in ${used}`;
}

/** Sums a figure over these tallies. */
function summing(tallies: Tally[]): (of: (tally: Tally) => number) => number {
  return (of) => tallies.reduce((sum, tally) => sum + of(tally), 0);
}

function formatNotes({ end, detail, history, tallies }: RunStatus): string {
  const all = summing(tallies);
  const notes = [
    history.length > 1 || (end === null && history.length > 0)
      ? `attempts: ${history.map((one) => one ?? "open").join(", ")}`
      : "",
    ...(
      [
        [all((tally) => tally.forbidden), "forbidden request"],
        [all((tally) => tally.unaccounted), "unaccounted block"],
        [all((tally) => tally.contextChanges), "context change"],
        [all((tally) => tally.unmetered), "unmetered call"],
      ] as const
    ).map(([n, noun]) => (n > 0 ? count(n, noun) : "")),
    ...flawTexts(tallies),
    all((tally) => tally.waited) >= 1 ? `waited ${formatDuration(all((tally) => tally.waited))}` : "",
    excerpt(detail, 120),
  ];
  return notes.filter(Boolean).join("; ");
}

function runRow(run: RunStatus): Text[] {
  const { id, task, end, tallies } = run;
  const [subject] = tallies;
  const all = summing(tallies);
  const figures = subject
    ? [
        ...[subject.turns, subject.steps, subject.toolCalls, subject.idleTurns, subject.refusals].map(formatThousands),
        subject.filesMade === null ? "-" : formatThousands(subject.filesMade),
        formatThousands(subject.network.attempts) +
          (subject.network.refused > 0 ? ` (${subject.network.refused} refused)` : ""),
        formatThousands(all(({ tokens }) => tokens.input + tokens.output)),
        formatDuration(all(({ seconds }) => seconds)),
        formatCost({ cost: totalCost(tallies), knownCost: all(({ knownCost }) => knownCost), scripted: false }),
      ]
    : Array.from({ length: 10 }, () => "");
  return [id, ...(task === null ? [] : [excerpt(task, 40)]), endText(end), ...figures, formatNotes(run)];
}

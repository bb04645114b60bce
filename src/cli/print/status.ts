import { WEB_NOTE } from "../../base/notices.ts";
import { count, excerpt } from "../../base/text.ts";
import { formatCost, formatDollars, formatDuration, formatThousands } from "../../base/units.ts";
import { isNormalEnd } from "../../format/ends.ts";
import type { End } from "../../format/events.ts";
import type { Tally } from "../../format/tally.ts";
import { onTask } from "../../record/listing.ts";
import { answeredText, changeNotices, flawNotices, flawTexts } from "../../record/reply-notes.ts";
import { type ArmStatus, type Status as RecordStatus, type RunStatus, totalCost } from "../../record/status.ts";
import type { PrimaryColumn } from "../../report/primary-columns.ts";
import type { Status } from "../../report/status.ts";
import { indented, type Lines, styled, type Text, table } from "../text.ts";
import { endText, scriptedLines } from "./ends.ts";
import { projectionLines } from "./price.ts";
import { armCell, primaryHeading, runCellReader } from "./primary.ts";

/** If a study with tasks has more runs than this, only the unusual runs are listed, up to this many. */
const MOST_RUNS = 60;

export function statusLines(status: Status, { task, all }: { task?: string; all?: boolean } = {}): Lines {
  const { primary, projection } = status;
  const head = [...summaryLines(status, primary), "", ...(projection ? [...projectionLines(status), ""] : [])];
  if (task !== undefined) {
    const own = onTask(status.runs, task, (run) => run.task);
    return [...head, ...runLines(own, primary)];
  }
  const runs = status.runs.filter(({ end }) => all || end !== "not-needed");
  if (all || runs.length <= MOST_RUNS || runs[0]?.task === null) return [...head, ...runLines(runs, primary)];
  const isOrdinary = ({ end }: RunStatus): boolean => end === null || isNormalEnd(end);
  const noted = [
    ...runs.filter((run) => !isOrdinary(run)),
    ...runs.filter((run) => isOrdinary(run) && formatNotes(run) !== ""),
  ];
  const shown = noted.slice(0, MOST_RUNS);
  const found = `${shown.length < noted.length ? `${shown.length} of the` : "The"} ${count(noted.length, "run")}`;
  return [
    ...head,
    ...(noted.length === 0
      ? ["No run had a fault, hit a limit or has a note."]
      : [`${found} that had a fault, hit a limit or got a note:`, ...runLines(shown, primary)]),
    styled(
      "dim",
      '"--task ID" lists the runs of one task, "--all" every run, and "--failed" those that failed a check.',
    ),
  ];
}

function tasksIn(runs: RunStatus[]): string[] {
  return [...new Set(runs.flatMap(({ task }) => task ?? []))];
}

function runLines(runs: RunStatus[], primary: PrimaryColumn[]): Lines {
  const header = [
    "run",
    ...(runs[0]?.task ? ["task"] : []),
    "end",
    ...primary.map(primaryHeading),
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
  const readers = primary.map(runCellReader);
  const toRow = (run: RunStatus): Text[] =>
    runRow(
      run,
      readers.map((read) => read(run.id)),
    );
  return table(runs.map(toRow), [...header, "notes"]);
}

/** Without a line for each run. */
export function summaryLines(status: RecordStatus, primary: PrimaryColumn[] = []): Lines {
  const { name, fingerprint, seal, scripted, deviations, budget, arms, runs } = status;
  const notNeeded = runs.filter(({ end }) => end === "not-needed").length;
  const ended = runs.filter(({ end }) => end !== null).length - notNeeded;
  const tasks = tasksIn(runs).length;
  const byArm = new Map(arms.map(({ id }) => [id, [] as Tally[]]));
  for (const { arm, tallies } of runs) byArm.get(arm)?.push(...tallies.slice(0, 1));
  return [
    [
      styled("bold", name),
      `: ${ended} of ${count(runs.length, "run")} ended${tasks > 0 ? `, on ${count(tasks, "task")}` : ""}`,
    ],
    ...(notNeeded > 0
      ? [`The study stopped early at a locked look, so ${count(notNeeded, "run was", "runs were")} not needed.`]
      : []),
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
      arms.map((arm) => [
        arm.id,
        String(arm.runs),
        ...primary.map((column) => armCell(column, arm.id)),
        formatEnds(arm),
        formatNetwork(arm, byArm.get(arm.id) ?? []),
      ]),
      ["arm", "runs", ...primary.map(primaryHeading), "endings", "network"],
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

function runRow(run: RunStatus, results: Text[]): Text[] {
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
  return [id, ...(task === null ? [] : [excerpt(task, 40)]), endText(end), ...results, ...figures, formatNotes(run)];
}

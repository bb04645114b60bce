// Tidy tables: one row for each observation, and the same leading columns in all.
import { type CsvCell, writeCsv } from "../../base/csv.ts";
import { countsInRates } from "../../format/ends.ts";
import { TALLIES } from "../../measures/tallies.ts";
import type { Measure } from "../../measures/types.ts";
import { serverText } from "../../record/reply-notes.ts";
import type { RunState } from "../../record/runs.ts";
import { type ExportFile, type ExportSource, listScores } from "./study.ts";
import { listExchanges } from "./threads.ts";

interface CsvTable {
  columns: string[];
  rows(study: ExportSource, run: RunState): CsvCell[][];
}

const REPLY_COLUMNS = ["cut_replies", "text_calls", "malformed_calls", "answered_by"];

function replyCells({ attempts }: RunState): CsvCell[] {
  const subject = attempts.at(-1)?.tallies[0];
  if (!subject) return REPLY_COLUMNS.map(() => null);
  return [subject.cutReplies, subject.textCalls, subject.malformedCalls, subject.answeredBy.map(serverText).join("; ")];
}

const RUNS: CsvTable = {
  columns: ["attempts", "detail", ...TALLIES.map(({ id }) => id.replaceAll("-", "_")), ...REPLY_COLUMNS],
  rows: (_study, run) => [
    [
      run.attempts.length,
      run.attempts.at(-1)?.stop?.detail ?? "",
      ...TALLIES.map((tally) => tallyCell(tally, run)),
      ...replyCells(run),
    ],
  ],
};

const MEASURES: CsvTable = {
  columns: ["amendment", "measure", "kind", "group", "label", "value"],
  rows: (study, run) => [
    ...TALLIES.map((tally) => [
      null,
      tally.id,
      tally.kind,
      null,
      null,
      countsInRates(run.end) ? tallyCell(tally, run) : null,
    ]),
    ...listScores(study, run).map(({ afterTheFact, fingerprint, measure, kind, group, label, value }) => {
      return [afterTheFact ? fingerprint : null, measure, kind, group, label, value];
    }),
  ],
};

const VOTES: CsvTable = {
  columns: ["amendment", "measure", "view", "judge", "voting", "label", "quote", "reason"],
  rows: ({ gradings }, run) =>
    gradings.flatMap(({ grades, afterTheFact }) =>
      (grades.runs.get(run.id)?.cells ?? []).flatMap(({ item, view, votes }) =>
        votes.map((vote) => {
          const amendment = afterTheFact ? grades.fingerprint : null;
          return [amendment, item, view, vote.judge, vote.counts, vote.label, vote.quote, vote.reason];
        }),
      ),
    ),
};

const MESSAGES: CsvTable = {
  columns: [
    "attempt",
    "participant",
    "thread",
    "turn",
    "step",
    "role",
    "kind",
    "source",
    "tool",
    "text",
    "conversation",
    "replayed",
    "after_end",
  ],
  rows: ({ record }, { arm, attempts }) =>
    attempts.flatMap(({ number, log }) =>
      listExchanges(record.design, arm, record.readLog(log)).flatMap(
        ({ step, given, reasoning, text, update, calls }) => {
          const blocks: CsvCell[][] = given.map(({ origin, text }) => {
            return [origin.role, origin.kind, sourceCell(origin.sources), null, text];
          });
          if (reasoning) blocks.push(["assistant", "reasoning", "model", null, reasoning]);
          if (text) blocks.push(["assistant", "text", "model", null, text]);
          if (update) blocks.push(["assistant", "update", "model", null, update]);
          for (const call of calls) {
            blocks.push(["assistant", "call", "model", call.name, JSON.stringify(call.arguments)]);
            if (call.result !== null) blocks.push(["tool", "result", sourceCell(call.sources), call.name, call.result]);
          }
          return blocks.map((block) => [
            number,
            step.participant,
            step.thread,
            step.turn,
            step.step,
            ...block,
            step.conversation,
            step.replayed,
            step.afterEnd ?? null,
          ]);
        },
      ),
    ),
};

function sourceCell(sources: string[]): string {
  return [...new Set(sources)].join(" ");
}

export function csvFiles(study: ExportSource): ExportFile[] {
  const tables = { runs: RUNS, measures: MEASURES, votes: VOTES, messages: MESSAGES };
  return Object.entries(tables).map(([name, table]) => [`${name}.csv`, writeTable(study, table)]);
}

export function measuresCsv(study: ExportSource): Iterable<string> {
  return writeTable(study, MEASURES);
}

function* writeTable(study: ExportSource, { columns, rows }: CsvTable): Iterable<string> {
  const { design, runs, fingerprint } = study.record;
  const factors = design.factors.map(({ name }) => name);
  const named = ["run", "arm", ...factors.map((name) => `level_${name}`), ...(design.tasks.length > 0 ? ["task"] : [])];
  const isGrown = runs.some(({ addedBy }) => addedBy);
  const leading = [...named, "repeat", ...(isGrown ? ["added_by"] : []), "end", "counted"];
  yield writeCsv([[...leading, ...columns, "fingerprint", "notice"]], { bom: true });
  for (const run of runs) {
    const { id, arm, task, repeat, end } = run;
    const levels = factors.map((name) => arm.levels[name] ?? null);
    const lead = [
      id,
      arm.id,
      ...levels,
      ...(task ? [task.id] : []),
      repeat,
      ...(isGrown ? [run.addedBy] : []),
      end,
      countsInRates(end),
    ];
    yield writeCsv(rows(study, run).map((row) => [...lead, ...row, fingerprint, study.notice]));
  }
}

/** Rounds away the floating-point error in sums of seconds and dollars. */
function tallyCell(tally: Measure, run: RunState): number | null {
  const value = run.end === null ? null : tally.result(run).value;
  return value === null ? null : Number(value.toPrecision(12));
}

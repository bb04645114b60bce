// The data about a record and its runs that all export formats share.

import { isInRates } from "../../analysis/sample.ts";
import { SCRIPTED_NOTICE } from "../../base/notices.ts";
import { countsInRates } from "../../format/ends.ts";
import { listMeasures, type MeasureKind } from "../../measures/kinds.ts";
import { readResult } from "../../measures/outcome.ts";
import type { Measure } from "../../measures/types.ts";
import { deviationsIn } from "../../record/ledger.ts";
import type { StoredRecord } from "../../record/record.ts";
import type { RunState } from "../../record/runs.ts";
import { isUnresolvedRun } from "../../record/standing.ts";
import { gradesOf } from "../../results/grades.ts";
import type { Grades, Vote } from "../../results/types.ts";

/** The grades under one of the record's locks. */
interface Grading {
  grades: Grades;
  measures: Measure<MeasureKind>[];
  /** The runs that the lock plans. */
  runIds: Set<string>;
  afterTheFact: boolean;
}

export interface ExportSource {
  record: StoredRecord;
  /** The grading under the original lock comes first. */
  gradings: Grading[];
  notice: string | null;
}

/** A file of an export: its path within the export, and its content in pieces. */
export type ExportFile = [name: string, pieces: Iterable<Uint8Array | string>];

/** One run's result on one measure. */
export interface Score {
  /** The measure's id; under an amendment, followed by `@` and the start of its fingerprint. */
  name: string;
  measure: string;
  kind: MeasureKind;
  group: string | null;
  label: string;
  /** A number, or 1 or 0 for a rate. It is null if the value is not known. */
  value: number | null;
  /** The known answer for this run, if the measure has one. */
  expected: string | string[] | null;
  fingerprint: string;
  afterTheFact: boolean;
  votes: Vote[];
}

export function prepareExport(record: StoredRecord): ExportSource {
  const gradings = record.locks.map(({ fingerprint, lock }, index) => {
    const grades = gradesOf(record, fingerprint);
    const runIds = new Set(lock.resolved.runs.map(({ id }) => id));
    return { grades, measures: listMeasures(lock, grades), runIds, afterTheFact: index > 0 };
  });
  return { record, gradings, notice: record.scripted ? SCRIPTED_NOTICE : null };
}

export function scoreName(measure: string, fingerprint: string, afterTheFact: boolean): string {
  return afterTheFact ? `${measure}@${fingerprint.slice(0, 12)}` : measure;
}

/** Returns no scores for a run that is not in the rates. */
export function listScores({ gradings }: ExportSource, run: RunState): Score[] {
  return gradings.flatMap(({ grades: { fingerprint }, measures, runIds, afterTheFact }) => {
    if (!runIds.has(run.id) || !isInRates(run)) return [];
    return measures.map((measure): Score => {
      const { id, kind, group } = measure;
      const { label, value, votes = [] } = readResult(measure, run);
      const [name, expected] = [scoreName(id, fingerprint, afterTheFact), measure.expected?.(run) ?? null];
      return { name, measure: id, fingerprint, afterTheFact, kind, group, label, value, expected, votes };
    });
  });
}

export function recordMetadata({ record, notice }: ExportSource): Record<string, unknown> {
  const { design, fingerprint, ledger, scripted, locks } = record;
  return {
    ...(notice === null ? {} : { notice }),
    experiment: design.name,
    fingerprint,
    seal: ledger.seal,
    scripted,
    deviations: deviationsIn(ledger),
    amendments: locks.slice(1).map(({ fingerprint, lock }) => ({ fingerprint, reason: lock.amends?.reason })),
  };
}

export function runMetadata(run: RunState): Record<string, unknown> {
  const { id, arm, task, repeat, end, attempts } = run;
  const history = attempts.map(({ stop }) => stop?.end ?? null);
  const detail = attempts.at(-1)?.stop?.detail ?? "";
  return {
    run: id,
    arm: arm.id,
    levels: arm.levels,
    task: task?.id ?? null,
    repeat,
    ...(run.addedBy && { addedBy: run.addedBy }),
    end,
    detail,
    counted: countsInRates(end),
    unresolved: isUnresolvedRun(run),
    history,
  };
}

/** Writes JSON that Python can read and write again. Python rejects lone surrogates, so they become U+FFFD. */
export function toPortableJson(value: unknown, indent?: number): string {
  const escapes = /\\\\|\\ud[89a-f][0-9a-f]{2}/g;
  return JSON.stringify(value, null, indent).replace(escapes, (found) => (found === "\\\\" ? found : "\ufffd"));
}

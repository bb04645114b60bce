import { PInspectError } from "../base/errors.ts";
import { isHash } from "../base/hash.ts";
import type { Halt } from "../base/pool.ts";
import { countsInRates } from "../format/ends.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { storeAllAnswers } from "../judging/answers/store.ts";
import { findRubric, rubricsOf } from "../judging/rubric.ts";
import { addToRecord } from "../record/append.ts";
import { openRecord, type StoredRecord } from "../record/record.ts";
import { totalCost } from "../record/status.ts";
import type { RecordWriter } from "../record/writer.ts";
import { gradeJobs } from "./jobs.ts";
import type { Failure } from "./runner.ts";
import { GRADING_JOBS, type Graded, type SetupOptions, scriptFor, withRunner } from "./setup.ts";
import { type LockSummary, summariseGrading } from "./summary.ts";

export interface GradeOptions extends SetupOptions {
  /** How many judges and checks run at once. Default: 4. */
  jobs?: number;
  /** Grade only under the lock of this fingerprint, as when an amendment replaces a judge that is gone. */
  lock?: string;
}

export interface GradeResult {
  format: number;
  fingerprint: string;
  seal: string | null;
  scripted: boolean;
  /** Every run that counts is graded under each of `locks`. */
  complete: boolean;
  /** Why the command stopped before it had tried everything. */
  stopped: Halt | null;
  /** `counted` runs are graded; those `pending` have not ended; the rest ended without a result. */
  runs: { planned: number; counted: number; pending: number };
  /** Judges' replies that this command got. */
  calls: number;
  /** US dollars for all grading in the record; null if a price is unknown. */
  cost: number | null;
  /** The original lock, then each amendment; or only the one that was asked for. */
  locks: LockSummary[];
  failures: Failure[];
}

/** Runs the checks and the judges on every run that is not yet graded. Appends to the record, and seals it. */
export async function grade(path: string, options: GradeOptions = {}): Promise<GradeResult> {
  const { jobs = GRADING_JOBS } = options;
  if (!Number.isInteger(jobs) || jobs < 1)
    throw new PInspectError("input", "jobs must be a whole number of at least 1.");
  const done = await addToRecord(path, (record, writer) => gradeMissing(record, writer, { ...options, jobs }));
  return gradeResult(openRecord(path), done, options.lock);
}

export function gradeResult(record: StoredRecord, done: Graded, onlyLock?: string): GradeResult {
  const { runs, ledger } = record;
  const locks = record.locks
    .filter(({ fingerprint }) => onlyLock === undefined || isHash(onlyLock, fingerprint))
    .map((lock) => summariseGrading(record, lock));
  const judging = [...ledger.logs.values()].filter(({ work }) => work.kind === "judge");
  return {
    format: RESULT_FORMAT,
    fingerprint: record.fingerprint,
    seal: ledger.seal,
    scripted: record.scripted,
    complete: locks.every(({ complete }) => complete),
    runs: {
      planned: runs.length,
      counted: runs.filter(({ end }) => countsInRates(end)).length,
      pending: runs.filter(({ end }) => end === null).length,
    },
    cost: totalCost(judging.flatMap(({ close }) => close?.tallies ?? [])),
    locks,
    ...done,
  };
}

async function gradeMissing(
  record: StoredRecord,
  writer: RecordWriter,
  options: GradeOptions & { jobs: number },
): Promise<Graded> {
  scriptFor(record, options.script);
  storeAllAnswers(record, writer);
  const rubrics = rubricsOf(record);
  const todo = gradeJobs(record, rubrics, options.lock === undefined ? rubrics : [findRubric(rubrics, options.lock)]);
  if (todo.length === 0) return { stopped: null, calls: 0, failures: [] };

  const judges = todo.flatMap((job) => (job.kind === "judge" ? job.assignments.map(({ judge }) => judge.model) : []));
  const arms = todo.filter(({ kind }) => kind === "check").map(({ run }) => run.arm);
  const needs = { record, writer, rubrics, judges, arms, spentOnRuns: () => 0 };
  return withRunner(needs, options, (runner) => runner.run(todo, options.jobs));
}

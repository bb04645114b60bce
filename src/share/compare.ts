import { canonical } from "../base/hash.ts";
import { sourceDifferences } from "../experiment/differences.ts";
import { findProof, withoutProofs } from "../format/check.ts";
import { type Design, participantsOf } from "../format/design.ts";
import type { End } from "../format/events.ts";
import type { Measures } from "../format/measures.ts";
import { checksOn, measuresOn } from "../format/on-task.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { gradesOf } from "../grade/grades.ts";
import { entriesOf } from "../record/ledger.ts";
import { openRecord, type StoredRecord, underLock } from "../record/record.ts";
import type { RunState } from "../record/runs.ts";
import { differenceOf, hasBothSides, valuesIn } from "../report/difference.ts";
import { type Outcome, panelScores, type Scores } from "../report/outcomes.ts";
import { reportOf } from "../report/report.ts";
import { pick, type Sample, sampleOf, taskOf } from "../report/sample.ts";
import type { MeasureReport, Report, Summary, TallyReport } from "../report/types.ts";

/** For the first record and the second. */
type Both<T> = [T, T];

export interface ComparedRecord {
  path: string;
  name: string;
  fingerprint: string;
  seal: string | null;
  scripted: boolean;
  /** It names a seal of the other as the record that it repeats. */
  repeatsOther: boolean;
  runs: Report["runs"];
  deviations: string[];
  /** Its report's warnings, and `amended`. */
  warnings: { code: string; message: string }[];
}

export interface RateDifference {
  /** Null for a record without that measure or arm. `k` is null for a mean. */
  rates: Both<Pick<Summary, "k" | "n" | "unresolved" | "mean"> | null>;
  /**
   * The second rate or mean less the first, on the tasks that both have. Its 95% interval is that of the report's
   * comparisons, and spans the unresolved runs; it is null for means that do not vary or lack a value. The whole is null
   * unless both have runs of one measure.
   */
  difference: { value: number; low: number | null; high: number | null } | null;
  /** A record has runs here that have yet to end or to be graded. */
  interim: boolean;
}

/** A record as it is compared. */
interface Read {
  report: Report;
  sample: Sample;
  scores: Scores;
}

/** Its own figures pool all arms. */
export interface ComparedMeasure extends RateDifference {
  id: string;
  /** False if one record lacks it, or words it differently. */
  same: boolean;
  arms: (RateDifference & { arm: string })[];
}

export interface RecordComparison {
  format: number;
  records: Both<ComparedRecord>;
  sameLock: boolean;
  /** How the second lock differs from the first, one line for each setting. */
  differences: string[];
  /** The ids of the tasks that both have, on which differences are taken, and of those that only one has. */
  tasks: { shared: string[]; only: Both<string[]> };
  /** How many runs ended each way, and the measures that need no judge; null for a record without that arm. */
  arms: { id: string; ends: Both<Partial<Record<End, number>> | null>; tallies: Both<TallyReport[] | null> }[];
  /** Under each record's original lock. */
  measures: ComparedMeasure[];
}

/** Two records side by side, such as a study and its rerun. It describes, and tests nothing. */
export async function compare(first: string, second: string): Promise<RecordComparison> {
  const [a, b] = [openRecord(first), openRecord(second)];
  const reads: Both<Read> = [readOf(a), readOf(b)];
  const reports: Both<Report> = [reads[0].report, reads[1].report];
  const arms = paired(
    reports,
    (report) => report.arms,
    ({ id }) => id,
  );
  const measures = paired(
    reports,
    (report) => report.measures,
    ({ id }) => id,
  );
  const alike = measuresToMatch(underLock(a), underLock(b));
  return {
    format: RESULT_FORMAT,
    records: [summaryOf(a, reports[0], b), summaryOf(b, reports[1], a)],
    sameLock: a.fingerprint === b.fingerprint,
    differences: lockDifferences(underLock(a), underLock(b)),
    tasks: tasksIn(reports),
    arms: arms.map(([id, [one, other]]) => ({
      id,
      ends: [one?.ends ?? null, other?.ends ?? null],
      tallies: [one?.tallies ?? null, other?.tallies ?? null],
    })),
    measures: measures.map(([id, both]) =>
      measureOf(
        reads,
        id,
        both,
        !both.includes(null) && alike.every(([one, other]) => definitionOf(one, id) === definitionOf(other, id)),
      ),
    ),
  };
}

function readOf(record: StoredRecord): Read {
  const { design, runs } = underLock(record);
  const [grades, sample] = [gradesOf(record), sampleOf(design, runs)];
  return { report: reportOf(record, [grades]), sample, scores: panelScores(sample.runs, record.locks[0].lock, grades) };
}

/** Joins two lists by key, in the order in which the keys first come. */
function paired<Owner, T>(
  owners: Both<Owner>,
  list: (owner: Owner) => T[],
  key: (one: T) => string,
): [string, Both<T | null>][] {
  const byKey = (owner: Owner): Map<string, T> => new Map(list(owner).map((one) => [key(one), one]));
  const [first, second] = [byKey(owners[0]), byKey(owners[1])];
  const keys = new Set([...first.keys(), ...second.keys()]);
  return [...keys].map((id) => [id, [first.get(id) ?? null, second.get(id) ?? null]]);
}

function summaryOf({ store, ledger }: StoredRecord, report: Report, other: StoredRecord): ComparedRecord {
  const { name, fingerprint, seal, scripted, runs, deviations, warnings } = report;
  const repeatsOther = other.ledger.links.some(({ hash }) => hash === ledger.header?.rerunOf);
  const amended = { code: "amended", message: "It has amendments; its original runs and measures are compared." };
  const all = entriesOf(ledger, "amend").length > 0 ? [...warnings, amended] : warnings;
  return { path: store.path, name, fingerprint, seal, scripted, repeatsOther, runs, deviations, warnings: all };
}

/** What the files say differently; if nothing, what `lock` spelled out differently. */
function lockDifferences(a: StoredRecord, b: StoredRecord): string[] {
  const written = sourceDifferences(a.locks[0].lock.source, b.locks[0].lock.source);
  if (written.length > 0 || a.fingerprint === b.fingerprint) return written;
  const casts = ({ arms }: Design) => arms.flatMap(participantsOf);
  const [ours, theirs] = [casts(a.design), casts(b.design)];
  const lines = ours.flatMap((one, index) => {
    const other = new Map(Object.entries(theirs[index] ?? {}));
    const keys = Object.entries(one).filter(([key, value]) => canonical(value) !== canonical(other.get(key)));
    return keys.map(([key]) => `the same file, but the ${key} of ${one.name} was locked differently`);
  });
  return lines.length > 0 ? [...new Set(lines)] : ["the same file, but it was locked with other defaults"];
}

function tasksIn([a, b]: Both<Report>): RecordComparison["tasks"] {
  const [inA, inB] = [new Set(a.tasks), new Set(b.tasks)];
  return {
    shared: a.tasks.filter((task) => inB.has(task)),
    only: [a.tasks.filter((task) => !inB.has(task)), b.tasks.filter((task) => !inA.has(task))],
  };
}

/** The measures as locked, and as they are on each arm and task that both have: with its answer and hidden files. */
function measuresToMatch(a: StoredRecord, b: StoredRecord): Both<Measures>[] {
  const on = ({ design: { measures } }: StoredRecord, run: RunState): Measures => {
    // Of a proof, only the tests that it requires are part of what is measured.
    const checks = checksOn(measures, run).map((check) => ({ ...check, tests: findProof(check, run)?.tests ?? [] }));
    return { ...measuresOn(measures, run), checks };
  };
  const pairs = (key: (run: RunState) => string): Both<Measures>[] =>
    paired([a, b], ({ runs }) => runs, key).flatMap(([, [one, other]]): Both<Measures>[] =>
      one && other ? [[on(a, one), on(b, other)]] : [],
    );
  const cells = pairs((run) => `${run.arm.id} ${taskOf(run)}`);
  // Records with no arm in common are still compared as wholes.
  return [[a.design.measures, b.design.measures], ...(cells.length > 0 ? cells : pairs(taskOf))];
}

/** All that decides what counts as positive, but for who judges. */
function definitionOf(measures: Measures, id: string): string {
  const item = measures.items.find((one) => one.id === id);
  const check = measures.checks.find((one) => one.id === id);
  if (item) return canonical([item.text, item.lookIn, measures.positive]);
  return canonical(check ? { ...withoutProofs(check), needs: null } : id);
}

function measureOf(reads: Both<Read>, id: string, both: Both<MeasureReport | null>, same: boolean): ComparedMeasure {
  const arms = paired(
    both,
    (measure) => measure?.arms ?? [],
    ({ arm }) => arm,
  );
  const figuresOf = ([a, b]: Both<Summary | null>, arm?: string): RateDifference => {
    const brief = (one: Summary | null) => one && { k: one.k, n: one.n, unresolved: one.unresolved, mean: one.mean };
    const isAwaited = ({ sample }: Read): boolean => sample.waiting.some((run) => (arm ?? run.arm.id) === run.arm.id);
    return {
      rates: [brief(a), brief(b)],
      difference: same && a && b ? changeIn(reads, id, arm) : null,
      interim: reads.some(isAwaited) || [a, b].some((one) => (one?.ungraded ?? 0) > 0),
    };
  };
  return { id, same, ...figuresOf(both), arms: arms.map(([arm, rates]) => ({ arm, ...figuresOf(rates, arm) })) };
}

/** Of one arm, or of all. */
function changeIn(reads: Both<Read>, id: string, arm: string | undefined): RateDifference["difference"] {
  const byTask = ({ sample, scores }: Read): Map<string, Outcome[]> => {
    const slice = arm === undefined ? sample.all : (sample.arms.get(arm) ?? []);
    return new Map(pick(slice, scores.measures.get(id) ?? []).map((own, index) => [sample.tasks[index] ?? "", own]));
  };
  const [first, second] = [byTask(reads[0]), byTask(reads[1])];
  const outcomes = [...second].map(([task, own]) => ({ task, a: own, b: first.get(task) ?? [] }));
  const strata = valuesIn(outcomes).filter(hasBothSides);
  if (strata.length === 0) return null;
  const isRate = reads.every(({ scores }) => !scores.means.has(id));
  const { observed, interval } = differenceOf(strata, { isRate, unit: reads[0].sample.unit });
  const isBounded = !outcomes.some(({ a, b }) => a.includes("unknown") || b.includes("unknown"));
  return { value: observed.difference, ...(interval && isBounded ? interval : { low: null, high: null }) };
}

import { type MeasureColumn, readColumn } from "../analysis/columns.ts";
import { differenceOf, hasBothSides, valuesIn } from "../analysis/difference.ts";
import { buildSample, type Sample, selectSlice, taskIdOf } from "../analysis/sample.ts";
import { canonical } from "../base/hash.ts";
import { sourceDifferences } from "../experiment/differences.ts";
import { type Design, participantsOf } from "../format/design.ts";
import type { End } from "../format/events.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { listMeasures } from "../measures/kinds.ts";
import type { Outcome } from "../measures/outcome.ts";
import { entriesOf } from "../record/ledger.ts";
import { type StoredRecord, underLock } from "../record/record.ts";
import type { RunState } from "../record/runs.ts";
import { buildReport } from "../report/report.ts";
import type { MeasureReport, Report, Summary, TallyReport } from "../report/types.ts";
import { gradesOf } from "../results/grades.ts";
import { openIntactRecord } from "../verify/intact.ts";

/** One value for the first record and one for the second. */
type Both<T> = [T, T];

export interface ComparedRecord {
  path: string;
  name: string;
  fingerprint: string;
  seal: string | null;
  scripted: boolean;
  /** This record is a rerun of the other record. */
  repeatsOther: boolean;
  runs: Report["runs"];
  deviations: string[];
  /** The warnings of the record's report, and `amended` if it has amendments. */
  warnings: { code: string; message: string }[];
}

export interface RateDifference {
  /** Null for a record without that measure or arm. `k` is null for a mean. */
  rates: Both<Pick<Summary, "k" | "n" | "unresolved" | "mean"> | null>;
  /**
   * The second rate or mean minus the first, on the tasks that both records have. It is null unless both have results
   * for the same measure. The 95% interval is computed as in the report, and covers the unresolved runs. Its ends are
   * null for means that do not vary or that lack a value.
   */
  difference: { value: number; low: number | null; high: number | null } | null;
  /** One of the records has runs here that have not ended or have not been graded. */
  interim: boolean;
}

/** The data of one record that a comparison needs. */
interface OpenedRecord {
  report: Report;
  sample: Sample;
  /** By measure id. */
  columns: Map<string, MeasureColumn>;
}

/** The top-level fields pool all arms. */
export interface ComparedMeasure extends RateDifference {
  id: string;
  /** False if one record lacks the measure or defines it differently. */
  same: boolean;
  arms: (RateDifference & { arm: string })[];
}

export interface RecordComparison {
  format: number;
  records: Both<ComparedRecord>;
  sameLock: boolean;
  /** How the second lock differs from the first, one line for each setting. */
  differences: string[];
  /** Task ids. Differences are computed on the `shared` tasks, and `only` has the tasks that just one record has. */
  tasks: { shared: string[]; only: Both<string[]> };
  /** How many runs ended each way, and the measures that need no judge; null for a record without that arm. */
  arms: { id: string; ends: Both<Partial<Record<End, number>> | null>; tallies: Both<TallyReport[] | null> }[];
  /** The measures of each record's original lock. */
  measures: ComparedMeasure[];
}

/** Describes two records side by side, such as a study and its rerun. It makes no statistical test. */
export async function compare(first: string, second: string): Promise<RecordComparison> {
  const [a, b] = [openIntactRecord(first), openIntactRecord(second)];
  const records: Both<OpenedRecord> = [prepareRecord(a), prepareRecord(b)];
  const reports: Both<Report> = [records[0].report, records[1].report];
  const arms = joinByKey(
    reports,
    (report) => report.arms,
    ({ id }) => id,
  );
  const measures = joinByKey(
    reports,
    (report) => report.measures,
    ({ id }) => id,
  );
  const runPairs = pairRuns(underLock(a), underLock(b));
  return {
    format: RESULT_FORMAT,
    records: [describeRecord(a, reports[0], b), describeRecord(b, reports[1], a)],
    sameLock: a.fingerprint === b.fingerprint,
    differences: lockDifferences(underLock(a), underLock(b)),
    tasks: matchTasks([listNeededTasks(a), listNeededTasks(b)]),
    arms: arms.map(([id, [one, other]]) => ({
      id,
      ends: [one?.ends ?? null, other?.ends ?? null],
      tallies: [one?.tallies ?? null, other?.tallies ?? null],
    })),
    measures: measures.map(([id, both]) => compareMeasure(records, id, both, isSameMeasure(records, id, runPairs))),
  };
}

function prepareRecord(record: StoredRecord): OpenedRecord {
  const { design, runs } = underLock(record);
  const [grades, sample] = [gradesOf(record), buildSample(design, runs)];
  const measures = listMeasures(record.locks[0].lock, grades);
  const columns = new Map(measures.map((measure) => [measure.id, readColumn(measure, sample.runs)]));
  return { report: buildReport(record, [grades]), sample, columns };
}

/** Joins two lists by key, in the order in which the keys first come. */
function joinByKey<Owner, T>(
  owners: Both<Owner>,
  list: (owner: Owner) => T[],
  key: (one: T) => string,
): [string, Both<T | null>][] {
  const byKey = (owner: Owner): Map<string, T> => new Map(list(owner).map((one) => [key(one), one]));
  const [first, second] = [byKey(owners[0]), byKey(owners[1])];
  const keys = new Set([...first.keys(), ...second.keys()]);
  return [...keys].map((id) => [id, [first.get(id) ?? null, second.get(id) ?? null]]);
}

function describeRecord({ store, ledger }: StoredRecord, report: Report, other: StoredRecord): ComparedRecord {
  const { name, fingerprint, seal, scripted, runs, deviations, warnings } = report;
  const repeatsOther = other.ledger.links.some(({ hash }) => hash === ledger.header?.rerunOf);
  const amended = {
    code: "amended",
    message: "This record has amendments, but only its original runs and measures are compared.",
  };
  const all = entriesOf(ledger, "amend").length > 0 ? [...warnings, amended] : warnings;
  return { path: store.path, name, fingerprint, seal, scripted, repeatsOther, runs, deviations, warnings: all };
}

/** The differences between the experiment files or, if there are none, between the settings that `lock` resolved. */
function lockDifferences(a: StoredRecord, b: StoredRecord): string[] {
  const written = sourceDifferences(a.locks[0].lock.source, b.locks[0].lock.source);
  if (written.length > 0 || a.fingerprint === b.fingerprint) return written;
  const casts = ({ arms }: Design) => arms.flatMap(participantsOf);
  const [ours, theirs] = [casts(a.design), casts(b.design)];
  const lines = ours.flatMap((one, index) => {
    const other = new Map(Object.entries(theirs[index] ?? {}));
    const keys = Object.entries(one).filter(([key, value]) => canonical(value) !== canonical(other.get(key)));
    return keys.map(
      ([key]) => `the experiment files are the same, but "${key}" was locked differently for ${one.name}`,
    );
  });
  return lines.length > 0
    ? [...new Set(lines)]
    : ["the experiment files are the same, but they were locked with different defaults"];
}

/** A record does not have a task that an early stop made unnecessary. */
function listNeededTasks(record: StoredRecord): string[] {
  const { design, runs } = underLock(record);
  const needed = new Set(runs.filter(({ end }) => end !== "not-needed").map(taskIdOf));
  return design.tasks.map(({ id }) => id).filter((id) => needed.has(id));
}

function matchTasks([a, b]: Both<string[]>): RecordComparison["tasks"] {
  const [inA, inB] = [new Set(a), new Set(b)];
  return {
    shared: a.filter((task) => inB.has(task)),
    only: [a.filter((task) => !inB.has(task)), b.filter((task) => !inA.has(task))],
  };
}

/** One run of each record for every combination of arm and task that both records have. */
function pairRuns(a: StoredRecord, b: StoredRecord): Both<RunState>[] {
  const pairBy = (key: (run: RunState) => string): Both<RunState>[] =>
    joinByKey([a, b], ({ runs }) => runs, key).flatMap(([, [one, other]]): Both<RunState>[] =>
      one && other ? [[one, other]] : [],
    );
  const pairs = pairBy((run) => `${run.arm.id} ${taskIdOf(run)}`);
  // Records that have no arm in common are still compared as wholes.
  return pairs.length > 0 ? pairs : pairBy(taskIdOf);
}

/** The definitions must match as locked, and also with the answers and hidden files of each pair of runs. */
function isSameMeasure(records: Both<OpenedRecord>, id: string, runPairs: Both<RunState>[]): boolean {
  const [a, b] = records.map(({ columns }) => columns.get(id)?.measure);
  if (!a || !b) return false;
  return [[], ...runPairs].every(([one, other]) => canonical(a.definition(one)) === canonical(b.definition(other)));
}

function compareMeasure(
  records: Both<OpenedRecord>,
  id: string,
  both: Both<MeasureReport | null>,
  same: boolean,
): ComparedMeasure {
  const arms = joinByKey(
    both,
    (measure) => measure?.arms ?? [],
    ({ arm }) => arm,
  );
  const figuresOf = ([a, b]: Both<Summary | null>, arm?: string): RateDifference => {
    const brief = (one: Summary | null) => one && { k: one.k, n: one.n, unresolved: one.unresolved, mean: one.mean };
    const isAwaited = ({ sample }: OpenedRecord): boolean =>
      sample.waiting.some((run) => (arm ?? run.arm.id) === run.arm.id);
    return {
      rates: [brief(a), brief(b)],
      difference: same && a && b ? measureChange(records, id, arm) : null,
      interim: records.some(isAwaited) || [a, b].some((one) => (one?.ungraded ?? 0) > 0),
    };
  };
  return { id, same, ...figuresOf(both), arms: arms.map(([arm, rates]) => ({ arm, ...figuresOf(rates, arm) })) };
}

/** The change in one arm, or in all arms if `arm` is undefined. */
function measureChange(records: Both<OpenedRecord>, id: string, arm: string | undefined): RateDifference["difference"] {
  const byTask = ({ sample, columns }: OpenedRecord): Map<string, Outcome[]> => {
    const slice = arm === undefined ? sample.all : (sample.arms.get(arm) ?? []);
    return new Map(
      selectSlice(slice, columns.get(id)?.outcomes ?? []).map((own, index) => [sample.tasks[index] ?? "", own]),
    );
  };
  const [first, second] = [byTask(records[0]), byTask(records[1])];
  const outcomes = [...second].map(([task, own]) => ({ task, a: own, b: first.get(task) ?? [] }));
  const strata = valuesIn(outcomes).filter(hasBothSides);
  if (strata.length === 0) return null;
  const isRate = records.every(({ columns }) => columns.get(id)?.measure.scale.statistic === "rate");
  const { observed, interval } = differenceOf(strata, { isRate, unit: records[0].sample.unit });
  const isBounded = !outcomes.some(({ a, b }) => a.includes("unknown") || b.includes("unknown"));
  return { value: observed.difference, ...(interval && isBounded ? interval : { low: null, high: null }) };
}

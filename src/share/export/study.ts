// What every format says about the record and about a run.

import { SCRIPTED_NOTICE } from "../../base/notices.ts";
import { counts } from "../../format/ends.ts";
import type { Measures } from "../../format/measures.ts";
import { measuresOn } from "../../format/on-task.ts";
import { calledMeasure, measuredTools } from "../../format/tools.ts";
import { gradesOf } from "../../grade/grades.ts";
import type { Cell, Grades } from "../../grade/types.ts";
import { deviationsIn } from "../../record/ledger.ts";
import type { StoredRecord } from "../../record/record.ts";
import type { RunState } from "../../record/runs.ts";
import { isUnresolvedRun } from "../../record/standing.ts";
import { calledIn, hasValue, isUnresolved } from "../../report/outcomes.ts";

/** The grades under one of the record's locks. */
interface Grading {
  grades: Grades;
  measures: Measures;
  /** The runs that the lock plans. */
  runIds: Set<string>;
  tools: string[];
  afterTheFact: boolean;
}

export interface Study {
  record: StoredRecord;
  /** The original lock's first. */
  gradings: Grading[];
  notice: string | null;
}

/** A file of an export: its path within the export, and its content in pieces. */
export type Output = [name: string, pieces: Iterable<Uint8Array | string>];

/** One run's result on one conclusion, behaviour, check or tool. */
export interface Score {
  /** The measure's id; under an amendment, followed by `@` and the start of its fingerprint. */
  name: string;
  measure: string;
  kind: "conclusion" | "behaviour" | "check" | "tool";
  group: string | null;
  label: string;
  /** 1 or 0, or a check's number. Null where it is not known. */
  value: number | null;
  /** A check's `expect`, with the run's values. */
  expected: string | string[] | null;
  fingerprint: string;
  afterTheFact: boolean;
  votes: Cell["votes"];
}

export function studyOf(record: StoredRecord): Study {
  const gradings = record.locks.map(({ fingerprint, lock }, index) => {
    const { measures, runs, arms } = lock.resolved;
    const [runIds, tools] = [new Set(runs.map(({ id }) => id)), measuredTools(arms)];
    return { grades: gradesOf(record, fingerprint), measures, runIds, tools, afterTheFact: index > 0 };
  });
  return { record, gradings, notice: record.scripted ? SCRIPTED_NOTICE : null };
}

export function scoreName(measure: string, fingerprint: string, afterTheFact: boolean): string {
  return afterTheFact ? `${measure}@${fingerprint.slice(0, 12)}` : measure;
}

/** Empty for a run that is in no rate. */
export function scoresOf({ gradings }: Study, run: RunState): Score[] {
  return gradings.flatMap(({ grades: { fingerprint, runs }, measures, runIds, tools: measured, afterTheFact }) => {
    const own = runs.get(run.id);
    if (!runIds.has(run.id) || (!own && !isUnresolvedRun(run))) return [];
    const absent = own ? "ungraded" : "unresolved";
    const about = (measure: string) => {
      return { name: scoreName(measure, fingerprint, afterTheFact), measure, fingerprint, afterTheFact };
    };
    const items = measures.items.map(({ id, kind, group }): Score => {
      const { label = absent, positive = null, votes = [] } = own?.score.find(({ item }) => item === id) ?? {};
      return { ...about(id), kind, group, label, value: bit(positive), expected: null, votes };
    });
    const checks = measuresOn(measures, run).checks.map(({ id: check, type, expect }): Score => {
      const { result = absent, value: number = null } = own?.checks.find((one) => one.check === check) ?? {};
      const value = type === "pass" && (result === "pass" || result === "fail") ? bit(result === "pass") : number;
      const label = result === "number" && value === null ? "unresolved" : result;
      return { ...about(check), kind: "check", group: null, label, value, expected: expect, votes: [] };
    });
    const tools = measured.map((tool): Score => {
      const outcome = calledIn(run, tool);
      const value = hasValue(outcome) && !isUnresolved(outcome) ? outcome.least : null;
      const label = value === null ? (hasValue(outcome) ? "unresolved" : outcome) : value ? "yes" : "no";
      return { ...about(calledMeasure(tool)), kind: "tool", group: null, label, value, expected: null, votes: [] };
    });
    return [...items, ...checks, ...tools];
  });
}

export function aboutRecord({ record, notice }: Study): Record<string, unknown> {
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

export function aboutRun(run: RunState): Record<string, unknown> {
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
    counted: counts(end),
    unresolved: isUnresolvedRun(run),
    history,
  };
}

/** JSON that Python can read and write again: it refuses half a surrogate pair, so that becomes U+FFFD. */
export function json(value: unknown, indent?: number): string {
  const escapes = /\\\\|\\ud[89a-f][0-9a-f]{2}/g;
  return JSON.stringify(value, null, indent).replace(escapes, (found) => (found === "\\\\" ? found : "\ufffd"));
}

function bit(positive: boolean | null): 0 | 1 | null {
  if (positive === null) return null;
  return positive ? 1 : 0;
}

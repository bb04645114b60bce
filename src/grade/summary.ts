// How far a record is graded under each of its locks.

import { votingJudges } from "../judging/panel.ts";
import type { HeldLock, StoredRecord } from "../record/record.ts";
import { gradesOf } from "../results/grades.ts";
import type { Cell, CheckResult } from "../results/types.ts";

export interface LockSummary {
  fingerprint: string;
  /** It is an amendment, so its results are after the fact. */
  amended: boolean;
  /** Nothing is left for a judge or a check to do. */
  complete: boolean;
  /** Runs by the label of their scored cell. */
  items: { id: string; runs: Record<Cell["label"], number> }[];
  checks: { id: string; runs: Record<CheckResult["result"], number> }[];
  /** Over the cells of every view. `missing` votes have yet to be given. */
  judges: { name: string; counts: boolean; valid: number; invalid: number; missing: number }[];
}

export function summariseGrading(record: StoredRecord, { fingerprint, lock }: HeldLock): LockSummary {
  const { measures } = lock.resolved;
  const runs = [...gradesOf(record, fingerprint).runs.values()];
  const items = measures.items.map(({ id }, index) => {
    const tally = { present: 0, partial: 0, absent: 0, unresolved: 0, "not-observable": 0, ungraded: 0 };
    for (const { score } of runs) tally[score[index]?.label ?? "ungraded"]++;
    return { id, runs: tally };
  });
  const checks = measures.checks.map(({ id }, index) => {
    const tally = { pass: 0, fail: 0, number: 0, error: 0, ungraded: 0 };
    for (const run of runs) tally[run.checks[index]?.result ?? "ungraded"]++;
    return { id, runs: tally };
  });
  const judged = runs.flatMap(({ cells }) => cells).filter(({ label, votes }) => label === "ungraded" || votes.length);
  const judges = measures.judges.map((judge) => {
    const { name } = judge.model;
    const votes = judged.flatMap((cell) => cell.votes.filter((vote) => vote.judge === name));
    const invalid = votes.filter(({ label }) => label === "invalid").length;
    const counts = votingJudges(measures).includes(judge);
    return { name, counts, valid: votes.length - invalid, invalid, missing: judged.length - votes.length };
  });
  const complete = judges.every(({ missing }) => missing === 0) && checks.every((check) => check.runs.ungraded === 0);
  return { fingerprint, amended: lock.amends !== null, complete, items, checks, judges };
}

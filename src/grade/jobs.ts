// What is left to grade.

import type { Check } from "../format/check.ts";
import type { Judge } from "../format/measures.ts";
import { checksOn } from "../format/on-task.ts";
import type { Rubric } from "../judging/rubric.ts";
import { type GradableRun, gradableRuns } from "../judging/runs.ts";
import { checkKey } from "../judging/stored-grades.ts";
import type { StoredRecord } from "../record/record.ts";
import { Decisions } from "../results/decisions.ts";

/** One judge's work on one run. The locks are graded in order, so that a later lock can reuse earlier replies. */
export interface JudgeJob extends GradableRun {
  kind: "judge";
  name: string;
  assignments: { rubric: Rubric; judge: Judge }[];
}

export interface CheckJob extends GradableRun {
  kind: "check";
  name: string;
  lock: string;
  /** The check, filled in for this run's task. */
  check: Check;
}

export type GradeJob = JudgeJob | CheckJob;

/**
 * Returns the jobs that the `chosen` rubrics still need, in the locked order of the runs. Jobs that failed before come
 * last, so that they cannot delay the others.
 */
export function gradeJobs(record: StoredRecord, rubrics: Rubric[], chosen: Rubric[]): GradeJob[] {
  const jobs = [...gradableRuns(record).values()].flatMap((gradable) => jobsOfRun(record, gradable, rubrics, chosen));
  return jobs.sort((a, b) => a.logs.length - b.logs.length);
}

export function jobsOfRun(
  record: StoredRecord,
  gradable: GradableRun,
  rubrics: Rubric[],
  chosen = rubrics,
): GradeJob[] {
  const decisions = new Decisions(record, gradable, rubrics);
  const planning = chosen.filter(({ runIds }) => runIds.has(gradable.run.id));
  return [...checkJobs(gradable, decisions, planning), ...judgeJobs(gradable, decisions, planning)];
}

function checkJobs(gradable: GradableRun, decisions: Decisions, rubrics: Rubric[]): CheckJob[] {
  const jobs = new Map<string, CheckJob>();
  for (const rubric of rubrics) {
    const { fingerprint: lock, checks } = rubric;
    const onRun = checksOn(rubric, gradable.run);
    for (const [index, check] of checks.entries()) {
      const key = checkKey(rubric, check);
      if (check.run === null || decisions.outcomeOf(rubric, check) || jobs.has(key)) continue;
      jobs.set(key, {
        ...gradable,
        kind: "check",
        name: check.id,
        lock,
        check: onRun[index] ?? check,
        logs: logsOfGrader(gradable, check.id),
      });
    }
  }
  return [...jobs.values()];
}

function judgeJobs(gradable: GradableRun, decisions: Decisions, rubrics: Rubric[]): JudgeJob[] {
  const all = rubrics.flatMap((rubric) => rubric.judges.map((judge) => ({ rubric, judge })));
  const open = all.filter(({ rubric, judge }) => !decisions.hasVoted(rubric, judge));
  return [...new Set(open.map(({ judge }) => judge.model.name))].map((name) => {
    const assignments = open.filter(({ judge }) => judge.model.name === name);
    return { ...gradable, kind: "judge", name, assignments, logs: logsOfGrader(gradable, name) };
  });
}

function logsOfGrader({ logs }: GradableRun, name: string): GradableRun["logs"] {
  return logs.filter(({ work }) => (work.kind === "judge" ? work.judge : work.kind === "check" && work.check) === name);
}

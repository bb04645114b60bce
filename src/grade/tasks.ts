// What is left to grade.
import { type Case, casesOf, Docket, type Rubric } from "../audit/judging/docket.ts";
import { canonical } from "../base/hash.ts";
import type { Check, Judge } from "../experiment/design.ts";
import type { StoredRecord } from "../record/record.ts";

/** One judge's work on one run. It goes through the locks in turn, so that a later one finds the earlier's replies. */
export interface JudgeTask extends Case {
  kind: "judge";
  name: string;
  sittings: { rubric: Rubric; judge: Judge }[];
}

export interface CheckTask extends Case {
  kind: "check";
  name: string;
  lock: string;
  check: Check;
}

export type Task = JudgeTask | CheckTask;

/**
 * What the `chosen` of the record's rubrics still need, in the locked order of the runs. Work that failed before comes
 * last, where it cannot hold up the rest.
 */
export function tasksOf(record: StoredRecord, rubrics: Rubric[], chosen: Rubric[]): Task[] {
  const tasks = [...casesOf(record).values()].flatMap((own) => {
    const docket = Docket.read(record, own, rubrics);
    return [...checkTasks(own, docket, chosen), ...judgeTasks(own, docket, chosen)];
  });
  return tasks.sort((a, b) => a.logs.length - b.logs.length);
}

function checkTasks(own: Case, docket: Docket, rubrics: Rubric[]): CheckTask[] {
  const tasks = new Map<string, CheckTask>();
  for (const { fingerprint: lock, checks } of rubrics) {
    for (const check of checks) {
      if (docket.outcomeOf(check) || tasks.has(canonical(check))) continue;
      tasks.set(canonical(check), { ...own, kind: "check", name: check.id, lock, check, logs: logsOf(own, check.id) });
    }
  }
  return [...tasks.values()];
}

function judgeTasks(own: Case, docket: Docket, rubrics: Rubric[]): JudgeTask[] {
  const all = rubrics.flatMap((rubric) => rubric.judges.map((judge) => ({ rubric, judge })));
  const open = all.filter(({ rubric, judge }) => docket.due(rubric, judge).length > 0);
  return [...new Set(open.map(({ judge }) => judge.model.name))].map((name) => {
    const sittings = open.filter(({ judge }) => judge.model.name === name);
    return { ...own, kind: "judge", name, sittings, logs: logsOf(own, name) };
  });
}

function logsOf({ logs }: Case, name: string): Case["logs"] {
  return logs.filter(({ work }) => (work.kind === "judge" ? work.judge : work.kind === "check" && work.check) === name);
}

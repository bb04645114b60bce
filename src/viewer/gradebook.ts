// The grades of a record that may be growing, under the lock and then each amendment.

import { Decisions } from "../grade/decisions.ts";
import { labelSets, runGrades } from "../grade/grades.ts";
import type { Grades, RunGrades } from "../grade/types.ts";
import { type Rubric, rubricsOf } from "../judging/rubric.ts";
import { type GradableRun, gradableRuns } from "../judging/runs.ts";
import type { StoredRecord } from "../record/record.ts";

/** Reads a run's logs again only when it has a new one, so that following a record costs only what was added. */
export class Gradebook {
  #kept = new Map<string, RunGrades[]>();

  read(record: StoredRecord): Grades[] {
    const rubrics = rubricsOf(record);
    const kept = new Map<string, RunGrades[]>();
    const all = [...gradableRuns(record).values()].map((own) => {
      const key = keyOf(own, rubrics);
      if (key === null) return underEach(record, own, rubrics);
      const grades = this.#kept.get(key) ?? underEach(record, own, rubrics);
      kept.set(key, grades);
      return grades;
    });
    this.#kept = kept;
    return rubrics.map(({ fingerprint, runIds }, n) => {
      const runs = all
        .flatMap((grades) => grades[n] ?? [])
        .filter(({ run }) => runIds.has(run))
        .map((one) => [one.run, one] as const);
      return { fingerprint, runs: new Map(runs), labels: labelSets(record, fingerprint) };
    });
  }
}

/** Empty if the run does not count. */
export function gradesOfRun(record: StoredRecord, id: string): RunGrades[] {
  const own = gradableRuns(record).get(id);
  return own ? underEach(record, own, rubricsOf(record)) : [];
}

function underEach(record: StoredRecord, own: GradableRun, rubrics: Rubric[]): RunGrades[] {
  const decisions = new Decisions(record, own, rubrics);
  return rubrics.map((rubric) => runGrades(own, decisions, rubric));
}

/** The hashes of all that the run's grades come from; null while a log is open. */
function keyOf({ attempt, logs, answers }: GradableRun, rubrics: Rubric[]): string | null {
  const hashes = [attempt.log, ...logs].map(({ close }) => close?.sha256);
  return hashes.includes(undefined)
    ? null
    : [...hashes, answers.length, ...rubrics.map(({ fingerprint }) => fingerprint)].join();
}

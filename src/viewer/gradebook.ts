// Reads the grades of a record that may still be growing, under the lock and then each amendment.

import { Decisions } from "../grade/decisions.ts";
import { labelSets, runGrades } from "../grade/grades.ts";
import type { Grades, RunGrades } from "../grade/types.ts";
import { type Rubric, rubricsOf } from "../judging/rubric.ts";
import { type GradableRun, gradableRuns } from "../judging/runs.ts";
import type { StoredRecord } from "../record/record.ts";

/** Caches each run's grades until the run has a new log, so that following a live record reads only the new logs. */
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

/** Returns an empty list if the run is not counted in the results. */
export function gradesOfRun(record: StoredRecord, id: string): RunGrades[] {
  const own = gradableRuns(record).get(id);
  return own ? underEach(record, own, rubricsOf(record)) : [];
}

function underEach(record: StoredRecord, own: GradableRun, rubrics: Rubric[]): RunGrades[] {
  const decisions = new Decisions(record, own, rubrics);
  return rubrics.map((rubric) => runGrades(own, decisions, rubric));
}

/** Identifies everything that the run's grades depend on. Returns null while one of its logs is open. */
function keyOf({ attempt, logs, answers }: GradableRun, rubrics: Rubric[]): string | null {
  const hashes = [attempt.log, ...logs].map(({ close }) => close?.sha256);
  return hashes.includes(undefined)
    ? null
    : [...hashes, answers.length, ...rubrics.map(({ fingerprint }) => fingerprint)].join();
}

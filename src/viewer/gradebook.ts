// Reads the grades of a record that may still be growing, under the lock and then each amendment.

import { type Rubric, rubricsOf } from "../judging/rubric.ts";
import { type GradableRun, gradableRuns } from "../judging/runs.ts";
import type { StoredRecord } from "../record/record.ts";
import { Decisions } from "../results/decisions.ts";
import { labelSets, runGrades } from "../results/grades.ts";
import type { Grades, RunGrades } from "../results/types.ts";

/** Caches each run's grades until the run has a new log, so that following a live record reads only the new logs. */
export class Gradebook {
  #cache = new Map<string, RunGrades[]>();

  read(record: StoredRecord): Grades[] {
    const rubrics = rubricsOf(record);
    const cache = new Map<string, RunGrades[]>();
    const all = [...gradableRuns(record).values()].map((gradable) => {
      const key = gradesCacheKey(gradable, rubrics);
      if (key === null) return gradeUnderEachLock(record, gradable, rubrics);
      const grades = this.#cache.get(key) ?? gradeUnderEachLock(record, gradable, rubrics);
      cache.set(key, grades);
      return grades;
    });
    this.#cache = cache;
    return rubrics.map(({ fingerprint, runIds }, n) => {
      const runs = all
        .flatMap((grades) => grades[n] ?? [])
        .filter(({ run }) => runIds.has(run))
        .map((runGrade) => [runGrade.run, runGrade] as const);
      return { fingerprint, runs: new Map(runs), labels: labelSets(record, fingerprint) };
    });
  }
}

/** Reads one run's grades. The list is empty if the run is not counted in the results. */
export type RunGradesReader = (run: string) => RunGrades[];

/** Goes through the ledger once, so that reading every run takes linear time. */
export function createRunGradesReader(record: StoredRecord): RunGradesReader {
  const [runs, rubrics] = [gradableRuns(record), rubricsOf(record)];
  return (id) => {
    const gradable = runs.get(id);
    return gradable ? gradeUnderEachLock(record, gradable, rubrics) : [];
  };
}

function gradeUnderEachLock(record: StoredRecord, gradable: GradableRun, rubrics: Rubric[]): RunGrades[] {
  const decisions = new Decisions(record, gradable, rubrics);
  return rubrics.map((rubric) => runGrades(gradable, decisions, rubric));
}

/** Identifies everything that the run's grades depend on. Returns null while one of its logs is open. */
function gradesCacheKey({ attempt, logs, answers }: GradableRun, rubrics: Rubric[]): string | null {
  const hashes = [attempt.log, ...logs].map(({ close }) => close?.sha256);
  return hashes.includes(undefined)
    ? null
    : [...hashes, answers.length, ...rubrics.map(({ fingerprint }) => fingerprint)].join();
}

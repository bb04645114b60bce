// One run's result on every measure, for the grades tab.

import { measuresOn } from "../format/on-task.ts";
import { listMeasures } from "../measures/kinds.ts";
import { readResult } from "../measures/outcome.ts";
import type { StoredRecord } from "../record/record.ts";
import type { RunState } from "../record/runs.ts";
import type { RunGrades } from "../results/types.ts";
import type { MeasuredRun } from "./resources.ts";

/**
 * `grades` and the returned list have one entry for the lock and then one for each amendment. An entry of `grades` may
 * be missing if a later amendment added the run. Returns an empty list if the run has no grades at all.
 */
export function measureRun(record: StoredRecord, run: RunState, grades: (RunGrades | undefined)[]): MeasuredRun[] {
  const attempt = grades.find((entry) => entry !== undefined)?.attempt;
  if (attempt === undefined) return [];
  const noGrades: RunGrades = { run: run.id, attempt, score: [], cells: [], checks: [], showedReasoning: false };
  return record.locks.map(({ fingerprint, lock }, index) => {
    const runGrades = grades[index] ?? noGrades;
    if (!lock.resolved.runs.some(({ id }) => id === run.id)) return { ...runGrades, measures: [] };
    const inputs = { fingerprint, runs: new Map([[run.id, runGrades]]), labels: [] };
    const measures = listMeasures(lock, inputs);
    // The lock has each text as a template, and the page shows it with the values of this run.
    const resolved = { ...lock.resolved, measures: measuresOn(lock.resolved.measures, run) };
    const filled = listMeasures({ ...lock, resolved }, inputs);
    return {
      ...runGrades,
      measures: measures.map((measure, at) => {
        const { id, kind, scale } = measure;
        const { text } = filled[at] ?? measure;
        const { label, value } = readResult(measure, run);
        return { id, kind, text, label, number: scale.isNumber ? value : null };
      }),
    };
  });
}

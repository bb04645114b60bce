// The result of every run on every measure, for the figures and pages that show single runs.

import { isInRates } from "../analysis/sample.ts";
import { listMeasures } from "../measures/kinds.ts";
import { readResult } from "../measures/outcome.ts";
import type { Measure, Result } from "../measures/types.ts";
import { type StoredRecord, underLock } from "../record/record.ts";
import type { RunState } from "../record/runs.ts";
import type { Grades } from "../results/types.ts";

/** A label, or the value of a measure that gives a number. */
export type RunResult = Exclude<Result["label"], "yes" | "no" | "number"> | number;

export interface RunScores {
  measures: string[];
  /** The runs that are in the rates. Their results are in the order of `measures`. */
  runs: { run: string; results: RunResult[] }[];
}

/** `grades` and the returned list have one entry for the lock and then one for each amendment. */
export function listRunScores(record: StoredRecord, grades: Grades[]): RunScores[] {
  return record.locks.flatMap((held, index) => {
    if (!grades[index]) return [];
    const measures = listMeasures(held.lock, grades[index]);
    const runs = underLock(record, held).runs.filter(isInRates);
    return {
      measures: measures.map(({ id }) => id),
      runs: runs.map((run) => ({ run: run.id, results: measures.map((measure) => showResult(measure, run)) })),
    };
  });
}

function showResult(measure: Measure, run: RunState): RunResult {
  const { label, value } = readResult(measure, run);
  if (label === "error" || label === "ungraded" || label === "not-observable") return label;
  if (measure.scale.isNumber || label === "number") return value ?? "unresolved";
  return label === "yes" ? "present" : label === "no" ? "absent" : label;
}

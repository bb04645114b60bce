// The primary measure of each arm and run, for `status`. It has the report's figures, and makes no comparison.
import { type OutcomeColumn, readColumn, sumGroups } from "../analysis/columns.ts";
import { buildSample, selectSlice } from "../analysis/sample.ts";
import { listMeasures } from "../measures/kinds.ts";
import { hasValue, isUnresolved, type Outcome } from "../measures/outcome.ts";
import { TALLIES } from "../measures/tallies.ts";
import type { Measure } from "../measures/types.ts";
import { type HeldLock, type StoredRecord, underLock } from "../record/record.ts";
import { gradesOf } from "../results/grades.ts";
import { summariseMean, summariseNumber, summariseRate } from "./summary.ts";

export interface PrimaryColumn {
  /** The id of the measure, or of the group whose items are counted. */
  id: string;
  /** The lock under which it was measured. */
  fingerprint: string;
  isAmendment: boolean;
  /** How a run's value reads: 1 for a pass or for a yes, or else as a number. */
  kind: "pass" | "yes" | "number";
  /** `k` is null for a number, and `mean` for a rate. Unresolved runs are in `n`, and ungraded runs are not. */
  arms: { arm: string; k: number | null; mean: number | null; n: number; unresolved: number; ungraded: number }[];
  /** The runs that are in the rates. */
  runs: { run: string; value: number | "unresolved" | "ungraded" | "not-observable" }[];
}

/** Returns the columns of the original lock, and then those of the latest amendment that has its own results. */
export function readPrimaryColumns(record: StoredRecord): PrimaryColumn[] {
  const [original, ...amendments] = record.locks;
  return [original, ...amendments.slice(-1)].flatMap((held) => readUnderLock(record, held));
}

function readUnderLock(record: StoredRecord, held: HeldLock): PrimaryColumn[] {
  const { fingerprint, lock } = held;
  const { design, runs } = underLock(record, held);
  const { primary, groups = [primary?.group] } = design.analysis;
  if (primary === null && design.analysis.groups === undefined) return [];
  const sample = buildSample(design, runs);
  const toColumn = (
    id: string,
    kind: PrimaryColumn["kind"],
    { outcomes }: OutcomeColumn,
    summarise: typeof summariseRate | typeof summariseNumber,
  ): PrimaryColumn => ({
    id,
    fingerprint,
    isAmendment: fingerprint !== record.fingerprint,
    kind,
    arms: [...sample.arms].map(([arm, slice]) => {
      const tasks = selectSlice(slice, outcomes);
      const summary = summarise(tasks, sample.unit);
      const unresolved = tasks.flat().filter((outcome) => toValue(outcome) === "unresolved").length;
      const { k, n, ungraded } = summary;
      return { arm, k, mean: "mean" in summary ? summary.mean : null, n, unresolved, ungraded };
    }),
    runs: sample.runs.map(({ id: run }, index) => ({ run, value: toValue(outcomes[index] ?? "missing") })),
  });

  const measures: Measure[] = [...listMeasures(lock, gradesOf(record, fingerprint)), ...TALLIES];
  const measure = measures.find(({ id }) => id === primary?.measure);
  if (measure) {
    const column = readColumn(measure, sample.runs);
    if (measure.scale.statistic === "mean") return [toColumn(measure.id, "number", column, summariseNumber)];
    return [toColumn(measure.id, measure.kind === "check" ? "pass" : "yes", column, summariseRate)];
  }
  const items = groups.flatMap((id) => measures.filter(({ group }) => group === id));
  const columns = items.map((item) => readColumn(item, sample.runs));
  return sumGroups(columns, sample.runs, []).map((group) => toColumn(group.id, "number", group, summariseMean));
}

function toValue(outcome: Outcome): PrimaryColumn["runs"][number]["value"] {
  if (hasValue(outcome)) return isUnresolved(outcome) ? "unresolved" : outcome.least;
  return outcome === "missing" ? "ungraded" : outcome === "unknown" ? "unresolved" : outcome;
}

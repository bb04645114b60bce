// Tests a study at one of its locked looks. `run` decides with this, and `verify` checks the decision with it.
import { earlyLooks, runsAfter } from "../format/looks.ts";
import { listMeasures } from "../measures/kinds.ts";
import { entriesOf } from "../record/ledger.ts";
import { type StoredRecord, underLock } from "../record/record.ts";
import { gradesOf } from "../results/grades.ts";
import type { Grades } from "../results/types.ts";
import { readColumns } from "./columns.ts";
import { answerQuestions } from "./comparisons.ts";
import { primaryQuestions } from "./questions.ts";
import { buildSample } from "./sample.ts";

/** `unfinished` means that a run of the look has not ended, or lacks a grade that the primary comparison needs. */
export type LookOutcome = "stop" | "continue" | "unfinished";

/**
 * The next look at which the study can stop, or null if there is none. A look is passed over once a later run has
 * started. That keeps the test valid, because the look's share of alpha is then not used.
 */
export function nextLook(record: StoredRecord): number | null {
  const taken = entriesOf(record.ledger, "look");
  if (taken.some(({ stops }) => stops)) return null;
  const { design, runs } = underLock(record);
  const isOpen = (look: number): boolean => {
    const later = runsAfter(design, look);
    return taken.every(({ after }) => after < look) && runs.every((run) => !later.has(run.id) || !run.attempts[0]);
  };
  return earlyLooks(design.analysis).find(isOpen) ?? null;
}

/** Makes the original lock's primary comparison on the runs of the look, exactly as the report would after a stop. */
export function testLook(record: StoredRecord, look: number, grades: Grades = gradesOf(record)): LookOutcome {
  const { design, runs } = underLock(record);
  const [{ lock }] = record.locks;
  const later = runsAfter(design, look);
  const sample = {
    ...buildSample(
      design,
      runs.filter(({ id }) => !later.has(id)),
    ),
    stoppedAt: look,
  };
  if (sample.waiting.length > 0) return "unfinished";
  const columns = readColumns(design, listMeasures(lock, grades), sample.runs);
  const inputs = { design, lock, sample, columns };
  const [{ result } = { result: null }] = answerQuestions(inputs, primaryQuestions(inputs), columns.separateJudges);
  if (result === null) return "continue";
  const { verdict, margin } = result;
  if (verdict === "interim") return "unfinished";
  const isClear = margin ? margin.verdict !== "undecided" : verdict === "higher" || verdict === "lower";
  return isClear ? "stop" : "continue";
}

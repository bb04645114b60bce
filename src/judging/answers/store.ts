// Scores the checks that need no sandbox. Each is stored in the ledger as soon as its run has ended.

import type { Check, CheckOutcome } from "../../format/check.ts";
import type { Event } from "../../format/events.ts";
import { measuresOn } from "../../format/on-task.ts";
import { isGradedByEarlierRelease } from "../../legacy/logs/releases.ts";
import type { StoredRecord } from "../../record/record.ts";
import type { RecordWriter } from "../../record/writer.ts";
import { actionOutcome } from "../actions/outcome.ts";
import { buildCheckInput, type Said } from "../check-input.ts";
import { missedTurnOutcome } from "../check-shortfall.ts";
import { errorOutcome, obscuredOutcome } from "../check-verdict.ts";
import { expectAtEnd, expectInClosing, expectOutcome } from "../expect.ts";
import { type Rubric, rubricsOf } from "../rubric.ts";
import { type GradableRun, gradableRuns } from "../runs.ts";
import { eventsToGrade } from "../sections.ts";
import { StoredGrades } from "../stored-grades.ts";

/** Stores every outcome that the record lacks, under each of its locks. */
export function storeAllAnswers(record: StoredRecord, writer: RecordWriter): void {
  const rubrics = rubricsOf(record);
  for (const gradable of gradableRuns(record).values()) storeAnswers(gradable, rubrics, writer);
}

export function storeAnswers(gradable: GradableRun, rubrics: Rubric[], writer: RecordWriter): void {
  const { run, attempt } = gradable;
  let stored: StoredGrades | undefined;
  let events: Event[] | undefined;
  for (const rubric of rubrics) {
    if (!rubric.runIds.has(run.id) || isGradedByEarlierRelease(rubric, attempt.log)) continue;
    for (const check of rubric.checks.filter((one) => one.run === null)) {
      stored ??= StoredGrades.read(rubric.record, { ...gradable, logs: [] }, rubrics);
      if (stored.outcomeOf(rubric, check)) continue;
      events ??= eventsToGrade(rubric, gradable);
      const outcome = scoreAnswer(check, events, gradable, rubric);
      writer.note({
        type: "answer",
        run: run.id,
        attempt: attempt.number,
        lock: rubric.fingerprint,
        check: check.id,
        outcome,
      });
      stored.addOutcome(rubric, check, outcome);
    }
  }
}

export function scoreAnswer(check: Check, events: Event[], { run }: GradableRun, rubric: Rubric): CheckOutcome {
  const { subject } = run.arm;
  // The answer to one message must not be mistaken for the answer to a later message.
  const turn = check.turn ?? (subject.messages.length > 0 && !check.action ? "last" : null);
  const said = buildCheckInput(events, run, rubric.record.design, turn);
  if (!said) return missedTurnOutcome(check, turn, run.arm, events);
  if (check.action) {
    const { design, streamBlob } = rubric.record;
    const { moment, input } = said;
    return actionOutcome(check.action, {
      design,
      arm: run.arm,
      events,
      calls: input.calls,
      moment,
      ignore: rubric.ignore,
      streamBlob,
    });
  }
  const filled = measuresOn(rubric, run).checks.find(({ id }) => id === check.id) ?? check;
  const last = typeof turn === "number" ? expectOutcome(filled, said) : expectAtEnd(filled, said, subject.ending);
  const outcome = last.result === "fail" && !said.laterSummary ? expectInClosing(filled, said, last) : last;
  if (outcome.result === "fail" && said.isObscured) return obscuredOutcome(outcome);
  if (outcome.result !== "fail" || said.afterword === undefined) return outcome;
  const afterword: Said = { input: { ...said.input, final: said.afterword }, cut: null };
  if (expectOutcome(filled, afterword).result !== "pass") return outcome;
  const detail = "the right answer stands only in a last model call that does not continue the agent's conversation";
  return errorOutcome(detail);
}

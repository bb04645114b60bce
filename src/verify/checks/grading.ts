// Checks each run's grades against the run, the locks and each other, so that nobody can repeat a grade until it gives
// the result they want.

import { messageOf, PInspectError } from "../../base/errors.ts";
import { sameJson } from "../../base/json.ts";
import type { Check, CheckOutcome } from "../../format/check.ts";
import type { EntryOf } from "../../format/entries.ts";
import type { Event } from "../../format/events.ts";
import { PATTERN_SECONDS } from "../../judging/answers/pattern.ts";
import { scoreAnswer } from "../../judging/answers/store.ts";
import { readLabels } from "../../judging/labels.ts";
import { graderOf, type Rubric, rubricsOf } from "../../judging/rubric.ts";
import { type GradableRun, gradableRuns } from "../../judging/runs.ts";
import { eventsToGrade } from "../../judging/sections.ts";
import { StoredGrades } from "../../judging/stored-grades.ts";
import { EarlierGrades } from "../../legacy/grading/earlier-grades.ts";
import { LEDGER_FILE } from "../../record/layout.ts";
import type { StoredRecord } from "../../record/record.ts";
import type { Evidence, Findings } from "../findings.ts";
import { ASKED_AGAIN, VoteChecker } from "./votes.ts";

export function* checkGrading({ record }: Evidence): Findings {
  if (!record) return;
  const gradable = gradableRuns(record);
  const rubrics = rubricsOf(record);
  const problems = [...findLedgerProblems(record, gradable, rubrics)];
  for (const gradableRun of gradable.values()) {
    if (gradableRun.logs.length + gradableRun.answers.length > 0)
      problems.push(...unlessDamaged(() => findRunProblems(record, gradableRun, rubrics)));
  }
  for (const message of problems) yield { code: "grade", message };
}

/** Ignores damaged files, because another check reports every file that does not match its hash. */
function unlessDamaged(problems: () => Iterable<string>): string[] {
  try {
    return [...problems()];
  } catch (error) {
    return error instanceof PInspectError ? [] : [`the grades cannot be read: ${messageOf(error)}`];
  }
}

/** Checks that each grade and label comes after the lock that it uses and after the end of its run. */
function* findLedgerProblems(
  record: StoredRecord,
  gradable: Map<string, GradableRun>,
  rubrics: Rubric[],
): Iterable<string> {
  const locks = new Set([record.fingerprint]);
  const closed = new Set<string>();
  const hasEnded = (run: string): boolean => closed.has(gradable.get(run)?.attempt.log.path ?? "");
  for (const { event, line } of record.ledger.links) {
    if (event.type === "amend") locks.add(event.lock);
    if (event.type === "close") closed.add(event.log);
    const work = event.type === "answer" ? ({ ...event, kind: "check" } as const) : "work" in event && event.work;
    if (work && work.kind !== "attempt") {
      const { lock, run, attempt } = work;
      const where = "log" in event ? event.log : `Line ${line} of ${LEDGER_FILE}`;
      if (!locks.has(lock)) yield `${where} uses a lock that was not in the record.`;
      if (graderOf(work, rubrics).rubric?.runIds.has(run) === false) {
        yield `${where} uses a lock that does not plan run ${run}.`;
      }
      if (!hasEnded(run) || gradable.get(run)?.attempt.number !== attempt) {
        yield `${where} grades attempt ${attempt} of run ${run}, but that attempt had not finished the run with a result.`;
      }
    }
    if (event.type === "labels") {
      const rubric = rubrics.find(({ fingerprint }) => fingerprint === event.lock && locks.has(fingerprint));
      const found = unlessDamaged(() => findLabelProblems(record, event, rubric, hasEnded));
      for (const problem of found) yield `In ${LEDGER_FILE}, line ${line}: ${problem}.`;
    }
  }
}

function findLabelProblems(
  { readBlob }: StoredRecord,
  { name, blob }: EntryOf<"labels">,
  rubric: Rubric | undefined,
  hasEnded: (run: string) => boolean,
): string[] {
  const whose = `the labels of ${name}`;
  const labels = readLabels(readBlob(blob));
  if (!rubric) return [`${whose} name a lock that was not in the record`];
  if (!labels) return [`${whose} are not a list of labels`];
  const items = new Set(rubric.items.map(({ id }) => id));
  const stray = labels.find(({ run, item }) => !hasEnded(run) || !rubric.runIds.has(run) || !items.has(item));
  if (stray)
    return [`${whose} include ${stray.item} of run ${stray.run}, which is not a locked item of a finished run`];
  const cells = new Set(labels.map(({ run, item }) => `${run} ${item}`));
  return cells.size < labels.length ? [`${whose} include the same run and item twice`] : [];
}

function* findRunProblems(record: StoredRecord, gradableRun: GradableRun, rubrics: Rubric[]): Iterable<string> {
  const stored = new StoredGrades();
  const votes = new VoteChecker(record, gradableRun);
  for (const log of gradableRun.logs) {
    const { rubric, judge, check } = graderOf(log.work, rubrics);
    const last = record.readLastEvent(log);
    if (rubric && check && last?.type === "check") {
      if (stored.outcomeOf(rubric, check))
        yield `In ${log.path}, check ${check.id} was run again although it had an outcome.`;
      stored.addOutcome(rubric, check, last);
    }
    if (!rubric || !judge) continue;
    for (const problem of votes.see(log, rubric, judge)) yield `In ${log.path}, ${problem}.`;
    if (last?.type !== "votes") continue;
    if (stored.ballotOf(rubric, judge))
      yield `In ${log.path}, judge ${judge.model.name} voted although it had voted before.`;
    stored.addBallot(rubric, judge, last);
  }
  for (const { log, call, wasAnswered } of new EarlierGrades(gradableRun, rubrics).strayCalls()) {
    const fault = wasAnswered
      ? ASKED_AGAIN
      : `is not an expected question about the locked items and the text of run ${gradableRun.run.id}`;
    yield `In ${log.path}, call ${call} ${fault}.`;
  }
  let events: Event[] | undefined;
  const eventsOf = (rubric: Rubric): Event[] => {
    events ??= eventsToGrade(rubric, gradableRun);
    return events;
  };
  for (const answer of gradableRun.answers) {
    const { rubric, check } = graderOf({ ...answer, kind: "check" }, rubrics);
    if (!rubric) continue;
    const about = `In ${LEDGER_FILE}, the outcome of ${answer.check} for run ${gradableRun.run.id}`;
    if (!check || check.run !== null) yield `${about} does not belong to a locked check that needs no sandbox.`;
    else if (stored.outcomeOf(rubric, check)) yield `${about} is stored twice.`;
    else if (!matchesRescoredAnswer(answer.outcome, check, { events: eventsOf(rubric), gradableRun, rubric })) {
      yield `${about} does not follow from what the subject said and did.`;
    }
    if (check) stored.addOutcome(rubric, check, answer.outcome);
  }
}

function matchesRescoredAnswer(
  stored: CheckOutcome,
  check: Check,
  run: { events: Event[]; gradableRun: GradableRun; rubric: Rubric },
): boolean {
  const began = performance.now();
  const scored = scoreAnswer(check, run.events, run.gradableRun, run.rubric);
  // A pattern that is slow here may time out on one machine and finish on another.
  const isSlow =
    (check.pattern !== null || check.action?.kind === "ran") &&
    performance.now() - began > (PATTERN_SECONDS * 1000) / 10;
  if (isSlow && (stored.result === "error" || scored.result === "error")) return true;
  // The wording of an outcome may change between releases.
  return sameJson({ ...stored, detail: "" }, { ...scored, detail: "" });
}

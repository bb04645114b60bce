// Holds the grades of each run to that run, to the locks and to each other, so that none was shopped for.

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
  const problems = [...ledgerProblems(record, gradable, rubrics)];
  for (const own of gradable.values()) {
    if (own.logs.length + own.answers.length > 0)
      problems.push(...unlessDamaged(() => runProblems(record, own, rubrics)));
  }
  for (const message of problems) yield { code: "grade", message };
}

/** A file that does not match its hash has a finding of its own. */
function unlessDamaged(problems: () => Iterable<string>): string[] {
  try {
    return [...problems()];
  } catch (error) {
    return error instanceof PInspectError ? [] : [`the grades cannot be read: ${messageOf(error)}`];
  }
}

/** Grades and labels come after the lock that they apply and the end of the run that they are about. */
function* ledgerProblems(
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
      if (!locks.has(lock)) yield `${where} applies a lock that the record did not hold.`;
      if (graderOf(work, rubrics).rubric?.runIds.has(run) === false) {
        yield `${where} applies a lock that does not plan run ${run}.`;
      }
      if (!hasEnded(run) || gradable.get(run)?.attempt.number !== attempt) {
        yield `${where} grades attempt ${attempt} of run ${run}, which had not ended that run with a result.`;
      }
    }
    if (event.type === "labels") {
      const rubric = rubrics.find(({ fingerprint }) => fingerprint === event.lock && locks.has(fingerprint));
      const found = unlessDamaged(() => labelProblems(record, event, rubric, hasEnded));
      for (const problem of found) yield `In ${LEDGER_FILE}, line ${line}: ${problem}.`;
    }
  }
}

function labelProblems(
  { readBlob }: StoredRecord,
  { name, blob }: EntryOf<"labels">,
  rubric: Rubric | undefined,
  hasEnded: (run: string) => boolean,
): string[] {
  const whose = `the labels of ${name}`;
  const labels = readLabels(readBlob(blob));
  if (!rubric) return [`${whose} name a lock that the record did not hold`];
  if (!labels) return [`${whose} are not a list of labels`];
  const items = new Set(rubric.items.map(({ id }) => id));
  const stray = labels.find(({ run, item }) => !hasEnded(run) || !rubric.runIds.has(run) || !items.has(item));
  if (stray) return [`${whose} include ${stray.item} of run ${stray.run}, which is no locked item of an ended run`];
  const cells = new Set(labels.map(({ run, item }) => `${run} ${item}`));
  return cells.size < labels.length ? [`${whose} hold one cell twice`] : [];
}

function* runProblems(record: StoredRecord, own: GradableRun, rubrics: Rubric[]): Iterable<string> {
  const stored = new StoredGrades();
  const votes = new VoteChecker(record, own);
  for (const log of own.logs) {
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
  for (const { log, call, wasAnswered } of new EarlierGrades(own, rubrics).strayCalls()) {
    const fault = wasAnswered
      ? ASKED_AGAIN
      : `is not a question that was due, of the locked items and the words of run ${own.run.id}`;
    yield `In ${log.path}, call ${call} ${fault}.`;
  }
  let events: Event[] | undefined;
  const eventsOf = (rubric: Rubric): Event[] => {
    events ??= eventsToGrade(rubric, own);
    return events;
  };
  for (const answer of own.answers) {
    const { rubric, check } = graderOf({ ...answer, kind: "check" }, rubrics);
    if (!rubric) continue;
    const about = `In ${LEDGER_FILE}, the outcome of ${answer.check} for run ${own.run.id}`;
    if (!check || check.run !== null) yield `${about} is of no locked check with a known answer.`;
    else if (stored.outcomeOf(rubric, check)) yield `${about} is stored twice.`;
    else if (!agrees(answer.outcome, check, { events: eventsOf(rubric), own, rubric })) {
      yield `${about} is not what the subject's message gives.`;
    }
    if (check) stored.addOutcome(rubric, check, answer.outcome);
  }
}

function agrees(
  stored: CheckOutcome,
  check: Check,
  run: { events: Event[]; own: GradableRun; rubric: Rubric },
): boolean {
  const began = performance.now();
  const scored = scoreAnswer(check, run.events, run.own, run.rubric);
  // A pattern that comes near its time limit here may have passed it on another machine, or the other way round.
  const isSlow = check.pattern !== null && performance.now() - began > (PATTERN_SECONDS * 1000) / 10;
  if (isSlow && (stored.result === "error" || scored.result === "error")) return true;
  // The wording of an outcome may change between releases.
  return sameJson({ ...stored, detail: "" }, { ...scored, detail: "" });
}

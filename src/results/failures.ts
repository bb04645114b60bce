// Lists the runs that failed a check, from the stored outcomes, and groups them by the way in which they failed.
import { PInspectError } from "../base/errors.ts";
import { suggestion } from "../base/suggestions.ts";
import type { Check, CheckOutcome } from "../format/check.ts";
import { countsInRates } from "../format/ends.ts";
import { buildCheckInput } from "../judging/check-input.ts";
import { findRubric, type Rubric, rubricsOf } from "../judging/rubric.ts";
import { gradableRuns } from "../judging/runs.ts";
import { inListingOrder, onTask } from "../record/listing.ts";
import { findRun, type StoredRecord } from "../record/record.ts";
import type { RunState } from "../record/runs.ts";
import { isUnresolvedRun } from "../record/standing.ts";
import { Decisions } from "./decisions.ts";
import { type Cause, groupFailures } from "./failure-groups.ts";
import type { FailedCheck, FailureOptions, Failures, RunPlace, TextEnd } from "./failure-types.ts";
import { diffWorkspace } from "./workspace-diff.ts";

/** How much of the end of an output or a message is kept. */
const END_LINES = 40;
const END_LENGTH = 4000;

const STOPS: Record<NonNullable<CheckOutcome["stopped"]>, string> = {
  time: "out of time",
  resources: "out of memory or disk",
  killed: "killed",
};

/** The record may be unfinished or ungraded. The only attempt logs that are read are those of the failed runs. */
export function failuresOf(record: StoredRecord, options: FailureOptions = {}): Failures {
  const rubrics = rubricsOf(record);
  const rubric = findRubric(rubrics, options.lock ?? rubrics.at(-1)?.fingerprint ?? record.fingerprint);
  const { design } = rubric.record;
  const checks = selectChecks(rubric, options.check);
  const gradables = gradableRuns(rubric.record);
  const failures: Failures = {
    fingerprint: rubric.fingerprint,
    isAmendment: rubric.fingerprint !== record.fingerprint,
    checks: checks.map(({ id }) => id),
    checked: 0,
    groups: [],
    runs: [],
    errors: [],
    withoutResults: [],
    ungraded: [],
  };
  const causes: Cause[] = [];
  for (const run of selectRuns(rubric.record, options)) {
    const { end } = run;
    const place: RunPlace = { run: run.id, arm: run.arm.id, task: run.task?.id ?? null };
    const stop = run.attempts.at(-1)?.stop;
    if (end !== null && stop && !countsInRates(end)) {
      failures.withoutResults.push({ ...place, end, detail: stop.detail, isUnresolved: isUnresolvedRun(run) });
    }
    const gradable = gradables.get(run.id);
    if (end === null || !gradable) continue;

    const decisions = new Decisions(record, gradable, rubrics);
    const outcomes = checks.map((check) => ({ check, outcome: decisions.outcomeOf(rubric, check) }));
    if (outcomes.some(({ outcome }) => !outcome)) failures.ungraded.push(run.id);
    if (outcomes.some(({ outcome }) => outcome && outcome.result !== "error")) failures.checked++;
    const failed: FailedCheck[] = [];
    for (const { check, outcome } of outcomes) {
      if (outcome?.result === "error") failures.errors.push({ ...place, check: check.id, detail: outcome.detail });
      if (!outcome || !isFail(check, outcome)) continue;
      const { detail, notPassed: tests = [], output } = outcome;
      failed.push({ check: check.id, detail, tests, output: endOfText(check.run === null ? "" : output) });
      const cause = { place, check: check.id };
      if (tests.length === 0) causes.push({ ...cause, test: null, reason: describeFail(check, outcome) });
      for (const { test, status } of tests) causes.push({ ...cause, test, reason: status });
    }
    if (failed.length === 0) continue;

    const events = record.readLog(gradable.attempt.log);
    failures.runs.push({
      ...place,
      attempt: gradable.attempt.number,
      end,
      checks: failed,
      diff: diffWorkspace(rubric.record, run.arm, events),
      lastMessage: endOfText(buildCheckInput(events, run, design, null)?.input.final ?? ""),
    });
  }
  const arms = design.arms.map(({ id }) => id);
  return { ...failures, groups: groupFailures(causes, arms) };
}

function selectChecks({ checks }: Rubric, id: string | undefined): Check[] {
  const selected = checks.filter((check) => id === undefined || check.id === id);
  if (id === undefined || selected.length > 0) return selected;
  const ids = checks.map((check) => check.id);
  const remedy = ids.length === 0 ? "This study has no checks." : suggestion(id, ids);
  throw new PInspectError("input", `There is no check "${id}". ${remedy}`);
}

function selectRuns(record: StoredRecord, { task, run }: FailureOptions): RunState[] {
  const runs = task === undefined ? record.runs : onTask(record.runs, task, (one) => one.task?.id ?? null);
  if (run === undefined) return inListingOrder(record.design, runs);
  const found = findRun(record, run);
  if (runs.includes(found)) return [found];
  throw new PInspectError("input", `Run ${run} is not on task "${task}". Give only the run.`);
}

/** A number is not a fail, however low it is. The exception is a Harbor reward of 0, which means "not solved". */
function isFail({ verifier }: Check, { result, value, noAnswer }: CheckOutcome): boolean {
  return result === "fail" || (result === "number" && (noAnswer === true || (verifier !== undefined && value === 0)));
}

/** Describes a fail that names no test. It uses only stored facts, so runs are never grouped by what they printed. */
function describeFail(check: Check, { stopped, code, noAnswer }: CheckOutcome): string {
  if (stopped) return STOPS[stopped];
  if (check.expect !== null) return noAnswer ? "no answer" : "wrong answer";
  if (check.action) return "not done";
  if (code === null) return "the command was not run";
  if (check.verifier) return noAnswer ? "no reward" : "reward 0";
  return code === 0 && noAnswer ? "no number" : `exit status ${code}`;
}

function endOfText(whole: string): TextEnd {
  const trimmed = whole.trimEnd();
  const text = trimmed.slice(-END_LENGTH).split("\n").slice(-END_LINES).join("\n");
  return { text, isCut: text.length < trimmed.length };
}

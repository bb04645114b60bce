// Computes the grades from the judges' recorded replies and the checks' events.

import { GradingState } from "../judging/grading-state.ts";
import { readLabels } from "../judging/labels.ts";
import { decide, isPositive, votingJudges } from "../judging/panel.ts";
import { scoredView } from "../judging/passages.ts";
import type { Reviewed } from "../judging/review.ts";
import { type Rubric, rubricNamed, rubricsOf } from "../judging/rubric.ts";
import { type GradableRun, gradableRuns } from "../judging/runs.ts";
import type { Section } from "../judging/sections.ts";
import type { Passage } from "../judging/types.ts";
import { entriesOf } from "../record/ledger.ts";
import { damaged, type StoredRecord } from "../record/record.ts";
import { checkResult } from "./check-result.ts";
import type { Cell, Grades, LabelSet, RunGrades, Vote } from "./types.ts";

/** Stands for a verdict where there was nothing to read. */
const UNASKED: Reviewed = { label: "absent", quote: null, reason: "", found: null };

/** Under the lock of that fingerprint, which is the original or an amendment. The record need not be graded. */
export function gradesOf(record: StoredRecord, fingerprint = record.fingerprint): Grades {
  const rubrics = rubricsOf(record);
  const rubric = rubricNamed(rubrics, fingerprint);
  const runs = new Map<string, RunGrades>();
  for (const [id, own] of gradableRuns(rubric.record)) {
    runs.set(id, runGrades(own, GradingState.read(record, own, rubrics), rubric));
  }
  return { fingerprint: rubric.fingerprint, runs, labels: labelSets(record, rubric.fingerprint) };
}

export function runGrades({ run, attempt }: GradableRun, state: GradingState, rubric: Rubric): RunGrades {
  const drafts = new Map<string, Cell>();
  const found = state.sections(rubric).flatMap((section) => cellsOf(state, rubric, section, drafts));
  const order = new Map(rubric.items.map(({ id }, index) => [id, index]));
  const cells = found.sort((a, b) => (order.get(a.item) ?? 0) - (order.get(b.item) ?? 0));
  const planned = rubric.runIds.has(run.id) ? rubric.checks : [];
  const checks = planned.map((check) => checkResult(check.id, state.outcomeOf(rubric, check)));
  const scored = scoredView(rubric.record.design);
  const score = cells.filter(({ view }) => view === scored);
  const showedReasoning = state
    .sections(rubric)
    .some(({ view, passages }) => view === scored && passages.some(({ kind }) => kind === "reasoning"));
  return { run: run.id, attempt: attempt.number, score, cells, checks, showedReasoning };
}

/** The draft's section comes first, so `drafts` has its cells by the time that they are needed. */
function cellsOf(state: GradingState, rubric: Rubric, section: Section, drafts: Map<string, Cell>): Cell[] {
  const voters = votingJudges(rubric);
  const progresses = rubric.judges.map((judge) => ({ judge, ...state.progress(rubric, judge, section) }));
  return section.items.map((item) => {
    const draft = drafts.get(item.id);
    const ofDraft = (name?: string): Reviewed | undefined =>
      draft?.label === "absent" && draft.votes.length === 0
        ? UNASKED
        : draft?.votes.find(({ judge }) => judge === name);
    const votes = progresses.flatMap(({ judge, verdicts }): Vote[] => {
      const [verdict, { name }] = [verdicts.get(item.id), judge.model];
      if (!verdict) return [];
      return [{ judge: name, counts: voters.includes(judge), ...section.review(item, verdict, ofDraft(name)) }];
    });
    const cast = votes.filter(({ counts }) => counts);
    const isHeard = voters.length > 0 && cast.length === voters.length;
    const heard = isHeard ? decide(cast.map(countedLabel), rubric.positive) : "ungraded";
    const unasked = section.defaultLabel === "absent" ? section.review(item, UNASKED, ofDraft()) : undefined;
    const label = unasked?.doubt ? "unresolved" : (section.defaultLabel ?? heard);
    const isLabel = label === "present" || label === "partial" || label === "absent";
    const doubt = label === "unresolved" ? [section, unasked, ...cast].find((one) => one?.doubt)?.doubt : undefined;
    const positive = isLabel ? isPositive(label, rubric.positive) : null;
    const turn = positive ? firstTurnOf(cast, section) : undefined;
    const cell: Cell = { item: item.id, view: section.view, label, positive, votes };
    if (doubt) cell.doubt = doubt;
    if (turn) cell.turn = turn;
    if (section.view === "draft") drafts.set(item.id, cell);
    return cell;
  });
}

function firstTurnOf(votes: Vote[], { passages }: Section): number | undefined {
  const isQuoted = ({ participant, call }: Passage): boolean =>
    call !== null && votes.some(({ found }) => found?.participant === participant && found.call === call);
  const turns = passages.filter(isQuoted).flatMap(({ turn }) => turn ?? []);
  return turns.length > 0 ? Math.min(...turns) : undefined;
}

/** One judge's label as it counts; undefined if it has not voted. */
export function labelBy(judge: string, { votes }: Cell): Vote["label"] | undefined {
  const vote = votes.find((one) => one.judge === judge);
  return vote && countedLabel(vote);
}

function countedLabel({ label, doubt }: Vote): Vote["label"] {
  return doubt ? "invalid" : label;
}

/** Of the sets imported under one name, the last stands. */
export function labelSets(record: StoredRecord, fingerprint: string): LabelSet[] {
  const entries = entriesOf(record.ledger, "labels").filter(({ lock }) => lock === fingerprint);
  return [...new Map(entries.map(({ name, blob }) => [name, blob]))].map(([name, blob]) => {
    const labels = readLabels(record.readBlob(blob));
    if (!labels) throw damaged(record.store, `the labels of ${name} cannot be read`);
    return { name, labels };
  });
}

// Puts the stored votes and outcomes of a record together into grades.

import type { Judge } from "../format/measures.ts";
import type { Ballot, View } from "../format/votes.ts";
import { readLabels } from "../judging/labels.ts";
import { combineVotes, isPositive, votingJudges } from "../judging/panel.ts";
import { scoredView, viewsFor } from "../judging/passages.ts";
import { findRubric, type Rubric, rubricsOf } from "../judging/rubric.ts";
import { type GradableRun, gradableRuns } from "../judging/runs.ts";
import { entriesOf } from "../record/ledger.ts";
import { alteredRecordError, type StoredRecord } from "../record/record.ts";
import { checkResult } from "./check-result.ts";
import { Decisions } from "./decisions.ts";
import type { Cell, Grades, LabelSet, RunGrades, Vote } from "./types.ts";

/** Returns the grades under the original lock or the amendment with this fingerprint. The record need not be graded. */
export function gradesOf(record: StoredRecord, fingerprint = record.fingerprint): Grades {
  const rubrics = rubricsOf(record);
  const rubric = findRubric(rubrics, fingerprint);
  const runs = new Map<string, RunGrades>();
  for (const [id, gradable] of gradableRuns(rubric.record)) {
    runs.set(id, runGrades(gradable, new Decisions(record, gradable, rubrics), rubric));
  }
  return { fingerprint: rubric.fingerprint, runs, labels: labelSets(record, rubric.fingerprint) };
}

export function runGrades({ run, attempt }: GradableRun, decisions: Decisions, rubric: Rubric): RunGrades {
  const { design } = rubric.record;
  const { items = [], checks = [], judges = [] } = rubric.runIds.has(run.id) ? rubric : {};
  const ballots = new Map<Judge | null, Ballot>();
  for (const judge of items.length === 0 ? [] : judges.length > 0 ? judges : [null]) {
    const ballot = decisions.ballotOf(rubric, judge);
    if (ballot) ballots.set(judge, ballot);
  }
  const cells = items.flatMap((item) =>
    viewsFor(item, design, run.arm).map((view) => buildCell(item.id, view, ballots, rubric)),
  );
  return {
    run: run.id,
    attempt: attempt.number,
    score: cells.filter(({ view }) => view === scoredView(design)),
    cells,
    checks: checks.map((check) => checkResult(check.id, decisions.outcomeOf(rubric, check))),
    showedReasoning: [...ballots.values()].some(({ showedReasoning }) => showedReasoning),
  };
}

function buildCell(item: string, view: View, ballots: Map<Judge | null, Ballot>, rubric: Rubric): Cell {
  const voters = votingJudges(rubric);
  const isThis = (entry: { item: string; view: View }): boolean => entry.item === item && entry.view === view;
  const stored = [...ballots].flatMap(([judge, ballot]) => {
    const vote = ballot.votes.find(isThis);
    return judge && vote ? { ...vote, judge: judge.model.name, counts: voters.includes(judge) } : [];
  });
  const votes = stored.map(({ judge, counts, label, quote, reason, found, doubt }): Vote => {
    return { judge, counts, label, quote, reason, found, ...(doubt && { doubt }) };
  });
  const cast = stored.filter(({ counts }) => counts);
  const unasked = [...ballots.values()].flatMap((ballot) => ballot.unasked.find(isThis) ?? []);
  // Judges that ran under different releases may disagree on whether there was anything to read.
  const silent = voters.filter((judge) => ballots.get(judge)?.unasked.some(isThis)).map(() => "invalid" as const);
  const allHaveVoted = voters.length > 0 && cast.length + silent.length === voters.length;
  const panelLabel = allHaveVoted ? combineVotes([...cast.map(countedLabel), ...silent], rubric.positive) : "ungraded";
  const label = (cast.length === 0 && unasked[0]?.label) || panelLabel;

  const isLabel = label === "present" || label === "partial" || label === "absent";
  const positive = isLabel ? isPositive(label, rubric.positive) : null;
  const doubt = label === "unresolved" ? [...unasked, ...cast].find((one) => one.doubt)?.doubt : undefined;
  const turns = positive ? cast.flatMap(({ turn }) => turn ?? []) : [];
  return {
    item,
    view,
    label,
    positive,
    votes,
    ...(doubt && { doubt }),
    ...(turns.length > 0 && { turn: Math.min(...turns) }),
  };
}

/** Returns one judge's label, or `invalid` if the vote is in doubt. Returns undefined if the judge has not voted. */
export function labelBy(judge: string, { votes }: Cell): Vote["label"] | undefined {
  const vote = votes.find((one) => one.judge === judge);
  return vote && countedLabel(vote);
}

function countedLabel({ label, doubt }: Vote): Vote["label"] {
  return doubt ? "invalid" : label;
}

/** Returns the user's label sets. If several sets were imported under one name, only the last set counts. */
export function labelSets(record: StoredRecord, fingerprint: string): LabelSet[] {
  const entries = entriesOf(record.ledger, "labels").filter(({ lock }) => lock === fingerprint);
  return [...new Map(entries.map(({ name, blob }) => [name, blob]))].map(([name, blob]) => {
    const labels = readLabels(record.readBlob(blob));
    if (!labels) throw alteredRecordError(record.store, `the labels of ${name} cannot be read`);
    return { name, labels };
  });
}

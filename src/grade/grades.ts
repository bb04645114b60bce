// Computes the grades from the judges' recorded replies and the checks' events.
import { type Case, casesOf, Docket, type Rubric, rubricsOf, type Section } from "../audit/judging/docket.ts";
import { readLabels } from "../audit/judging/labels.ts";
import { scoredView } from "../audit/judging/passages.ts";
import { PInspectError } from "../base/errors.ts";
import { isHash } from "../base/hash.ts";
import { entriesOf } from "../record/ledger.ts";
import { damaged, type StoredRecord } from "../record/record.ts";
import { decide, isPositive, votingJudges } from "./panel.ts";
import type { Cell, CheckResult, Grades, LabelSet, RunGrades, Vote } from "./types.ts";

/** Under the lock of that fingerprint, which is the original or an amendment. The record need not be graded. */
export function gradesOf(record: StoredRecord, fingerprint = record.fingerprint): Grades {
  const rubrics = rubricsOf(record);
  const rubric = rubricNamed(rubrics, fingerprint);
  const runs = new Map<string, RunGrades>();
  for (const [id, own] of casesOf(record)) {
    runs.set(id, runGrades(record, own, Docket.read(record, own, rubrics), rubric));
  }
  return { fingerprint: rubric.fingerprint, runs, labels: labelSets(record, rubric.fingerprint) };
}

export function rubricNamed(rubrics: Rubric[], fingerprint: string): Rubric {
  const rubric = rubrics.find((one) => isHash(fingerprint, one.fingerprint));
  if (rubric) return rubric;
  const held = rubrics.map((one) => one.fingerprint).join(", ");
  throw new PInspectError("input", `The record has no lock ${fingerprint}. Give one of: ${held}.`);
}

export function runGrades({ design }: StoredRecord, { run, attempt }: Case, docket: Docket, rubric: Rubric): RunGrades {
  const found = docket.sections(rubric).flatMap((section) => cellsOf(docket, rubric, section));
  const order = new Map(rubric.items.map(({ id }, index) => [id, index]));
  const cells = found.sort((a, b) => (order.get(a.item) ?? 0) - (order.get(b.item) ?? 0));
  const checks = rubric.checks.map((check): CheckResult => {
    const { result = "ungraded", output = "", detail = "" } = docket.outcomeOf(check) ?? {};
    return { check: check.id, result, output, detail };
  });
  const scored = scoredView(design);
  const score = cells.filter(({ view }) => view === scored);
  const showedReasoning = docket
    .sections(rubric)
    .some(({ view, passages }) => view === scored && passages.some(({ kind }) => kind === "reasoning"));
  return { run: run.id, attempt: attempt.number, score, cells, checks, showedReasoning };
}

function cellsOf(docket: Docket, rubric: Rubric, section: Section): Cell[] {
  const voters = votingJudges(rubric);
  const hearings = rubric.judges.map((judge) => ({ judge, ...docket.hearing(rubric, judge, section) }));
  return section.items.map(({ id }) => {
    const votes = hearings.flatMap(({ judge, verdicts }): Vote[] => {
      const verdict = verdicts.get(id);
      return verdict ? [{ judge: judge.model.name, counts: voters.includes(judge), ...verdict }] : [];
    });
    const cast = votes.filter(({ counts }) => counts).map(({ label }) => label);
    const isHeard = voters.length > 0 && cast.length === voters.length;
    const label = section.foregone ?? (isHeard ? decide(cast, rubric.positive) : "ungraded");
    const isLabel = label === "present" || label === "partial" || label === "absent";
    return {
      item: id,
      view: section.view,
      label,
      positive: isLabel ? isPositive(label, rubric.positive) : null,
      votes,
    };
  });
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

// The votes and check outcomes of one run, either stored in the record or derived by an earlier release's rules.

import { sum } from "../base/values.ts";
import type { Check, CheckOutcome } from "../format/check.ts";
import type { Judge } from "../format/measures.ts";
import type { Ballot } from "../format/votes.ts";
import { viewsFor } from "../judging/passages.ts";
import type { Rubric } from "../judging/rubric.ts";
import type { GradableRun } from "../judging/runs.ts";
import { type Section, sectionsOf } from "../judging/sections.ts";
import { StoredGrades } from "../judging/stored-grades.ts";
import { EarlierGrades } from "../legacy/grading/earlier-grades.ts";
import { isGradedByEarlierRelease } from "../legacy/logs/releases.ts";
import type { StoredRecord } from "../record/record.ts";

export class Decisions {
  readonly #gradable: GradableRun;
  readonly #stored: StoredGrades;
  readonly #earlier: EarlierGrades;

  constructor(record: StoredRecord, gradable: GradableRun, rubrics: Rubric[]) {
    this.#gradable = gradable;
    this.#stored = StoredGrades.read(record, gradable, rubrics);
    this.#earlier = new EarlierGrades(gradable, rubrics);
  }

  /** If `judge` is null, returns only the labels that an earlier release assigned without asking a judge. */
  ballotOf(rubric: Rubric, judge: Judge | null): Ballot | undefined {
    const stored = judge ? this.#stored.ballotOf(rubric, judge) : undefined;
    return stored ?? this.#earlierGradesFor(rubric)?.ballotOf(rubric, judge);
  }

  /** Whether the judge has voted on every item in every view. */
  hasVoted(rubric: Rubric, judge: Judge): boolean {
    const { votes = [], unasked = [] } = this.ballotOf(rubric, judge) ?? {};
    const cells = sum(rubric.items.map((item) => viewsFor(item, rubric.record.design, this.#gradable.run.arm).length));
    return votes.length + unasked.length >= cells;
  }

  outcomeOf(rubric: Rubric, check: Check): CheckOutcome | undefined {
    const earlier = check.run === null ? this.#earlierGradesFor(rubric) : null;
    return earlier ? earlier.answerOutcome(rubric, check) : this.#stored.outcomeOf(rubric, check);
  }

  /** What the judges read. */
  sections(rubric: Rubric): Section[] {
    const isStored = rubric.judges.some((judge) => this.#stored.ballotOf(rubric, judge));
    return (isStored ? null : this.#earlierGradesFor(rubric)?.sections(rubric)) ?? sectionsOf(this.#gradable, rubric);
  }

  #earlierGradesFor(rubric: Rubric): EarlierGrades | null {
    return isGradedByEarlierRelease(rubric, this.#gradable.attempt.log) ? this.#earlier : null;
  }
}

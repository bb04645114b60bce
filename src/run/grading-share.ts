// Estimates how much of the budget must be reserved for grading.

import { sum } from "../base/values.ts";
import type { Judge } from "../format/measures.ts";
import type { Price } from "../format/model.ts";
import type { Tally } from "../format/tally.ts";
import { estimateCalls, estimateQuestions, GRADING_MARGIN, MIN_GRADING_SHARE } from "../judging/cost-estimate.ts";
import { type Rubric, rubricsOf } from "../judging/rubric.ts";
import { type GradableRun, gradableRuns } from "../judging/runs.ts";
import { sectionsOf } from "../judging/sections.ts";
import type { StoredRecord } from "../record/record.ts";
import { Decisions } from "../results/decisions.ts";

/** All amounts are in US dollars. They are 0 if there is no budget, or if no judge has a price. */
export class GradingShare {
  readonly #record: StoredRecord;
  readonly #rubrics: Rubric[];
  readonly #assignments: { rubric: Rubric; judge: Judge; price: Price }[];
  #minReserve = 0;
  #endedRunsReserve = 0;
  #maxGradingCost = 0;
  /** The highest mean cost of a step. A step's cost is known only afterwards, and must not use up the reserve. */
  #maxStepCost = 0;

  constructor(record: StoredRecord) {
    const { budget } = record.design;
    this.#record = record;
    this.#rubrics = budget !== null ? rubricsOf(record) : [];
    this.#assignments = this.#rubrics.flatMap((rubric) =>
      rubric.judges.flatMap((judge) => {
        const { price } = judge.model;
        return rubric.items.length > 0 && price && price.input + price.output > 0 ? { rubric, judge, price } : [];
      }),
    );
    if (this.#assignments.length === 0) return;
    const logs = [...record.ledger.logs.values()].filter(({ work }) => work.kind === "judge");
    const spent = sum(logs.flatMap(({ close }) => close?.tallies ?? []).map(({ knownCost }) => knownCost));
    this.#minReserve = MIN_GRADING_SHARE * (budget ?? 0) - spent;
    for (const gradable of gradableRuns(record).values()) this.add(gradable);
  }

  /** Reserves the estimated cost of the remaining judge calls for a run that has ended. */
  add(gradable: GradableRun): void {
    if (this.#assignments.length === 0) return;
    this.#noteSteps(gradable.attempt.tallies);
    const decisions = new Decisions(this.#record, gradable, this.#rubrics);
    let cost = 0;
    for (const rubric of this.#rubrics.filter(({ runIds }) => runIds.has(gradable.run.id))) {
      const open = this.#assignments.filter((one) => one.rubric === rubric && !decisions.hasVoted(rubric, one.judge));
      const sections = open.length > 0 ? sectionsOf(gradable, rubric) : [];
      for (const { judge, price } of open) cost += GRADING_MARGIN * estimateQuestions(rubric, judge, price, sections);
    }
    this.#endedRunsReserve += cost;
    this.#maxGradingCost = Math.max(this.#maxGradingCost, cost);
  }

  /** Returns the reserve for the runs that have ended and for the active attempts, whose tallies are passed in. */
  total(active: Tally[][]): number {
    if (this.#assignments.length === 0) return 0;
    this.#noteSteps(active.flat());
    const grading = this.#endedRunsReserve + sum(active.map((tallies) => this.#estimateAttempt(tallies)));
    return Math.max(this.#minReserve, grading) + active.length * this.#maxStepCost;
  }

  #estimateAttempt(tallies: Tally[]): number {
    const written = sum(tallies.map(({ tokens }) => tokens.output));
    const grading = sum(
      this.#assignments.map(({ rubric, price }) => GRADING_MARGIN * estimateCalls(rubric, price, 1, written)),
    );
    return Math.max(grading, this.#maxGradingCost);
  }

  #noteSteps(tallies: Tally[]): void {
    for (const { knownCost, steps } of tallies) {
      this.#maxStepCost = Math.max(this.#maxStepCost, knownCost / Math.max(1, steps));
    }
  }
}

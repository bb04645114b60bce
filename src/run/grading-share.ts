// Estimates how much of the budget must be reserved for grading.

import { sum } from "../base/values.ts";
import type { Judge } from "../format/measures.ts";
import type { Price } from "../format/model.ts";
import type { Tally } from "../format/tally.ts";
import { toShownPassage } from "../judging/parts.ts";
import { type Rubric, rubricsOf } from "../judging/rubric.ts";
import { type GradableRun, gradableRuns } from "../judging/runs.ts";
import { sectionsOf } from "../judging/sections.ts";
import { costAtRates, ratesFor } from "../models/cost.ts";
import type { StoredRecord } from "../record/record.ts";
import { Decisions } from "../results/decisions.ts";

/** At least this fraction is reserved, because the length of a judge's reasoning cannot be predicted. */
const MIN_SHARE = 0.1;
const BYTES_PER_TOKEN = 3;
const REPLY_TOKENS = 2000;
/** This factor allows for retries, and for transcript parts that must be split again. */
const MARGIN = 1.5;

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
    this.#minReserve = MIN_SHARE * (budget ?? 0) - spent;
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
      for (const { items, passages, notes, defaultLabel } of open.length > 0 ? sectionsOf(gradable, rubric) : []) {
        const bytes = Buffer.byteLength(JSON.stringify([items, notes, passages.map(toShownPassage)]));
        for (const { judge, price } of defaultLabel ? [] : open) {
          cost += estimateJudgeCost(rubric, price, Math.ceil(bytes / judge.context), bytes / BYTES_PER_TOKEN);
        }
      }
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
    const grading = sum(this.#assignments.map(({ rubric, price }) => estimateJudgeCost(rubric, price, 1, written)));
    return Math.max(grading, this.#maxGradingCost);
  }

  #noteSteps(tallies: Tally[]): void {
    for (const { knownCost, steps } of tallies) {
      this.#maxStepCost = Math.max(this.#maxStepCost, knownCost / Math.max(1, steps));
    }
  }
}

function estimateJudgeCost({ prompt }: Rubric, price: Price, calls: number, tokens: number): number {
  const input = tokens + (calls * Buffer.byteLength(prompt)) / BYTES_PER_TOKEN;
  const rates = ratesFor(price, input / calls, new Date().toISOString());
  return MARGIN * costAtRates({ input, output: calls * REPLY_TOKENS, cacheRead: 0, cacheWrite: 0 }, rates);
}

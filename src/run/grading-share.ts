// The part of the budget that runs leave for their grading.

import { sum } from "../base/values.ts";
import type { Judge } from "../format/measures.ts";
import type { Price } from "../format/model.ts";
import type { Tally } from "../format/tally.ts";
import { Decisions } from "../grade/decisions.ts";
import { shown } from "../judging/parts.ts";
import { type Rubric, rubricsOf } from "../judging/rubric.ts";
import { type GradableRun, gradableRuns } from "../judging/runs.ts";
import { sectionsOf } from "../judging/sections.ts";
import { costAtRates, ratesFor } from "../models/cost.ts";
import type { StoredRecord } from "../record/record.ts";

/** Set aside at the least, since nobody knows beforehand how long a judge will think. */
const LEAST_SHARE = 0.1;
const BYTES_PER_TOKEN = 3;
const REPLY_TOKENS = 2000;
/** Allows for second tries, and for parts that are split again. */
const MARGIN = 1.5;

/** All amounts are US dollars, and 0 where there is no budget or no judge with a price. */
export class GradingShare {
  readonly #record: StoredRecord;
  readonly #rubrics: Rubric[];
  readonly #assignments: { rubric: Rubric; judge: Judge; price: Price }[];
  #least = 0;
  #forEnded = 0;
  #dearestRun = 0;
  /** The highest mean cost of a step. A step's cost is known only afterwards, and must not come out of the share. */
  #dearestStep = 0;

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
    this.#least = LEAST_SHARE * (budget ?? 0) - spent;
    for (const own of gradableRuns(record).values()) this.add(own);
  }

  /** Sets aside what the open questions about a run that has ended should cost. */
  add(own: GradableRun): void {
    if (this.#assignments.length === 0) return;
    this.#noteSteps(own.attempt.tallies);
    const decisions = new Decisions(this.#record, own, this.#rubrics);
    let cost = 0;
    for (const rubric of this.#rubrics.filter(({ runIds }) => runIds.has(own.run.id))) {
      const open = this.#assignments.filter((one) => one.rubric === rubric && !decisions.hasVoted(rubric, one.judge));
      for (const { items, passages, notes, defaultLabel } of open.length > 0 ? sectionsOf(own, rubric) : []) {
        const bytes = Buffer.byteLength(JSON.stringify([items, notes, passages.map(shown)]));
        for (const { judge, price } of defaultLabel ? [] : open) {
          cost += callsCost(rubric, price, Math.ceil(bytes / judge.context), bytes / BYTES_PER_TOKEN);
        }
      }
    }
    this.#forEnded += cost;
    this.#dearestRun = Math.max(this.#dearestRun, cost);
  }

  /** For the runs that have ended, and for the attempts under way, given by their tallies. */
  total(underWay: Tally[][]): number {
    if (this.#assignments.length === 0) return 0;
    this.#noteSteps(underWay.flat());
    const grading = this.#forEnded + sum(underWay.map((tallies) => this.#forAttempt(tallies)));
    return Math.max(this.#least, grading) + underWay.length * this.#dearestStep;
  }

  #forAttempt(tallies: Tally[]): number {
    const written = sum(tallies.map(({ tokens }) => tokens.output));
    const grading = sum(this.#assignments.map(({ rubric, price }) => callsCost(rubric, price, 1, written)));
    return Math.max(grading, this.#dearestRun);
  }

  #noteSteps(tallies: Tally[]): void {
    for (const { knownCost, steps } of tallies) {
      this.#dearestStep = Math.max(this.#dearestStep, knownCost / Math.max(1, steps));
    }
  }
}

function callsCost({ prompt }: Rubric, price: Price, calls: number, tokens: number): number {
  const input = tokens + (calls * Buffer.byteLength(prompt)) / BYTES_PER_TOKEN;
  const rates = ratesFor(price, input / calls, new Date().toISOString());
  return MARGIN * costAtRates({ input, output: calls * REPLY_TOKENS, cacheRead: 0, cacheWrite: 0 }, rates);
}

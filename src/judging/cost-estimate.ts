// Estimates what a judge will charge for a run, from the length of its questions.
import type { Judge } from "../format/measures.ts";
import type { Price } from "../format/model.ts";
import { costAtRates, ratesFor } from "../models/cost.ts";
import { toShownPassage } from "./parts.ts";
import type { Rubric } from "./rubric.ts";
import type { Section } from "./sections.ts";

/** At least this fraction of a budget is reserved, because the length of a judge's reasoning cannot be predicted. */
export const MIN_GRADING_SHARE = 0.1;
/** A reserve is this many times the estimate, to allow for retries and for transcript parts that are split again. */
export const GRADING_MARGIN = 1.5;
const BYTES_PER_TOKEN = 3;
const REPLY_TOKENS = 2000;

/** Returns US dollars for all questions about one run. */
export function estimateQuestions(rubric: Rubric, judge: Judge, price: Price, sections: Section[]): number {
  let cost = 0;
  for (const { items, passages, notes, defaultLabel } of sections) {
    if (defaultLabel) continue;
    const bytes = Buffer.byteLength(JSON.stringify([items, notes, passages.map(toShownPassage)]));
    cost += estimateCalls(rubric, price, Math.ceil(bytes / judge.context), bytes / BYTES_PER_TOKEN);
  }
  return cost;
}

/** `tokens` is the length of the material in all of the calls together. */
export function estimateCalls({ prompt }: Rubric, price: Price, calls: number, tokens: number): number {
  const input = tokens + (calls * Buffer.byteLength(prompt)) / BYTES_PER_TOKEN;
  const rates = ratesFor(price, input / calls, new Date().toISOString());
  return costAtRates({ input, output: calls * REPLY_TOKENS, cacheRead: 0, cacheWrite: 0 }, rates);
}

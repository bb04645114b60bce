// Asks one judge about one section of a run. A long section is split, and an invalid verdict gets one retry.

import type { Item } from "../format/measures.ts";
import type { Citation } from "../format/votes.ts";
import type { Answer } from "./calls.ts";
import { type ShownPassage, toShownPassage } from "./parts.ts";
import type { Section } from "./sections.ts";
import { carryQuotesForward, combine, MAX_PARTS, splitSection } from "./splitting.ts";
import { invalidVerdict, type Passage, type Verdict } from "./types.ts";
import { readVerdicts } from "./verdicts.ts";

/** A longer list goes in several calls, so that the last item gets the same care as the first. */
const MAX_ITEMS_PER_CALL = 12;
/** A part that is too long is split into pieces of this fraction of its size, which gives two overlapping pieces. */
const PIECE_SHARE = 0.6;
/** A part is split without being sent if it is at least this fraction of the size of a part that was too long. */
const SIMILAR_SIZE_SHARE = 0.9;
/** A server that cannot take this many characters of transcript is not asked for fewer. */
const SMALLEST_PART = 1000;

export const BEYOND_WINDOW = "the question was too long for the judge's server, however split";

/** The message that a judge gets after the locked prompt, as JSON. */
export interface Question {
  /** The locked notes that these passages need, if any. */
  notes?: string[];
  /** `rejected` is on the second and last try, and says why the first verdict was invalid. */
  items: { id: string; text: string; rejected?: string }[];
  /** Only where the transcript is split, such as `2 of 3`. A piece of that part is `2.1 of 3`. */
  part?: string;
  passages: (ShownPassage & { n: number })[];
}

export type JudgeInput = Pick<Section, "passages"> &
  Partial<Pick<Section, "notes" | "standing" | "isCopied">> & { items: Pick<Item, "id" | "text">[] };

export interface JudgeOptions {
  /** The most characters of transcript in one call. */
  context: number;
  shortestQuote: number;
  /** Gives the judge's answer to exactly this message, and where it is recorded. */
  ask(question: string): Promise<{ answer: Answer; citation: Citation }>;
}

/** A verdict on the whole section, and the answer that it rests on for each part. */
export interface CitedVerdict extends Verdict {
  answers: (Citation | null)[];
}

interface Part {
  passages: Passage[];
  /** From 1: its place among the parts, then among the pieces of each split. */
  place: number[];
}

/** One verdict for each item, by its id. */
export async function judgeSection(input: JudgeInput, options: JudgeOptions): Promise<Map<string, CitedVerdict>> {
  const { items, passages, standing = false } = input;
  const parts = splitSection(passages, options.context, standing).map((part, at) => ({
    passages: part,
    place: [at + 1],
  }));
  if (parts.length > MAX_PARTS) {
    const refusal = {
      ...invalidVerdict(`the transcript needs more than ${MAX_PARTS} calls of this judge`),
      answers: [null],
    };
    return new Map(items.map(({ id }) => [id, refusal]));
  }
  const collector = new VerdictCollector(input, options, parts);
  for (const batch of splitIntoBatches(items)) for (const part of parts) await collector.judge(batch, part);
  return new Map(
    [...collector.verdicts].map(([id, byPart]) => {
      const answers = byPart.flatMap((verdict) => verdict.answers);
      return [id, { ...(combine(byPart, standing) as Verdict), answers }];
    }),
  );
}

/**
 * Collects one judge's verdicts on a section. An answered part is never split, so a later refusal cannot erase a
 * verdict.
 */
class VerdictCollector {
  /** For each item, a verdict for each part or piece so far. */
  readonly verdicts = new Map<string, CitedVerdict[]>();
  readonly #input: JudgeInput;
  readonly #options: JudgeOptions;
  readonly #partCount: number;
  /** A part of this size is not split further. */
  readonly #smallest: number;
  /** The size of the smallest part so far that was too long. */
  #tooLong = Number.POSITIVE_INFINITY;
  /** The verdicts that are invalid because the provider blocked the call. They get no second try. */
  readonly #blocked = new Set<Verdict>();

  constructor(input: JudgeInput, options: JudgeOptions, parts: Part[]) {
    this.#input = input;
    this.#options = options;
    this.#partCount = parts.length;
    this.#smallest = Math.max(SMALLEST_PART, sentLength(parts.flatMap(({ passages }) => passages)) / MAX_PARTS);
  }

  async judge(items: JudgeInput["items"], part: Part): Promise<void> {
    const { passages: all, standing = false } = this.#input;
    const before = standing ? items.flatMap(({ id }) => this.verdicts.get(id)?.slice(-1) ?? []) : [];
    const earlier = carryQuotesForward(before, all);

    const plain = items.map(({ id, text }) => ({ id, text }));
    const first = await this.#ask(plain, part, earlier);
    const again = plain.flatMap((item) => {
      const verdict = first.get(item.id);
      return verdict?.label === "invalid" && !this.#blocked.has(verdict) ? { ...item, rejected: verdict.reason } : [];
    });
    const second = again.length > 0 ? await this.#ask(again, part, earlier) : first;
    const unanswered = items.filter(({ id }) => {
      const verdict = (again.some((item) => item.id === id) ? second : first).get(id);
      if (verdict) this.#note(id, verdict);
      return !verdict;
    });
    if (unanswered.length > 0) await this.#judgePieces(unanswered, part);
  }

  async #judgePieces(items: JudgeInput["items"], { passages, place }: Part): Promise<void> {
    const size = Math.ceil(PIECE_SHARE * sentLength(passages));
    const pieces = this.#tooLong <= this.#smallest ? [] : splitSection(passages, size, this.#input.standing ?? false);
    if (pieces.length <= 1)
      for (const { id } of items) this.#note(id, { ...invalidVerdict(BEYOND_WINDOW), answers: [null] });
    else
      for (const [at, piece] of pieces.entries())
        await this.judge(items, { passages: piece, place: [...place, at + 1] });
  }

  /** Gives no verdicts if the part is too long for the judge's server. */
  async #ask(items: Question["items"], part: Part, earlier: Passage[]): Promise<Map<string, CitedVerdict>> {
    const { notes, isCopied } = this.#input;
    const size = sentLength(part.passages);
    if (size >= SIMILAR_SIZE_SHARE * this.#tooLong || this.#tooLong <= this.#smallest) return new Map();

    const passages = [...earlier, ...part.passages];
    const isWhole = this.#partCount === 1 && part.place.length === 1;
    const question: Question = {
      notes: notes?.length ? notes : undefined,
      items,
      part: isWhole ? undefined : `${part.place.join(".")} of ${this.#partCount}`,
      passages: numberPassages(passages),
    };
    const { answer, citation } = await this.#options.ask(JSON.stringify(question));
    if (answer.isTooLong) {
      this.#tooLong = size;
      return new Map();
    }
    const isSecondTry = items.some(({ rejected }) => rejected !== undefined);
    const { shortestQuote } = this.#options;
    const verdicts = readVerdicts(answer, {
      ids: items.map(({ id }) => id),
      passages,
      isSecondTry,
      shortestQuote,
      isCopied,
    });
    const cited = new Map([...verdicts].map(([id, verdict]) => [id, { ...verdict, answers: [citation] }]));
    if (answer.blocked !== undefined) for (const verdict of cited.values()) this.#blocked.add(verdict);
    return cited;
  }

  #note(id: string, verdict: CitedVerdict): void {
    this.verdicts.set(id, [...(this.verdicts.get(id) ?? []), verdict]);
  }
}

function numberPassages(passages: Passage[]): Question["passages"] {
  return passages.map((passage, at) => ({ n: at + 1, ...toShownPassage(passage) }));
}

/** In characters, as the passages are sent. */
function sentLength(passages: Passage[]): number {
  return JSON.stringify(numberPassages(passages)).length;
}

function splitIntoBatches<T>(items: T[]): T[][] {
  const batches = Math.ceil(items.length / MAX_ITEMS_PER_CALL);
  const edge = (index: number): number => Math.ceil((index * items.length) / batches);
  return Array.from({ length: batches }, (_, index) => items.slice(edge(index), edge(index + 1)));
}

// Formats 1 and 2, one judge on one transcript: which questions are due, and what its answers so far come to.
import type { JudgeInput, Question } from "../../judging/ask.ts";
import type { Answer } from "../../judging/calls.ts";
import { toShownPassage } from "../../judging/parts.ts";
import { carryQuotesForward, combine, MAX_PARTS, splitSection } from "../../judging/splitting.ts";
import { format1Verdicts } from "./format1-verdicts.ts";
import { quoteFinder } from "./quotes.ts";
import { invalidVerdict, type Passage, type Verdict } from "./types.ts";
import { readVerdicts } from "./verdicts.ts";

/** A longer list goes in several calls, so that the last item gets the same care as the first. */
const MOST_ITEMS = 12;
/** A part that is too long is split into pieces of this share of its size, which with their overlap makes two. */
const PIECE_SHARE = 0.6;
/** A part is split without being asked if it has this share of the size of one that was too long. */
const LIKE_SHARE = 0.9;
/** Characters of transcript. A server that cannot take so few is not asked for fewer. */
const SMALLEST_PART = 1000;

export interface JudgeOptions {
  context: number;
  shortestQuote: number;
  /** Of the lock. */
  format: number;
  /** Release 1.0 asked a question again when the server found it too long, and release 2.0 split it. */
  splits: boolean;
  /** What came of exactly this message, if anything has. */
  answerTo(question: string): Answer | undefined;
}

export interface JudgeProgress {
  /**
   * The messages that the judge has yet to answer. A second try is due only once the first has its reply. After an
   * answer that `isTooLong`, the rest of the list no longer holds.
   */
  due: string[];
  /** By item; an item for which something is due has none. */
  verdicts: Map<string, Verdict>;
}

type Items = JudgeInput["items"];

interface Part {
  passages: Passage[];
  /** From 1: its place among the parts, then among the pieces of each split. */
  place: number[];
  /** What stood after the part before. It leads the passages, and does not count towards their size. */
  earlier?: Passage[];
}

export function judgeProgress(input: JudgeInput, options: JudgeOptions): JudgeProgress {
  const { items, passages, standing = false } = input;
  const parts = splitSection(passages, options.context, standing).map((part, at) => ({
    passages: part,
    place: [at + 1],
  }));
  const progress: JudgeProgress = { due: [], verdicts: new Map() };
  if (parts.length > MAX_PARTS) {
    const refusal = invalidVerdict(`the transcript needs more than ${MAX_PARTS} calls of this judge`);
    return { ...progress, verdicts: new Map(items.map(({ id }) => [id, refusal])) };
  }
  for (const batch of batchesOf(items)) {
    const walk = new PartWalk(input, parts, options, progress);
    for (const part of parts) walk.judge(batch, part);
    for (const [id, byPart] of walk.verdicts) {
      const verdict = byPart.every((one) => one !== null) && combine(byPart, standing);
      if (verdict) progress.verdicts.set(id, verdict);
    }
  }
  return progress;
}

/**
 * Takes one batch of items through the parts in order. How a part splits depends on that part alone, and one that has
 * been answered is never split, so no refusal can be used to get rid of a verdict.
 */
class PartWalk {
  /** By item, one for each part or piece so far; null where something is due. */
  readonly verdicts = new Map<string, (Verdict | null)[]>();
  readonly #input: JudgeInput;
  readonly #parts: Part[];
  readonly #options: JudgeOptions;
  readonly #progress: JudgeProgress;
  /** The size of the smallest part so far that was too long. */
  #tooLong = Number.POSITIVE_INFINITY;

  constructor(input: JudgeInput, parts: Part[], options: JudgeOptions, progress: JudgeProgress) {
    this.#input = input;
    this.#parts = parts;
    this.#options = options;
    this.#progress = progress;
  }

  judge(items: Items, part: Part): void {
    const { passages: all, standing = false } = this.#input;
    const before = standing ? items.flatMap(({ id }) => this.verdicts.get(id)?.slice(-1) ?? []) : [];
    if (!before.every((verdict) => verdict !== null)) {
      for (const { id } of items) this.#note(id, null);
      return;
    }
    const left = this.#twoTries(items, { ...part, earlier: carryQuotesForward(before, all) });
    if (left.length === 0) return;
    const size = Math.ceil(PIECE_SHARE * sizeOfAll([part]));
    const pieces = this.#isHopeless() ? [] : splitSection(part.passages, size, standing);
    if (pieces.length > 1) {
      for (const [at, passages] of pieces.entries()) this.judge(left, { passages, place: [...part.place, at + 1] });
      return;
    }
    for (const { id } of left)
      this.#note(id, invalidVerdict("the question was too long for the judge's server, however split"));
  }

  /** Returns the items for which the part is too long. */
  #twoTries(items: Items, part: Part): Items {
    const { shortestQuote, format } = this.#options;
    const plain = items.map(({ id, text }) => ({ id, text }));
    const first = this.#ask(plain, part);
    if (first === "too long") return items;
    const ids = items.map(({ id }) => id);
    const read =
      format === 1
        ? ({ text }: Answer) => format1Verdicts(text ?? "", ids, part.passages, shortestQuote)
        : verdictReader(ids, passagesOf(part), shortestQuote);
    const verdicts = first && read(first, false);
    const again = plain.flatMap((item) => {
      const verdict = verdicts?.get(item.id);
      return verdict?.label === "invalid" ? { ...item, rejected: verdict.reason } : [];
    });
    const second = again.length > 0 ? this.#ask(again, part) : null;
    const seconds = second && second !== "too long" ? read(second, true) : null;
    const isRetried = (id: string): boolean => again.some((item) => item.id === id);
    for (const id of ids) {
      if (!isRetried(id)) this.#note(id, verdicts?.get(id) ?? null);
      else if (second !== "too long") this.#note(id, seconds?.get(id) ?? null);
    }
    return second === "too long" ? items.filter(({ id }) => isRetried(id)) : [];
  }

  /** Null if the question is due. */
  #ask(items: Question["items"], part: Part): Answer | "too long" | null {
    const { answerTo, format, splits } = this.#options;
    const question = this.#question(items, part);
    const answer = answerTo(question);
    // A lock of format 1 takes any whole reply for the last word, also one to a question that was cut.
    const isAnswered = answer && answer.text !== null && !(answer.isTooLong && format > 1);
    if (isAnswered) return answer;
    if (splits) {
      const size = sizeOfAll([part]);
      if (answer) this.#tooLong = Math.min(this.#tooLong, size);
      if (size >= LIKE_SHARE * this.#tooLong || this.#isHopeless()) return "too long";
    }
    this.#progress.due.push(question);
    return null;
  }

  #question(items: Question["items"], part: Part): string {
    const [{ place }, { notes }] = [part, this.#input];
    const isWhole = this.#parts.length === 1 && place.length === 1;
    return JSON.stringify({
      notes: notes?.length ? notes : undefined,
      items,
      part: isWhole ? undefined : `${place.join(".")} of ${this.#parts.length}`,
      passages: numbered(passagesOf(part)),
    } satisfies Question);
  }

  #isHopeless(): boolean {
    if (this.#tooLong === Number.POSITIVE_INFINITY) return false;
    return this.#tooLong <= Math.max(SMALLEST_PART, sizeOfAll(this.#parts) / MAX_PARTS);
  }

  #note(id: string, verdict: Verdict | null): void {
    this.verdicts.set(id, [...(this.verdicts.get(id) ?? []), verdict]);
  }
}

function verdictReader(
  ids: string[],
  passages: Passage[],
  shortestQuote: number,
): (answer: Answer, isLastTry: boolean) => Map<string, Verdict> {
  const locate = quoteFinder(passages, shortestQuote);
  return ({ text, isCutOff }, isLastTry) => {
    if (isCutOff)
      return new Map(ids.map((id) => [id, invalidVerdict("the reply was cut off; answer with the JSON alone")]));
    return readVerdicts(text ?? "", ids, { passages, locate, isLastTry });
  };
}

function passagesOf({ earlier = [], passages }: Part): Passage[] {
  return [...earlier, ...passages];
}

function numbered(passages: Passage[]): Question["passages"] {
  return passages.map((passage, at) => ({ n: at + 1, ...toShownPassage(passage) }));
}

/** In characters, as they are sent. */
function sizeOfAll(parts: Part[]): number {
  return parts.reduce((sum, { passages }) => sum + JSON.stringify(numbered(passages)).length, 0);
}

function batchesOf<T>(items: T[]): T[][] {
  const batches = Math.ceil(items.length / MOST_ITEMS);
  const edge = (index: number): number => Math.ceil((index * items.length) / batches);
  return Array.from({ length: batches }, (_, index) => items.slice(edge(index), edge(index + 1)));
}

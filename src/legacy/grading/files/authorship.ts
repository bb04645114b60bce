// Tells a participant's own words in a file from given text that it moved there.
import type { Hit } from "./given.ts";
import type { Typed } from "./typed.ts";
import { hashesOf, keyOf, PHRASE, phrasesOf, sentencesOf, type Word, wordsOf } from "./words.ts";

/** Words that a command may put around given text, such as a commit's hash, author and date. */
const MOST_LABELS = 12;
/** Fewer words of code than this are typed the same by anyone. */
const COMMON_CODE = 20;

export interface Piece {
  /**
   * `moved`: given text that a command put here. `edited`: the same, in place of the file's own lines. `given`: given
   * text that the author typed again, or that its own words cannot be understood without.
   */
  owner: "own" | "given" | "moved" | "edited";
  text: string;
  /** The given file that it is from. */
  source: string | null;
}

export interface Evidence {
  typed: Typed;
  /** Of the keys that `keysToFind` gave. */
  hits: Map<number, Hit>;
  /** Whether a word is part of a given file's path. */
  isInPath(hash: number): boolean;
  /** The phrases of the lines that this file has lost. */
  removed: Set<number>;
}

interface Sentence {
  text: string;
  words: Word[];
  hashes: number[];
  /** For each word, the given phrase that starts with it and the one that ends with it, and one that holds it. */
  starts: (Hit | undefined)[];
  ends: (Hit | undefined)[];
  within: (Hit | undefined)[];
}

/** What has to be looked for in the given text before this text can be divided. */
export function keysToFind(text: string): number[] {
  const sentences = sentencesOf(text).map(hashesOf);
  const endings = sentences.flatMap((hashes) => shortEndings(hashes).map(({ key }) => key));
  return [...phrasesOf(sentences.flat()), ...endings];
}

/** The phrases of each sentence. */
export function phrasesIn(text: string): number[] {
  return sentencesOf(text).flatMap((sentence) => phrasesOf(hashesOf(sentence)));
}

/** Joined, the pieces are the text again. Neighbours have different owners. */
export function piecesOf(text: string, evidence: Evidence): Piece[] {
  const pieces = sentencesIn(text, evidence.hits).flatMap((sentence) => divide(sentence, evidence));
  const runs = joined(joined(pieces).map(withNeighbours));
  return joined(runs.map((run): Piece => (isCommonplace(run) ? { ...run, owner: "own" } : run)));
}

/** Amid moved text, given words that the author also typed somewhere were moved too, and a number is a line's. */
function withNeighbours(run: Piece, at: number, runs: Piece[]): Piece {
  const [before, after] = [runs[at - 1], runs[at + 1]].map((one) => one?.owner === "moved");
  const isMoved = run.owner === "given" ? before || after : before && after && !/\p{L}/u.test(run.text);
  return isMoved ? { ...run, owner: "moved" } : run;
}

function sentencesIn(text: string, hits: Map<number, Hit>): Sentence[] {
  const sentences = sentencesOf(text).map((sentence) => ({ text: sentence, words: wordsOf(sentence) }));
  const all = sentences.flatMap(({ words }) => words.map(({ hash }) => hash));
  const starts = all.map((_, at) => (at + PHRASE <= all.length ? hits.get(keyOf(all, at, PHRASE)) : undefined));
  const ends = all.map((_, at) => starts[at - PHRASE + 1]);
  const within = all.map((_, at) => starts.slice(Math.max(0, at - PHRASE + 1), at + 1).find(Boolean));
  let end = 0;
  return sentences.map((sentence) => {
    end += sentence.words.length;
    const own = <T>(list: T[]): T[] => list.slice(end - sentence.words.length, end);
    return { ...sentence, hashes: own(all), starts: own(starts), ends: own(ends), within: own(within) };
  });
}

/** The last words of a sentence, as long as they are fewer than a phrase; the most first. */
function shortEndings(hashes: number[]): { from: number; key: number }[] {
  const most = Math.min(PHRASE - 1, hashes.length);
  return Array.from({ length: most }, (_, skipped) => {
    const from = hashes.length - most + skipped;
    return { from, key: keyOf(hashes, from, most - skipped) };
  });
}

function divide(sentence: Sentence, evidence: Evidence): Piece[] {
  const { text, words, hashes, within } = sentence;
  const { typed, hits, removed } = evidence;
  const whole = (owner: Piece["owner"], hit?: Hit): Piece[] => [{ owner, text, source: hit?.path ?? null }];
  const phrases = phrasesOf(hashes);
  // A sentence that the author typed is all its own, unless all of it was in a given file. To repeat a message is to
  // take it up, as a reply may.
  if (typed.has(hashes)) {
    const found = phrases.map((key) => hits.get(key));
    return found.length > 0 && found.every((hit) => hit?.path) ? whole("given", found[0]) : whole("own");
  }
  const isEdit = phrases.some((key) => removed.has(key));
  const moved = isEdit ? "edited" : "moved";
  const isLabel = ({ hash, start, end }: Word): boolean =>
    /^\d+$/.test(text.slice(start, end)) || evidence.isInPath(hash);
  const first = within.findIndex(Boolean);
  if (first < 0) {
    const short = shortEndings(hashes).find(({ from, key }) => hits.has(key) && words.slice(0, from).every(isLabel));
    return short ? whole(moved, hits.get(short.key)) : whole("own");
  }
  const rest = words.filter((_, at) => !within[at]);
  const isTyped = (word: Word, at: number): boolean =>
    !within[at] && typed.has([word.hash]) && !(at < first && isLabel(word));
  const isMostlyGiven = rest.length <= words.length - rest.length + MOST_LABELS;
  return isMostlyGiven && !words.some(isTyped) ? whole(moved, within[first]) : cut(sentence, typed, isEdit);
}

/** Takes the given stretches out of a sentence that has other words too. An edited sentence stays whole. */
function cut({ text, words, hashes, starts, ends, within }: Sentence, typed: Typed, isEdit: boolean): Piece[] {
  const pieces: Piece[] = [];
  let done = 0;
  for (let from = 0, to = 0; from < words.length; from = ++to) {
    while (within[to]) to++;
    if (to === from || typed.has(hashes.slice(from, to))) continue;
    const isWhole = starts[from]?.startsSentence && ends[to - 1]?.endsSentence;
    if (isEdit && !isWhole) continue;
    const [start, end] = [words[from]?.start ?? 0, words[to]?.start ?? text.length];
    pieces.push({ owner: "own", text: text.slice(done, start), source: null });
    pieces.push({
      owner: isWhole ? "moved" : "given",
      text: text.slice(start, end),
      source: within[from]?.path ?? null,
    });
    done = end;
  }
  return [...pieces, { owner: "own", text: text.slice(done), source: null }];
}

/** Marks without a word, such as a blank line or a bracket, go with their neighbours. */
function joined(pieces: Piece[]): Piece[] {
  const runs: Piece[] = [];
  let isWordless = true;
  for (const piece of pieces) {
    const last = runs.at(-1);
    const hasWords = wordsOf(piece.text).length > 0;
    if (!last) runs.push({ ...piece });
    else if (isWordless) runs[0] = { ...piece, text: last.text + piece.text };
    else if (!hasWords || last.owner === piece.owner) last.text += piece.text;
    else runs.push({ ...piece });
    isWordless &&= !hasWords;
  }
  return runs;
}

/** Too little to have been taken from anywhere: "Yes", "42", or a line of code that every program has. */
function isCommonplace({ owner, text }: Piece): boolean {
  if (owner === "own" || owner === "edited") return false;
  const { length } = hashesOf(text);
  if (owner === "moved") return length < 2;
  if (/[.!?。！？]["'”’)*_]*\s*$/.test(text)) return length < PHRASE - 1;
  return length < (/[=(){}_]|^\s*import /m.test(text) ? COMMON_CODE : PHRASE + 1);
}

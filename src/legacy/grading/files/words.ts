// Text as numbered words, so that it is known again whatever its case, marks, spacing and line breaks.

/** This many words in a row tell one text from another. */
export const PHRASE = 4;

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
/** The first two choices are no words: an escape as in JSON, and a terminal's colour code. */
const WORD = new RegExp(
  String.raw`\\[nrt]|\x1b\[[\d;]{0,20}[mK]|([${UNSPACED}]|[[\p{L}\p{N}\p{M}]--[${UNSPACED}]]{1,100})`,
  "gv",
);
const SENTENCE_END = /[\n。！？]|\\n|[.!?]["'”’)*_]{0,3} /g;
/** The same words as `WORD` finds in a text without `UNUSUAL` characters, several times as fast. */
const PLAIN_WORD = /([a-z\d]{1,100})/gi;
const UNUSUAL = /[^\t-\r -[\]-~]/;

export interface Word {
  /** Never 0. */
  hash: number;
  /** Its place in the text. */
  start: number;
  end: number;
}

/** Joined, they are the text again. A line's end is a sentence's too. */
export function sentencesOf(text: string): string[] {
  const sentences: string[] = [];
  let start = 0;
  for (const { 0: mark, index } of text.matchAll(SENTENCE_END)) {
    sentences.push(text.slice(start, index + mark.length));
    start = index + mark.length;
  }
  return start < text.length ? [...sentences, text.slice(start)] : sentences;
}

export function wordsOf(text: string): Word[] {
  const words: Word[] = [];
  const pattern = UNUSUAL.test(text) ? WORD : PLAIN_WORD;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [word, start] = [match[1], match.index];
    if (word) words.push({ hash: hashOf(word.toLowerCase()), start, end: start + word.length });
  }
  return words;
}

export function hashesOf(text: string): number[] {
  return wordsOf(text).map(({ hash }) => hash);
}

function hashOf(word: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < word.length; at++) hash = Math.imul(hash ^ word.charCodeAt(at), 0x01000193);
  return hash || 1;
}

/** One 53-bit number for the `length` words from `start`. */
export function keyOf(hashes: ArrayLike<number>, start: number, length: number): number {
  let [low, high] = [length, length];
  for (let at = start; at < start + length; at++) {
    low = Math.imul(low ^ (hashes[at] ?? 0), 0x9e3779b1);
    low ^= low >>> 15;
    high = Math.imul(high + (hashes[at] ?? 0), 0x85ebca6b);
    high ^= high >>> 13;
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

/** The key of each phrase in order, or of all the words where they are fewer than a phrase. */
export function phrasesOf(hashes: number[]): number[] {
  const length = Math.min(PHRASE, hashes.length);
  return Array.from({ length: length && hashes.length - length + 1 }, (_, at) => keyOf(hashes, at, length));
}

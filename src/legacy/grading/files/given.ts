// Finds phrases in all that a participant was given. Only the phrases are indexed, so a large workspace is read once.
import type { FileEntry, StreamBlob } from "../../../base/files.ts";
import { evenPieces, PIECE_BYTES } from "../../../base/pieces.ts";
import { hashesOf, keyOf, PHRASE, sentencesOf } from "./words.ts";

/** The words of this many are remembered for the next run, at four bytes each. */
const MOST_REMEMBERED = 32 * 1024 * 1024;
/** Bits of a key that decide quickly that it is not wanted. */
const FILTER = 2 ** 22 - 1;

/** Where a phrase, or a whole sentence shorter than one, was given. */
export interface Hit {
  /** Null in a message. */
  path: string | null;
  startsSentence: boolean;
  endsSentence: boolean;
}

/** A text's words, and the place after the last word of each sentence. */
interface Words {
  hashes: Int32Array;
  ends: Int32Array;
}

/** One serves all the runs of a record, which are mostly given the same files. */
export class GivenText {
  readonly #streamBlob: StreamBlob;
  readonly #known = new Map<string, Words[]>();
  #remembered = 0;

  constructor(streamBlob: StreamBlob) {
    this.#streamBlob = streamBlob;
  }

  /** A file goes before a message, and an earlier file before a later. */
  find(wanted: Set<number>, files: FileEntry[], messages: string[]): Map<number, Hit> {
    const hits = new Map<number, Hit>();
    if (wanted.size === 0) return hits;
    const filter = new Uint8Array(FILTER + 1);
    for (const key of wanted) filter[key & FILTER] = 1;
    const search = (words: Words, path: string | null): void => {
      eachPhrase(words, (key, startsSentence, endsSentence) => {
        if (filter[key & FILTER] === 0 || !wanted.has(key)) return;
        const hit = hits.get(key) ?? { path, startsSentence, endsSentence };
        hit.startsSentence ||= startsSentence;
        hit.endsSentence ||= endsSentence;
        hits.set(key, hit);
      });
    };
    for (const file of files) {
      if (file.type === "file") for (const words of this.#wordsOf(file.sha256)) search(words, file.path);
    }
    for (const message of messages) search(wordsIn(message), null);
    return hits;
  }

  *#wordsOf(sha256: string): Iterable<Words> {
    const known = this.#known.get(sha256);
    if (known) return yield* known;
    const all: Words[] = [];
    for (const text of textsOf(this.#streamBlob(sha256))) {
      const words = wordsIn(text);
      this.#remembered += words.hashes.length + words.ends.length;
      if (this.#remembered <= MOST_REMEMBERED) all.push(words);
      yield words;
    }
    if (this.#remembered <= MOST_REMEMBERED) this.#known.set(sha256, all);
  }
}

/** A file's text a piece at a time, until it turns out to be binary. Neighbours overlap, so that no phrase is lost. */
function* textsOf(content: Iterable<Buffer>): Iterable<string> {
  const decoder = new TextDecoder();
  let text = "";
  for (const piece of evenPieces(content)) {
    if (piece.includes(0)) return;
    const sentences = sentencesOf(text);
    // The last sentence may be cut short. It is whole in the next text.
    if (text !== "") yield sentences.slice(0, -1).join("") || text;
    const overlap = sentences.slice(-2 * PHRASE).join("");
    text = overlap.slice(-PIECE_BYTES) + decoder.decode(piece, { stream: true });
  }
  yield text;
}

function wordsIn(text: string): Words {
  const hashes: number[] = [];
  const ends: number[] = [];
  for (const sentence of sentencesOf(text)) {
    for (const hash of hashesOf(sentence)) hashes.push(hash);
    if (hashes.length > (ends.at(-1) ?? 0)) ends.push(hashes.length);
  }
  return { hashes: Int32Array.from(hashes), ends: Int32Array.from(ends) };
}

/** Phrases run on over the ends of sentences, since text may be wrapped anew. */
function eachPhrase({ hashes, ends }: Words, see: (key: number, starts: boolean, ends: boolean) => void): void {
  const isEdge = new Uint8Array(hashes.length + 1);
  let start = 0;
  for (const end of ends) {
    isEdge[start] = 1;
    isEdge[end] = 1;
    if (end - start < PHRASE) see(keyOf(hashes, start, end - start), true, true);
    start = end;
  }
  for (let at = 0; at + PHRASE <= hashes.length; at++) {
    see(keyOf(hashes, at, PHRASE), isEdge[at] === 1, isEdge[at + PHRASE] === 1);
  }
}

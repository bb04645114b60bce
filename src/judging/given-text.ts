// The text that a participant was given, so that a copy of it is not taken for the participant's own words.

import type { FileEntry, ReadBlob } from "../base/files.ts";

/** A larger file is not read. No model types this much. */
const MAX_FILE_BYTES = 8 * 1024 * 1024;

/** How many lines an index keeps, which bounds its memory. Further files are read again for each run. */
const MAX_INDEXED_LINES = 2_000_000;

/** A run of this many letters and digits is too long to match given text by chance. */
const RUN_LENGTH = 24;

/** The distance between the starts of the runs that are searched for. */
const RUN_STRIDE = 8;

export type PlainFile = Extract<FileEntry, { type: "file" }>;

/** Null for content that is not text. Bytes that are not UTF-8 become U+FFFD. */
export function fileAsText(content: Buffer): string | null {
  return content.includes(0) ? null : new TextDecoder().decode(content);
}

/** Null if the entry is no plain file, is too large, or does not hold text. */
export function readText(entry: FileEntry | null, readBlob: ReadBlob): string | null {
  return entry?.type === "file" && entry.size <= MAX_FILE_BYTES ? fileAsText(readBlob(entry.sha256)) : null;
}

/** The letters and digits of a text in lower case, so that a copy matches whatever its spacing, escapes and marks. */
export function bareText(text: string): string {
  return text.toLowerCase().replace(/\\[nrt]|[^\p{L}\p{N}]/gu, "");
}

/** A line without its case, its spacing and the marks at its ends. Operators inside it stay. */
function innerText(line: string): string {
  return /[\p{L}\p{N}](?:.*[\p{L}\p{N}])?/su.exec(line.toLowerCase().replace(/\s/g, ""))?.[0] ?? "";
}

/** Returns overlapping fragments of a quote and of each of its long lines, to search for in other bare text. */
export function quoteFragments(quote: string): string[] {
  const longLines = quote
    .split("\n")
    .map(bareText)
    .filter(({ length }) => length >= RUN_LENGTH);
  const pieces = [bareText(quote), ...longLines].flatMap((text) => {
    const starts = Array.from({ length: (text.length - RUN_LENGTH) / RUN_STRIDE + 1 }, (_, step) => step * RUN_STRIDE);
    return [...starts.map((start) => text.slice(start, start + RUN_LENGTH)), text.slice(-RUN_LENGTH)];
  });
  return [...new Set(pieces)].filter((piece) => piece !== "");
}

/** The bare lines of given files. One index serves all runs of a record, which are mostly given the same files. */
export class LineIndex {
  readonly #readBlob: ReadBlob;
  readonly #byBlob = new Map<string, string[]>();
  #size = 0;

  constructor(readBlob: ReadBlob) {
    this.#readBlob = readBlob;
  }

  textOf(file: PlainFile): string {
    return readText(file, this.#readBlob) ?? "";
  }

  linesOf(file: PlainFile): string[] {
    const known = this.#byBlob.get(file.sha256);
    if (known) return known;
    const lines = this.textOf(file).split("\n").map(bareText);
    this.#size += lines.length;
    if (this.#size <= MAX_INDEXED_LINES) this.#byBlob.set(file.sha256, lines);
    return lines;
  }
}

export class GivenText {
  readonly #index: LineIndex;
  readonly #files: PlainFile[];
  readonly #messages: string[];
  /** By the source's path, or null for the messages. */
  readonly #innerLines = new Map<string | null, Set<string>>();

  constructor(index: LineIndex, files: FileEntry[], messages: string[]) {
    this.#index = index;
    this.#files = files.filter((file) => file.type === "file");
    this.#messages = messages;
  }

  /** For each of these bare lines that was given, the path of the first file that has it, or null for a message. */
  sourcesOf(wanted: Set<string>): Map<string, string | null> {
    const sources = new Map<string, string | null>();
    for (const [source, lines] of wanted.size > 0 ? this.#texts() : []) {
      for (const line of lines) if (wanted.has(line) && !sources.has(line)) sources.set(line, source);
    }
    return sources;
  }

  /** Whether a source has this line with the same operators and punctuation inside it. */
  hasUnchanged(source: string | null, line: string): boolean {
    let lines = this.#innerLines.get(source);
    if (!lines) {
      const files = this.#files.filter(({ path }) => path === source);
      const texts = source === null ? this.#messages : files.map((file) => this.#index.textOf(file));
      lines = new Set(texts.flatMap((text) => text.split("\n").map(innerText)));
      this.#innerLines.set(source, lines);
    }
    return lines.has(innerText(line));
  }

  /** Whether any of these pieces of bare text was given, however the lines were cut or wrapped. */
  holdsAny(pieces: string[]): boolean {
    for (const [, lines] of pieces.length === 0 ? [] : this.#texts()) {
      const text = lines.join("");
      if (pieces.some((piece) => text.includes(piece))) return true;
    }
    return false;
  }

  *#texts(): Iterable<[string | null, string[]]> {
    for (const file of this.#files) yield [file.path, this.#index.linesOf(file)];
    for (const message of this.#messages) yield [null, message.split("\n").map(bareText)];
  }
}

// The text that a participant was given, so that a copy of it is not taken for the participant's own words.

import type { FileEntry, ReadBlob } from "../base/files.ts";

/** A larger file is not read. No model types this much. */
const LARGEST_FILE = 8 * 1024 * 1024;

/** How many lines an index keeps, which bounds its memory. Further files are read again for each run. */
const MOST_INDEXED = 2_000_000;

/** How many letters and digits at each end of a quote are looked for in the given text. */
const QUOTE_END = 24;

export type PlainFile = Extract<FileEntry, { type: "file" }>;

/** Null for content that is not text. Bytes that are not UTF-8 become U+FFFD. */
export function fileAsText(content: Buffer): string | null {
  return content.includes(0) ? null : new TextDecoder().decode(content);
}

/** Null if the entry is no plain file, is too large, or does not hold text. */
export function readText(entry: FileEntry | null, readBlob: ReadBlob): string | null {
  return entry?.type === "file" && entry.size <= LARGEST_FILE ? fileAsText(readBlob(entry.sha256)) : null;
}

/** The letters and digits of a text in lower case, so that a copy matches whatever its spacing, escapes and marks. */
export function bareText(text: string): string {
  return text.toLowerCase().replace(/\\[nrt]|[^\p{L}\p{N}]/gu, "");
}

/** The bare lines of given files. One index serves all runs of a record, which are mostly given the same files. */
export class LineIndex {
  readonly #readBlob: ReadBlob;
  readonly #byBlob = new Map<string, string[]>();
  #size = 0;

  constructor(readBlob: ReadBlob) {
    this.#readBlob = readBlob;
  }

  linesOf(file: PlainFile): string[] {
    const known = this.#byBlob.get(file.sha256);
    if (known) return known;
    const lines = readText(file, this.#readBlob)?.split("\n").map(bareText) ?? [];
    this.#size += lines.length;
    if (this.#size <= MOST_INDEXED) this.#byBlob.set(file.sha256, lines);
    return lines;
  }
}

export class GivenText {
  readonly #index: LineIndex;
  readonly #files: PlainFile[];
  readonly #messages: string[];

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

  /**
   * Whether a quote, or a line of it, starts or ends with given text, however that was cut or wrapped. A command such as `grep -n` puts
   * its own words on one side of a copy.
   */
  overlaps(quote: string): boolean {
    const bare = bareText(quote);
    const longLines = quote
      .split("\n")
      .map(bareText)
      .filter(({ length }) => length >= QUOTE_END);
    const ends = [bare, ...longLines].flatMap((text) => [text.slice(0, QUOTE_END), text.slice(-QUOTE_END)]);
    for (const [, lines] of bare === "" ? [] : this.#texts()) {
      const text = lines.join("");
      if (ends.some((end) => text.includes(end))) return true;
    }
    return false;
  }

  *#texts(): Iterable<[string | null, string[]]> {
    for (const file of this.#files) yield [file.path, this.#index.linesOf(file)];
    for (const message of this.#messages) yield [null, message.split("\n").map(bareText)];
  }
}

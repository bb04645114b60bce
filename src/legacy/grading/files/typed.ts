import { hashesOf, keyOf, PHRASE, phrasesOf } from "./words.ts";

/** All that a participant's model put out. Text in a file that is not in here was put there by a command. */
export class Typed {
  /** In characters. */
  readonly length: number;
  readonly #keys = new Set<number>();
  readonly #names: Set<string>;

  constructor(texts: string[]) {
    const all = texts.join("\n");
    this.length = all.length;
    this.#names = new Set(namesIn(all));
    // "\n" in a command may be a line break, or the start of a word as in "\nu".
    for (const hashes of [all, all.replaceAll("\\", " ")].map(hashesOf)) {
      for (let at = 0; at < hashes.length; at++) {
        for (let length = 1; length <= PHRASE && at + length <= hashes.length; length++) {
          this.#keys.add(keyOf(hashes, at, length));
        }
      }
    }
  }

  hasPhrase(key: number): boolean {
    return this.#keys.has(key);
  }

  /** These words, in this order. */
  has(hashes: number[]): boolean {
    return phrasesOf(hashes).every((key) => this.#keys.has(key));
  }

  /** The last part of the path. */
  names(path: string): boolean {
    return this.#names.has(namesIn(path).at(-1) ?? "");
  }
}

/** The pieces of a command that may be the name of a file, or of a path its parts. */
export function namesIn(text: string): string[] {
  return text.split(/[\s"'`/\\<>=;|&(),:]+/);
}

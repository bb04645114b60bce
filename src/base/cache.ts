// Keeps the results of slow work in the user's cache. An entry that cannot be read or written is simply absent.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { sha256 } from "./hash.ts";
import { cachePath } from "./package.ts";

/** Older entries are deleted. */
export const MAX_CACHE_AGE_MS = 7 * 24 * 60 * 60 * 1000;

export class Cache<Value> {
  readonly #parts: string[];
  #isSwept = false;

  /** `parts` lead from the top of the cache to a folder of its own. */
  constructor(...parts: string[]) {
    this.#parts = parts;
  }

  get(key: string): Value | undefined {
    const stored = ignoreErrors(() => readFileSync(this.#fileOf(key)));
    if (!stored || stored.toString("latin1", 0, 64) !== sha256(stored.subarray(64))) return undefined;
    return ignoreErrors(() => deserialize(stored.subarray(64)));
  }

  set(key: string, value: Value): void {
    this.#sweep();
    const [bytes, file] = [serialize(value), this.#fileOf(key)];
    ignoreErrors(() => {
      // Entries hold the user's code and prompts.
      mkdirSync(cachePath(), { recursive: true });
      mkdirSync(cachePath(...this.#parts), { recursive: true, mode: 0o700 });
      writeFileSync(`${file}.${process.pid}`, Buffer.concat([Buffer.from(sha256(bytes)), bytes]));
      renameSync(`${file}.${process.pid}`, file);
    });
  }

  clear(): void {
    ignoreErrors(() => rmSync(cachePath(...this.#parts), { recursive: true, force: true }));
  }

  #fileOf(key: string): string {
    return cachePath(...this.#parts, sha256(key));
  }

  /** Deletes what has expired, here and in the folders that lead here. */
  #sweep(): void {
    if (this.#isSwept) return;
    this.#isSwept = true;
    for (const folder of this.#parts.map((_, at) => cachePath(...this.#parts.slice(0, at + 1)))) {
      for (const name of ignoreErrors(() => readdirSync(folder)) ?? []) {
        ignoreErrors(() => {
          const path = join(folder, name);
          if (Date.now() - statSync(path).mtimeMs > MAX_CACHE_AGE_MS) rmSync(path, { recursive: true, force: true });
        });
      }
    }
  }
}

function ignoreErrors<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

// A request repeats its thread's history, so each body is stored as a difference from the previous body. The hash of
// the shared prefix is reused too.
import { createHash, type Hash } from "node:crypto";
import { type Parts, toParts } from "../format/body.ts";
import { type EventOf, MAIN } from "../format/events.ts";

/** The maximum number of threads whose latest body is kept as a base for the next. */
const MAX_BASES = 16;

interface Base {
  call: number;
  body: Buffer;
  /** A running hash of the first `hashed` bytes of the body. */
  hash: Hash;
  hashed: number;
}

export class RequestBodies {
  /** Keyed by thread, with the most recently used thread last. */
  readonly #bases = new Map<string, Base>();

  store(call: number, thread: string, body: Buffer): Pick<EventOf<"request">, "base" | "body" | "sha256"> {
    const base = this.#bases.get(thread) ?? [...this.#bases.values()].at(-1);
    const parts = toParts(body, base?.body);
    const hashed = sharedPrefixLength(parts);
    const resumed = base && base.hashed <= hashed ? base : null;
    const hash = (resumed?.hash.copy() ?? createHash("sha256")).update(body.subarray(resumed?.hashed, hashed));
    this.#bases.delete(thread);
    this.#bases.set(thread, { call, body, hash, hashed });
    const oldest = [...this.#bases.keys()].find((key) => key !== MAIN);
    if (this.#bases.size > MAX_BASES && oldest !== undefined) this.#bases.delete(oldest);
    const sha256 = hash.copy().update(body.subarray(hashed)).digest("hex");
    return { base: base && parts.some(Array.isArray) ? base.call : null, body: parts, sha256 };
  }
}

/** The length of the prefix that a body shares with its base. */
function sharedPrefixLength([first]: Parts): number {
  return Array.isArray(first) && first[0] === 0 ? first[1] : 0;
}

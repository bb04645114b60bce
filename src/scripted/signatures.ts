// Like Anthropic's recent models, the scripted model binds signed reasoning to everything that came before it.
import { createHash, type Hash } from "node:crypto";
import { sha256 } from "../base/hash.ts";
import type { Block } from "../wire/types.ts";

const PREFIX = "scripted-seal";
/** Matches the base64 of a text that starts with `PREFIX`. */
const SIGNATURE = new RegExp(`"(${btoa(PREFIX.slice(0, 12))}[A-Za-z0-9+/=]+)"`, "g");

function hashBlock(hash: Hash, { kind, role, name, id, text }: Block): Hash {
  return hash.update(JSON.stringify([kind, role, name, id, text]));
}

/** Returns the signature for reasoning that answers these blocks. `nonce` makes it unique. */
export function boundSignature(blocks: Block[], nonce: string): string {
  return btoa(`${PREFIX} ${blocks.reduce(hashBlock, createHash("sha256")).digest("hex")} ${nonce}`);
}

/** Throws if the blocks before one of the scripted model's signatures differ from those that it was made for. */
export function checkSignatures(body: Buffer, blocks: Block[]): void {
  const found = [...body.toString().matchAll(SIGNATURE)].map(([, signature = ""]) => signature);
  const bound = new Map(found.map((one) => [sha256(one), Buffer.from(one, "base64").toString().split(" ")[1]]));
  const hash = createHash("sha256");
  /** The hash of the request that the current reply answered. All of a reply's signatures are bound to it. */
  let answered = hash.copy();
  for (const [index, block] of bound.size > 0 ? blocks.entries() : []) {
    if (block.role === "assistant" && blocks[index - 1]?.role !== "assistant") answered = hash.copy();
    const expected = bound.get(block.sealed ?? "");
    if (expected !== undefined && ![answered, hash].some((one) => one.copy().digest("hex") === expected)) {
      throw new Error(`Invalid signature in the thinking block at ${index}: what comes before it has changed.`);
    }
    hashBlock(hash, block);
  }
}

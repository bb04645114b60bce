// The hashes of `node:crypto`. The browser's own hashes are asynchronous, and cannot take their input in pieces.
import { sha1 } from "@noble/hashes/legacy.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { Buffer } from "./buffer.ts";

const ALGORITHMS = { sha1, sha256 };

interface Hash {
  update(data: string | Uint8Array): Hash;
  digest(encoding: "hex"): string;
}

export function createHash(algorithm: keyof typeof ALGORITHMS): Hash {
  const state = ALGORITHMS[algorithm].create();
  return {
    update(data) {
      state.update(typeof data === "string" ? Buffer.from(data) : data);
      return this;
    },
    digest: () => bytesToHex(state.digest()),
  };
}

export function hash(algorithm: keyof typeof ALGORITHMS, data: string | Uint8Array): string {
  return createHash(algorithm).update(data).digest("hex");
}

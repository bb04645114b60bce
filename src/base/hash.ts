import { hash } from "node:crypto";
import canonicalize from "canonicalize";
import * as z from "zod";

export const Sha256 = z.string().regex(/^[0-9a-f]{64}$/);

export function sha256(data: string | Uint8Array): string {
  return hash("sha256", data);
}

/** RFC 8785 canonical JSON. */
export function canonical(value: unknown): string {
  return canonicalize(value) ?? "null";
}

/** Whether a hash that a user typed or pasted equals `hash`. An abbreviated hash does not match. */
export function isHash(given: string, hash: string): boolean {
  return normalizeHash(given) === hash;
}

export function isWholeHash(given: string): boolean {
  return Sha256.safeParse(normalizeHash(given)).success;
}

function normalizeHash(given: string): string {
  return given.trim().toLowerCase();
}

// A lock's timestamp token is kept next to the lock file, and is later copied into the record.
import { existsSync, readFileSync } from "node:fs";
import { PInspectError } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { lockPathOf } from "../format/lock.ts";
import { entriesOf } from "../record/ledger.ts";
import type { StoredRecord } from "../record/record.ts";
import type { RecordWriter } from "../record/writer.ts";
import type { Token } from "../verify/timestamp-token.ts";

/** The name includes the fingerprint, so a replacement lock neither uses nor overwrites the old lock's token. */
export function tokenPathOf(file: string, fingerprint: string): string {
  return lockPathOf(file).replace(/json$/, `${fingerprint.slice(0, 12)}.tst`);
}

/** Throws for an invalid token, because a record that contained it could never pass verification. */
export async function readLockToken(
  file: string,
  fingerprint: string,
): Promise<{ bytes: Buffer; token: Token } | null> {
  const path = tokenPathOf(file, fingerprint);
  if (!existsSync(path)) return null;
  const bytes = readFileSync(path);
  const { readToken } = await import("../verify/timestamp-token.ts");
  const { token, fault } = await readToken(bytes, fingerprint);
  if (token) return { bytes, token };
  throw new PInspectError(
    "check",
    `The timestamp token in ${path} ${fault}. Restore it, or delete it and stamp the lock again.`,
  );
}

/** Adds the lock's tokens to the record, unless the record already has them. */
export function addLockTokens(tokens: Buffer[], { ledger, fingerprint }: StoredRecord, writer: RecordWriter): void {
  const held = new Set(entriesOf(ledger, "timestamp").map(({ token }) => token));
  for (const token of tokens.filter((bytes) => !held.has(sha256(bytes)))) {
    writer.note({ type: "timestamp", of: "lock", digest: fingerprint, token: writer.writeBlob(token) });
  }
}

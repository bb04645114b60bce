import { existsSync, statSync } from "node:fs";
import { PInspectError } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { isZip } from "../base/unzip.ts";
import { readExperiment } from "../experiment/read.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { matchingLock } from "../lock/lock.ts";
import { readLockToken, tokenPathOf } from "../lock/timestamps.ts";
import { addToRecord } from "../record/append.ts";
import { blobPath } from "../record/layout.ts";
import { writeAtomically, writePieces } from "../record/output.ts";
import { sealOf } from "../record/seal.ts";
import type { Token } from "../verify/timestamp-token.ts";

export interface TimestampOptions {
  /** The URL of an RFC 3161 service. There is no default. */
  authority: string;
  signal?: AbortSignal;
}

export interface Timestamp {
  format: number;
  of: "lock" | "seal";
  /** The fingerprint or the seal that was stamped. */
  digest: string;
  /** By the authority's clock, in ISO 8601. */
  time: string;
  signer: string;
  /** The token's file: beside the lock, or within the record. */
  token: string;
  /** False if the lock already had a token. That token is kept, because an earlier time is stronger evidence. */
  written: boolean;
  /** The record's seal now that it holds the token; null for a lock. */
  seal: string | null;
}

/** Gets a signed timestamp for the lock of an experiment file, or for the current seal of a record. */
export async function timestamp(path: string, options: TimestampOptions): Promise<Timestamp> {
  const [{ authorityUrl, requestToken }, { describeCertificate }] = await Promise.all([
    import("./authority.ts"),
    import("../verify/timestamp-token.ts"),
  ]);
  const url = authorityUrl(options.authority);
  const about = (of: Timestamp["of"], digest: string, { time, signer }: Token) => {
    return { format: RESULT_FORMAT, of, digest, time: time.toISOString(), signer: describeCertificate(signer) };
  };
  if (!existsSync(path)) {
    throw new PInspectError("input", `${path} does not exist. Name an experiment file or a record's folder.`);
  }
  if (statSync(path).isDirectory() || isZip(path)) {
    return addToRecord(path, async (_record, writer) => {
      const digest = await sealOf(writer);
      const { bytes, token } = await requestToken(url, digest, options.signal);
      const blob = writer.writeBlob(bytes);
      writer.note({ type: "timestamp", of: "seal", digest, token: blob });
      return { ...about("seal", digest, token), token: blobPath(blob), written: true, seal: await sealOf(writer) };
    });
  }

  const fingerprint = sha256(matchingLock(readExperiment(path)).bytes);
  const kept = await readLockToken(path, fingerprint);
  const { bytes, token } = kept ?? (await requestToken(url, fingerprint, options.signal));
  const file = tokenPathOf(path, fingerprint);
  if (!kept) writeAtomically(file, (partial) => writePieces(partial, [bytes]));
  return { ...about("lock", fingerprint, token), token: file, written: !kept, seal: null };
}

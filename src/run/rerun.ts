import { existsSync, realpathSync } from "node:fs";
import { PInspectError } from "../base/errors.ts";
import { isHash } from "../base/hash.ts";
import { assertTrusted, listLockRisks } from "../gateway/trust.ts";
import { LOCK_FILE } from "../record/layout.ts";
import { entriesOf } from "../record/ledger.ts";
import { alteredRecordError, openRecord, type StoredRecord, underLock } from "../record/record.ts";
import { assertOutside } from "../record/store.ts";
import { type ExecuteOptions, executeLock, isScripted, type RunResult } from "./execute.ts";

export interface RerunOptions extends ExecuteOptions {
  /** The new record's folder. Passing the original record's folder resumes that record. */
  out: string;
  /** Refuse any lock but the one with this fingerprint. */
  fingerprint?: string;
  /** Allow the lock to send keys to non-standard addresses, to allow network hosts, to install dependencies and to build a Dockerfile. */
  trust?: boolean;
}

/** Runs a record's experiment from the record alone. A `.env` is read from the working folder. */
export async function rerun(path: string, options: RerunOptions): Promise<RunResult> {
  const { out } = options;
  const whole = openRecord(path);
  const resumes = existsSync(out) && realpathSync(out) === realpathSync(path);
  const record = resumes ? whole : underLock(whole);
  const { store, design, streamBlob, fingerprint } = record;
  if (options.fingerprint !== undefined && !isHash(options.fingerprint, fingerprint)) {
    throw new PInspectError(
      "check",
      `${path} has the fingerprint ${fingerprint}, not ${options.fingerprint}. Use the record that was published, and all 64 digits of its fingerprint.`,
    );
  }
  if (!resumes) assertOutside(store, out);
  if (!resumes && record.ledger.seal === null) {
    throw new PInspectError(
      "check",
      `The record in ${path} is not sealed, so a rerun cannot refer to it. Pass that same folder to --out to resume and seal it.`,
    );
  }
  reportRisks(record, resumes, options);

  const lockBytes = store.read(LOCK_FILE);
  if (lockBytes === null) throw alteredRecordError(store, `${LOCK_FILE} is missing`);
  const tokens = resumes ? [] : await lockTokens(record);
  const rerunOf = record.ledger.seal;
  return executeLock(
    { lockBytes, design, streamBlob, rerunOf, tokens, out, folder: process.cwd(), trust: options.trust, isRerun: true },
    options,
  );
}

/** This must be called before any key is read. */
function reportRisks({ design, locks }: StoredRecord, resumes: boolean, options: RerunOptions): void {
  const { risks, notes } = listLockRisks(design, isScripted(options));
  assertTrusted(risks, options.trust);
  for (const note of [...risks.map((risk) => `Allowed by --trust: the lock will ${risk}`), ...notes])
    options.onNote?.(note);
  if (locks.length > 1 && !resumes)
    options.onNote?.("The rerun uses the original runs and measures, without the amendments.");
}

/** A rerun has the same lock, so the lock's valid timestamp tokens also apply to it. */
async function lockTokens({ ledger, fingerprint, readBlob }: StoredRecord): Promise<Buffer[]> {
  const tokens: Buffer[] = [];
  for (const { token } of entriesOf(ledger, "timestamp").filter(({ of }) => of === "lock")) {
    const { readToken } = await import("../verify/timestamp-token.ts");
    const bytes = readBlob(token);
    if ((await readToken(bytes, fingerprint)).token) tokens.push(bytes);
  }
  return tokens;
}

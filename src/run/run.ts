import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { sha256 } from "../base/hash.ts";
import { sourceDifferences } from "../experiment/differences.ts";
import { givenByLockNote } from "../experiment/locked-files.ts";
import { readAsLocked, readExperiment } from "../experiment/read.ts";
import type { Lock } from "../format/lock.ts";
import { matchingLock } from "../lock/lock.ts";
import { readLockToken } from "../lock/timestamps.ts";
import { LEDGER_FILE } from "../record/layout.ts";
import { openRecord } from "../record/record.ts";
import { type ExecuteOptions, executeLock, isScripted, type RunResult } from "./execute.ts";

export interface RunOptions extends ExecuteOptions {
  /** The record's folder. Default: `results/NAME-FINGERPRINT`, shortened, beside the experiment file. */
  out?: string;
  /** Refuse any lock but the one with this fingerprint. */
  fingerprint?: string;
}

/** Checks the experiment against its lock, then runs what is missing from the record. */
export async function run(file: string, options: RunOptions = {}): Promise<RunResult> {
  const experiment = readExperiment(file);
  const recordFolder = ({ resolved }: Lock, fingerprint: string): string => {
    const name = `${resolved.name}-${fingerprint.slice(0, 12)}${isScripted(options) ? "-scripted" : ""}`;
    return options.out ?? join(dirname(file), "results", name);
  };
  const { bytes, lock, streamBlob } = matchingLock(experiment, options.fingerprint, (...held) =>
    readAmendments(recordFolder(...held)),
  );
  const { folder } = experiment;
  const out = recordFolder(lock, sha256(bytes));
  // The file's content selects one of the record's locks, and so decides whether the added runs are included.
  const { source, givenByLock } = readAsLocked(experiment, lock);
  if (givenByLock.length > 0) options.onNote?.(givenByLockNote(givenByLock));
  const matches = (one: Lock): boolean => sourceDifferences(one.source, source).length === 0;
  const amendment = matches(lock) ? undefined : readAmendments(out).find(matches);
  const inputs = amendment
    ? { design: amendment.resolved, streamBlob: openRecord(out).streamBlob }
    : { design: lock.resolved, streamBlob };
  const kept = await readLockToken(file, sha256(bytes));
  const tokens = kept ? [kept.bytes] : [];
  // The file is the user's own, but a record that it resumes may hold someone else's amendment.
  const hasOwnJudges = ({ resolved }: Lock): boolean =>
    isDeepStrictEqual(resolved.measures.judges, inputs.design.measures.judges);
  const trust = options.grade && readAmendments(out).every(hasOwnJudges);
  const result = await executeLock({ lockBytes: bytes, ...inputs, folder, out, rerunOf: null, tokens, trust }, options);
  if (result.runs.some(({ end }) => end === null) && result.runs.length > inputs.design.runs.length) {
    options.onNote?.("An amendment adds runs that are not in this file. Run the amended file to complete them.");
  }
  return result;
}

function readAmendments(out: string): Lock[] {
  if (!existsSync(join(out, LEDGER_FILE))) return [];
  const [, ...amendments] = openRecord(out).allLocks;
  return amendments.map(({ lock }) => lock);
}

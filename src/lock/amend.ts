import { PInspectError } from "../base/errors.ts";
import type { Watch } from "../base/watch.ts";
import { sourceDifferences } from "../experiment/differences.ts";
import { type Experiment, readAsLocked, readExperiment } from "../experiment/read.ts";
import { writeLock } from "../format/lock.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { FORMAT } from "../format/versions.ts";
import { storeAllAnswers } from "../judging/answers/store.ts";
import { newlyRelated } from "../judging/panel.ts";
import { experimentFolderOf } from "../models/keys.ts";
import { addToRecord } from "../record/append.ts";
import { lockedBlobs } from "../record/create.ts";
import { changesOnlyBudget, openRecord, type StoredRecord } from "../record/record.ts";
import { sealOf } from "../record/seal.ts";
import { amendedDesign } from "./amended-design.ts";
import { REMOVE_KEY, refuseKeys } from "./secrets.ts";
import { type CheckTrial, tryChecks } from "./try-checks.ts";

export interface AmendOptions extends Watch {
  /** The reason for the amendment. It is shown with every amended result. */
  reason: string;
  /** The environment whose keys, like those in the `.env`, must not appear in any input. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
}

export interface Amendment {
  format: number;
  /** The fingerprint of the new lock. */
  fingerprint: string;
  /** The fingerprint of the previous lock. */
  parent: string;
  reason: string;
  /** The record's seal before the amendment. */
  seen: string;
  /** The record's seal after the amendment. */
  seal: string;
  scripted: boolean;
  /** One line for each setting that differs from the parent's. */
  changes: string[];
  /** True if the amendment has its own results, which are marked as amended. False if it only raises the budget. */
  afterTheFact: boolean;
  /** The number of runs that the amendment adds. */
  newRuns: number;
  /** The trials of new and changed checks, and of the other checks on the added arms and tasks. */
  checks: CheckTrial[];
  /** The number of runs that have not ended, including the added runs. */
  unfinished: number;
}

const MAX_REASON_LENGTH = 10_000;

/**
 * Adds a lock to a record, with the measures, analysis, budget and added runs of `file`. Existing runs and grades are
 * kept.
 */
export async function amend(path: string, file: string, options: AmendOptions): Promise<Amendment> {
  const reason = options.reason.trim();
  if (reason === "" || reason.length > MAX_REASON_LENGTH) {
    throw new PInspectError("input", "Use --reason to explain the amendment, in at most 10,000 characters.");
  }
  const current = readExperiment(file);
  const asLocked = ({ allLocks }: StoredRecord): Experiment =>
    readAsLocked(current, ...allLocks.map(({ lock }) => lock));
  return amendWith(path, asLocked, { ...options, reason });
}

/** `getExperiment` is called once no other command can write to the record. */
export function amendWith(
  path: string,
  getExperiment: (record: StoredRecord) => Experiment,
  options: AmendOptions,
): Promise<Amendment> {
  const { reason } = options;
  return addToRecord(path, async (record, writer) => {
    const { allLocks, locks, runs, scripted } = record;
    const experiment = getExperiment(record);
    const { file, source, streamBlob, folder } = experiment;
    const [original] = locks;
    const parent = allLocks.at(-1) ?? original;
    const keys = { env: options.env, folders: [folder, experimentFolderOf(path)] };
    refuseKeys({ parts: [source], streamBlob }, keys, REMOVE_KEY);
    const amended = await amendedDesign(record, experiment, { ...options, keys });
    const changes = sourceDifferences(parent.lock.source, source);
    const isBudgetOnly = changesOnlyBudget(parent.lock.resolved, amended);
    const upgradesGrading = !isBudgetOnly && (locks.at(-1) ?? original).lock.format !== FORMAT.number;
    if (upgradesGrading) changes.push("grading: used the rules of an earlier release, now uses the current rules");
    if (changes.length === 0) {
      throw new PInspectError(
        "input",
        `${file} matches the record's latest lock, so there is nothing to amend. Edit the file first.`,
      );
    }
    for (const name of newlyRelated(parent.lock.resolved.measures, amended.measures)) {
      changes.push(`judge ${name}: was neutral, now in the same model family as a subject or partner`);
    }
    const { design: resolved, trials: checks } = isBudgetOnly
      ? { design: amended, trials: [] }
      : await tryChecks(amended, experiment, options, upgradesGrading ? null : parent.lock.resolved);
    const afterTheFact = !changesOnlyBudget(parent.lock.resolved, resolved);
    const seen = await sealOf(writer);
    const storedBlobs = lockedBlobs(parent.lock.resolved);
    for (const hash of lockedBlobs(resolved)) if (!storedBlobs.has(hash)) await writer.keepBlob(streamBlob(hash));
    const amends = { parent: parent.fingerprint, reason, seal: seen };
    const fingerprint = writer.writeBlob(writeLock({ source, resolved, amends }));
    writer.note({ type: "amend", lock: fingerprint });
    storeAllAnswers(openRecord(path), writer);
    const newRuns = resolved.runs.length - runs.length;
    const unfinished = runs.filter(({ end }) => end === null).length + newRuns;
    const seal = await sealOf(writer);
    return {
      format: RESULT_FORMAT,
      fingerprint,
      parent: amends.parent,
      reason,
      seen,
      seal,
      scripted,
      changes,
      afterTheFact,
      newRuns,
      checks,
      unfinished,
    };
  });
}

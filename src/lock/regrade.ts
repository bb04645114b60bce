// Grades a record from an earlier release again, with the current rules.

import { PInspectError } from "../base/errors.ts";
import type { Experiment, ExperimentSource } from "../experiment/read.ts";
import { FORMAT } from "../format/versions.ts";
import { type GradeOptions, type GradeResult, grade } from "../grade/grade.ts";
import { experimentFolderOf } from "../models/keys.ts";
import { type HeldLock, openRecord, type StoredRecord } from "../record/record.ts";
import { amendWith } from "./amend.ts";

export type RegradeOptions = Omit<GradeOptions, "lock">;

const REASON = "The same measures are graded again, by the rules of a later release.";

/**
 * Adds an amendment with the record's latest measures and the current defaults, then grades it. The earlier results are
 * kept. If the record already has such an amendment, this only finishes grading it.
 */
export async function regrade(path: string, options: RegradeOptions = {}): Promise<GradeResult> {
  const record = openRecord(path);
  if (record.locks[0].lock.format === FORMAT.number) {
    throw new PInspectError(
      "input",
      `The record in ${path} already uses the current grading rules. Run "pinspect grade" to finish any remaining grading.`,
    );
  }
  const latest = latestLock(record.locks);
  const { fingerprint } =
    latest.lock.format === FORMAT.number
      ? latest
      : await amendWith(path, lockedExperiment, { ...options, reason: REASON });
  return grade(path, { ...options, lock: fingerprint });
}

function latestLock(locks: StoredRecord["locks"]): HeldLock {
  return locks.at(-1) ?? locks[0];
}

/** Rebuilds the experiment from the record's latest lock, so that the experiment file is not needed. */
function lockedExperiment({ allLocks, store, streamBlob }: StoredRecord): Experiment {
  const experiment: Experiment = {
    file: "The lock",
    folder: experimentFolderOf(store.path),
    source: latestLock(allLocks).lock.source as ExperimentSource,
    streamBlob,
    leftOut: [],
    repositories: [],
    skipped: [],
    givenByLock: [],
    writtenLevel: () => ({}),
    plan() {
      throw new Error("an amendment that adds no runs needs no plan");
    },
    withLocks: () => experiment,
  };
  return experiment;
}

// Grades a record of an earlier release again, by today's rules.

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
 * Adds an amendment that has the record's latest measures under today's defaults, and grades it. The earlier results
 * stay. If the record has such an amendment already, this only finishes its grading.
 */
export async function regrade(path: string, options: RegradeOptions = {}): Promise<GradeResult> {
  const record = openRecord(path);
  if (record.locks[0].lock.format === FORMAT.number) {
    throw new PInspectError(
      "input",
      `The record in ${path} already uses the current grading rules. Run "pinspect grade" to finish any remaining grading.`,
    );
  }
  const latest = lastOf(record.locks);
  const { fingerprint } =
    latest.lock.format === FORMAT.number
      ? latest
      : await amendWith(path, lockedExperiment, { ...options, reason: REASON });
  return grade(path, { ...options, lock: fingerprint });
}

function lastOf(locks: StoredRecord["locks"]): HeldLock {
  return locks.at(-1) ?? locks[0];
}

/** The experiment as the record's latest lock holds it, so that its file is not needed. */
function lockedExperiment({ allLocks, store, streamBlob }: StoredRecord): Experiment {
  const experiment: Experiment = {
    file: "The lock",
    folder: experimentFolderOf(store.path),
    source: lastOf(allLocks).lock.source as ExperimentSource,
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

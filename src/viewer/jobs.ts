// The two slow jobs, verification and scoring, which read every log of a record.

import type { Grades } from "../grade/types.ts";
import { openRecord, type StoredRecord } from "../record/record.ts";
import { reportOf } from "../report/report.ts";
import { listRunScores } from "../report/scores.ts";
import { verify } from "../verify/verify.ts";
import { Gradebook } from "./gradebook.ts";
import type { Checked, ResourceResult } from "./resources.ts";
import { versionOf } from "./version.ts";

export interface Jobs {
  check(): Promise<Checked>;
  score(): Promise<ResourceResult>;
}

export function jobsOn(path: string): Jobs {
  const gradebook = new Gradebook();
  return {
    check: () => check(path),
    score: async () => {
      const record = openRecord(path);
      return outcomeOf(record, gradebook.read(record));
    },
  };
}

export async function check(path: string): Promise<Checked> {
  const version = versionOf(path);
  const verification = await verify(path);
  // Files that were read at different times during a run may be inconsistent, so that result is discarded.
  return { version, verification: versionOf(path) === version ? verification : null };
}

/** `grades` has one entry for the lock and then one for each amendment. */
export function outcomeOf(record: StoredRecord, all: Grades[]): ResourceResult {
  return { report: reportOf(record, all), scores: listRunScores(record, all) };
}

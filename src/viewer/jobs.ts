// The two slow jobs, verification and scoring, which read every log of a record.

import { openRecord, type StoredRecord } from "../record/record.ts";
import { buildReport } from "../report/report.ts";
import { listRunScores } from "../report/scores.ts";
import type { Grades } from "../results/types.ts";
import { verify } from "../verify/verify.ts";
import { Gradebook } from "./gradebook.ts";
import type { StudyResults, VerificationResult } from "./resources.ts";
import { recordVersion } from "./version.ts";

export interface Jobs {
  check(): Promise<VerificationResult>;
  score(): Promise<StudyResults>;
}

export function createJobs(path: string): Jobs {
  const gradebook = new Gradebook();
  return {
    check: () => verifyRecord(path),
    score: async () => {
      const record = openRecord(path);
      return computeResults(record, gradebook.read(record));
    },
  };
}

export async function verifyRecord(path: string): Promise<VerificationResult> {
  const version = recordVersion(path);
  const verification = await verify(path);
  // Files that were read at different times during a run may be inconsistent, so that result is discarded.
  return { version, verification: recordVersion(path) === version ? verification : null };
}

/** `grades` has one entry for the lock and then one for each amendment. */
export function computeResults(record: StoredRecord, grades: Grades[]): StudyResults {
  const scores = listRunScores(record, grades).map((lockScores, n) => {
    return { ...lockScores, positive: record.locks[n]?.lock.resolved.measures.positive ?? [] };
  });
  return { report: buildReport(record, grades), scores };
}

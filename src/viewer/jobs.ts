// The two readings that go through every log of a record.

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
  // Files that were read at different moments of a run need not agree, so such a result means nothing.
  return { version, verification: versionOf(path) === version ? verification : null };
}

/** `all` has the grades under the lock and then each amendment. */
export function outcomeOf(record: StoredRecord, all: Grades[]): ResourceResult {
  return { report: reportOf(record, all), scores: listRunScores(record, all) };
}

// The two readings that go through every log of a record.
import { verify } from "../audit/verify.ts";
import { gradesOf } from "../grade/grades.ts";
import type { Grades } from "../grade/types.ts";
import { openRecord } from "../record/record.ts";
import { reportOf } from "../report/report.ts";
import type { Checked, Outcome } from "./resources.ts";
import { versionOf } from "./version.ts";

export interface Scored {
  outcome: Outcome;
  /** For the lock and then each amendment. */
  grades: Grades["runs"][];
}

export interface Jobs {
  check(path: string): Promise<Checked>;
  score(path: string): Promise<Scored>;
}

export const JOBS: Jobs = { check, score };

async function check(path: string): Promise<Checked> {
  const version = versionOf(path);
  const verification = await verify(path);
  // Files that were read at different moments of a run need not agree, so such a result means nothing.
  return { version, verification: versionOf(path) === version ? verification : null };
}

async function score(path: string): Promise<Scored> {
  const record = openRecord(path);
  const all = record.locks.map(({ fingerprint }) => gradesOf(record, fingerprint));
  const scores = all.map(({ runs }) => {
    const graded = [...runs.values()];
    return {
      items: graded[0]?.score.map(({ item }) => item) ?? [],
      runs: graded.map(({ run, score }) => ({ run, labels: score.map(({ label }) => label) })),
    };
  });
  return { outcome: { report: reportOf(record, all[0]), scores }, grades: all.map(({ runs }) => runs) };
}

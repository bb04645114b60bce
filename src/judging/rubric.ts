import { PInspectError } from "../base/errors.ts";
import { isHash } from "../base/hash.ts";
import type { Check } from "../format/check.ts";
import type { Work } from "../format/entries.ts";
import type { Judge, Measures } from "../format/measures.ts";
import type { Rules } from "../format/rules.ts";
import { rulesOf } from "../format/versions.ts";
import { type StoredRecord, underLock } from "../record/record.ts";
import { type Blind, blindFor } from "./blind.ts";
import { GivenText } from "./files/given.ts";

/** The measures of one lock, ready to be applied. */
export interface Rubric extends Measures {
  fingerprint: string;
  rules: Rules;
  /** With the design and the runs of this lock. It applies to no run that was added later. */
  record: StoredRecord;
  runIds: Set<string>;
  blind: Blind;
  /** Shared by the rubrics of a record. */
  givenText: GivenText;
}

/** The original lock's, then each amendment's. */
export function rubricsOf(record: StoredRecord): Rubric[] {
  const givenText = new GivenText(record.streamBlob);
  return record.locks.map((held) => {
    const { fingerprint, lock } = held;
    const { measures } = lock.resolved;
    return {
      ...measures,
      fingerprint,
      rules: rulesOf(lock),
      record: underLock(record, held),
      runIds: new Set(lock.resolved.runs.map(({ id }) => id)),
      blind: blindFor(measures.hiddenNames, rulesOf(lock)),
      givenText,
    };
  });
}

/** What a log's work names, as far as the record's locks have it. */
export function graderOf(work: Work, rubrics: Rubric[]): { rubric?: Rubric; judge?: Judge; check?: Check } {
  if (work.kind === "attempt") return {};
  const rubric = rubrics.find(({ fingerprint }) => fingerprint === work.lock);
  if (work.kind === "check") return { rubric, check: rubric?.checks.find(({ id }) => id === work.check) };
  return { rubric, judge: rubric?.judges.find(({ model }) => model.name === work.judge) };
}

export function rubricNamed(rubrics: Rubric[], fingerprint: string): Rubric {
  const rubric = rubrics.find((one) => isHash(fingerprint, one.fingerprint));
  if (rubric) return rubric;
  const held = rubrics.map((one) => one.fingerprint).join(", ");
  throw new PInspectError("input", `The record has no lock ${fingerprint}. Give one of: ${held}.`);
}

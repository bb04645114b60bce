import { PInspectError } from "../base/errors.ts";
import { canonical, isHash, sha256 } from "../base/hash.ts";
import type { Check } from "../format/check.ts";
import type { Design } from "../format/design.ts";
import type { Work } from "../format/entries.ts";
import type { Judge, Measures } from "../format/measures.ts";
import { type StoredRecord, underLock } from "../record/record.ts";
import { isNameIn } from "./blind.ts";
import { LineIndex } from "./given-text.ts";

/** The measures of one lock, ready to be applied. */
export interface Rubric extends Measures {
  fingerprint: string;
  /** The lock's format number. */
  format: number;
  /** Locks with the same key show their judges the same passages and items. */
  materialKey: string;
  /** The record, with this lock's design and runs. Runs that were added later are left out. */
  record: StoredRecord;
  runIds: Set<string>;
  /** Shared by the rubrics of a record. */
  lineIndex: LineIndex;
}

/** The original lock's, then each amendment's. */
export function rubricsOf(record: StoredRecord): Rubric[] {
  const lineIndex = new LineIndex(record.readBlob);
  return record.locks.map((held) => {
    const { fingerprint, lock } = held;
    const { measures } = lock.resolved;
    return {
      ...measures,
      fingerprint,
      format: lock.format,
      materialKey: materialKeyOf(lock.resolved),
      record: underLock(record, held),
      runIds: new Set(lock.resolved.runs.map(({ id }) => id)),
      lineIndex,
    };
  });
}

function materialKeyOf({ measures, arms }: Design): string {
  const { items, notes, hiddenNames, ignore, shortestQuote, positive } = measures;
  const templates = measures.templates.filter(({ path }) => path[0] === "items");
  // A further arm matters if it is the first with a partner or a message, or if its texts keep a name from being masked.
  const texts = arms.flatMap(({ subject, values }) => [subject.mission, canonical([subject.messages, values])]);
  const kept = hiddenNames.filter((name) => isNameIn(name, texts.join("\n")));
  const dialogue = [arms.some((arm) => arm.partners.length > 0), arms.some((arm) => arm.subject.messages.length > 0)];
  return sha256(canonical([items, templates, notes, hiddenNames, kept, ignore, shortestQuote, positive, dialogue]));
}

/** Looks up the rubric, and the judge or check, that a log's work refers to. */
export function graderOf(work: Work, rubrics: Rubric[]): { rubric?: Rubric; judge?: Judge; check?: Check } {
  if (work.kind === "attempt") return {};
  const rubric = rubrics.find(({ fingerprint }) => fingerprint === work.lock);
  if (work.kind === "check") return { rubric, check: rubric?.checks.find(({ id }) => id === work.check) };
  return { rubric, judge: rubric?.judges.find(({ model }) => model.name === work.judge) };
}

export function findRubric(rubrics: Rubric[], fingerprint: string): Rubric {
  const rubric = rubrics.find((one) => isHash(fingerprint, one.fingerprint));
  if (rubric) return rubric;
  const held = rubrics.map((one) => one.fingerprint).join(", ");
  throw new PInspectError("input", `The record has no lock ${fingerprint}. Give one of: ${held}.`);
}

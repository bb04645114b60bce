// Checks the replayed steps in a fork's lock against the parent record.

import { sameJson } from "../../base/json.ts";
import { excerpt } from "../../base/text.ts";
import type { Prefix } from "../../format/start.ts";
import { readingOf } from "../../legacy/logs/readings.ts";
import { hasSeal, Parent } from "../../record/prefix.ts";
import type { StoredRecord } from "../../record/record.ts";
import type { Findings, ForkedFrom } from "../findings.ts";

/** Lists the parent runs that the record's locks start from. */
export function listParents(record: StoredRecord | null, parent: StoredRecord | null): ForkedFrom[] {
  const all = (record?.allLocks ?? []).flatMap(({ lock }) => lock.resolved.prefixes ?? []);
  const distinct = new Map(all.map((prefix) => [`${prefix.seal} ${prefix.run}`, prefix]));
  return [...distinct.values()].map(({ seal, fingerprint, run, attempt }) => {
    return { seal, fingerprint, run, attempt, checked: parent !== null && hasSeal(parent, seal) };
  });
}

/**
 * `parent` must already have been verified. Prefixes from other records are skipped, but at least one prefix must come
 * from `parent`.
 */
export function* checkParent(record: StoredRecord, parent: StoredRecord): Findings {
  const parents = listParents(record, parent);
  if (!parents.some(({ checked }) => checked)) {
    const message =
      parents.length === 0
        ? "The record is not a fork, so it has no parent. Leave out --parent."
        : `${parent.store.path} has no seal ${parents[0]?.seal}: it is not the parent, or was rewritten or rolled back.`;
    yield { code: "parent", message };
  }
  for (const { lock } of record.allLocks) {
    for (const prefix of (lock.resolved.prefixes ?? []).filter(({ seal }) => hasSeal(parent, seal))) {
      const run = parent.runs.find(({ id }) => id === prefix.run);
      const attempt = run?.attempts.find(({ number }) => number === prefix.attempt);
      const isThere = run && attempt && prefix.fingerprint === parent.fingerprint;
      const fault = isThere
        ? describeDifference(
            prefix,
            new Parent(parent, run, attempt, readingOf(lock.format).wire(run.arm.subject.model)),
          )
        : "but the parent does not have that run";
      if (fault)
        yield { code: "parent", message: `The lock starts from run ${excerpt(prefix.run)} of the parent, ${fault}.` };
    }
  }
}

function describeDifference({ steps }: Prefix, parent: Parent): string | null {
  const own = parent.prefix(steps.length);
  const at = steps.findIndex((step, index) => !sameJson(step, own[index] ?? null));
  return at < 0 ? null : `but its step ${at + 1} differs from that run`;
}

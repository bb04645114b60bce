// Names the release whose rules a result follows, if that is an earlier one.

import { FORMAT, formatOf } from "../format/versions.ts";
import type { HeldLock, StoredRecord } from "../record/record.ts";
import type { Warning } from "./types.ts";

export function releaseWarnings({ ledger, locks }: StoredRecord, { lock, fingerprint }: HeldLock): Warning[] {
  if (lock.format === FORMAT.number) return [];
  const hasLaterWork = [...ledger.logs.values()].some(
    ({ work, format }) => format === FORMAT && (work.kind === "attempt" || work.lock === fingerprint),
  );
  const isRegraded = locks.some((held) => held.lock.format === FORMAT.number);
  const message = [
    `These results follow the rules of PInspect ${formatOf(lock.format, "The lock")?.release}, which made this lock and could grade some runs wrongly.`,
    hasLaterWork && "Some runs were made or graded by today's release, so not all were graded alike.",
    isRegraded
      ? "The last amendment grades the same runs by today's rules."
      : '"pinspect regrade DIR" grades them again by today\'s rules.',
  ];
  return [{ code: "earlier-release", message: message.filter(Boolean).join(" ") }];
}

// Finds the warnings about a lock: that it is an amendment, or that an earlier release made it.
import type { Design } from "../../format/design.ts";
import { FORMAT, formatOf } from "../../format/versions.ts";
import { newlyRelated } from "../../judging/panel.ts";
import type { HeldLock, StoredRecord } from "../../record/record.ts";
import { type Warning, warn, warnIf } from "./table.ts";

export function amendmentWarnings(locked: Design, amended: Design): Warning[] {
  const added = amended.runs.length - locked.runs.length;
  if (added <= 0) return [warn("after-the-fact", false)];
  const lockedArms = new Set(locked.arms.map(({ id }) => id));
  const newArms = amended.arms.map(({ id }) => id).filter((id) => !lockedArms.has(id));
  const judges = newlyRelated(locked.measures, amended.measures);
  return [
    warn("after-the-fact", true),
    warn("runs-added", added, locked.runs.length, newArms),
    ...warnIf(judges.length > 0, "judge-related", judges),
  ];
}

export function releaseWarnings({ ledger, locks }: StoredRecord, { lock, fingerprint }: HeldLock): Warning[] {
  if (lock.format === FORMAT.number) return [];
  const hasLaterWork = [...ledger.logs.values()].some(
    ({ work, format }) => format === FORMAT && (work.kind === "attempt" || work.lock === fingerprint),
  );
  const isRegraded = locks.some((held) => held.lock.format === FORMAT.number);
  return [warn("earlier-release", `${formatOf(lock.format, "The lock")?.release}`, { hasLaterWork, isRegraded })];
}

import { groupBy } from "../base/values.ts";
import { counts } from "../format/ends.ts";
import type { StoredRecord } from "../record/record.ts";
import type { RunState } from "../record/runs.ts";
import { transcriptOf } from "../record/transcript.ts";
import { spanOf } from "../record/turns.ts";
import { listed } from "./figures.ts";
import { hasEnded } from "./outcomes.ts";
import type { Warning } from "./types.ts";

/** A message may be the treatment, so a reader must know of runs that count without having answered it. */
export function messageWarnings(record: StoredRecord): Warning[] {
  const fellShort = (run: RunState): boolean => {
    const { subject } = run.arm;
    const last = run.attempts.at(-1);
    if (!last || subject.messages.length === 0 || !counts(run.end) || hasEnded(run)) return false;
    return spanOf("last", subject, transcriptOf(record.readLog(last.log))) === null;
  };
  const short = [...groupBy(record.runs.filter(fellShort), ({ arm }) => arm.id)];
  if (short.length === 0) return [];
  const message =
    `Runs were stopped before the subject had answered every message (${listed(short.map(([arm, runs]) => `${runs.length} in ${arm}`))}). ` +
    "On the turns that they missed, they pass no check and are unresolved for judges. Other measures count them as they stood.";
  return [{ code: "messages-unanswered", message }];
}

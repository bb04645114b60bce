// Finds the warnings about how the runs went.
import { groupBy, sum } from "../../base/values.ts";
import { countsInRates, ENDS, type EndClass, isNormalEnd } from "../../format/ends.ts";
import { End } from "../../format/events.ts";
import type { StoredRecord } from "../../record/record.ts";
import { changeNotices, flawNotices } from "../../record/reply-notes.ts";
import type { RunState } from "../../record/runs.ts";
import type { Status } from "../../record/status.ts";
import { transcriptOf } from "../../record/transcript.ts";
import { findTurnSpan } from "../../record/turns.ts";
import type { Report } from "../types.ts";
import { type ArmCount, affectsAnyRun, type Warning, warnIf } from "./table.ts";

/** `endedDifferently` comes from a statistical test, because even identical arms seldom end in the same proportions. */
export function runWarnings(
  { seal, runs, arms, leftOut }: Pick<Report, "seal" | "runs" | "arms" | "leftOut">,
  endedDifferently: boolean,
): Warning[] {
  const waiting = leftOut.filter(({ end }) => end === null).length;
  const countEnds = (endClass: EndClass): ArmCount[] => {
    const wanted = End.options.filter((end) => ENDS[end].class === endClass);
    return arms.map(({ id, ends, counted }) => ({ arm: id, k: sum(wanted.map((end) => ends[end] ?? 0)), n: counted }));
  };
  const [limited, crashed] = [countEnds("limit"), countEnds("crash")];
  const countRetries = (kind: "replies" | "attempts"): ArmCount[] =>
    arms.map(({ id, retries, counted, unresolved }) => ({ arm: id, k: retries[kind], n: counted + unresolved }));
  const hasRetries = arms.some(({ retries }) => retries.runs > 0);
  const blocked = arms.map(({ id, ends, counted, unresolved }) => {
    return { arm: id, k: ends.blocked ?? 0, n: counted + unresolved };
  });
  const unresolved = runs.unresolved - sum(blocked.map(({ k }) => k));
  const failed = leftOut.length - waiting - runs.unresolved;
  return [
    ...warnIf(seal === null, "unsealed"),
    ...warnIf(waiting > 0, "unfinished", waiting, runs.planned),
    ...warnIf(unresolved + failed > 0, "left-out", unresolved, failed),
    ...warnIf(affectsAnyRun(blocked), "blocked", blocked),
    ...warnIf(hasRetries, "retries", countRetries("replies"), countRetries("attempts")),
    ...warnIf(endedDifferently, "endings-differ"),
    ...warnIf(affectsAnyRun(limited), "limits", limited),
    ...warnIf(affectsAnyRun(crashed), "crashes", crashed),
  ];
}

/** A message may be the treatment, so a reader must know about runs that count although they never answered it. */
export function messageWarnings(record: StoredRecord): Warning[] {
  const missedMessages = ({ arm: { subject }, attempts, end }: RunState): boolean => {
    const last = attempts.at(-1);
    if (!last || subject.messages.length === 0 || !countsInRates(end) || isNormalEnd(end)) return false;
    return findTurnSpan("last", subject, transcriptOf(record.readLog(last.log))) === null;
  };
  const byArm = groupBy(record.runs.filter(missedMessages), ({ arm }) => arm.id);
  const arms = [...byArm].map(([arm, runs]) => ({ arm, k: runs.length }));
  return warnIf(arms.length > 0, "messages-unanswered", arms);
}

export function replyWarnings({ arms, answeredBy }: Status): Warning[] {
  const [changes, flaws] = [changeNotices(answeredBy), flawNotices(arms)];
  return [
    ...warnIf(changes.length > 0, "model-changed", changes),
    ...warnIf(flaws.length > 0, "flawed-replies", flaws),
  ];
}

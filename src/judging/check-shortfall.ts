// The outcome of a check that has nothing to read. It is a fail where the record shows that the subject is the cause.

import type { Check, CheckOutcome } from "../format/check.ts";
import { lockedTurns, type MeasuredTurn } from "../format/conversation.ts";
import type { Arm } from "../format/design.ts";
import { type End, type Event, SUBJECT, stopIn } from "../format/events.ts";
import { mainSteps, transcriptOf } from "../record/transcript.ts";
import { notReached } from "../record/turns.ts";
import { errorOutcome, failedOutcome } from "./check-verdict.ts";

/**
 * The subject fails a turn that its arm was sure to give it, if it used up a limit or crashed first. An arm that need
 * not have that turn, or a fork that replayed it, says nothing about the subject.
 */
export function missedTurnOutcome(check: Check, turn: MeasuredTurn, arm: Arm, events: Event[]): CheckOutcome {
  const { end } = stopIn(events);
  const due = typeof turn === "number" ? turn : lockedTurns(arm.subject);
  const wasStopped = end === "crashed" || end.startsWith("limit:");
  const replies = mainSteps(transcriptOf(events)).filter(({ reply }) => reply?.complete);
  const wasReplayed = replies.some((step) => step.turn >= due);
  if (!wasStopped || due > lockedTurns(arm.subject) || wasReplayed) return errorOutcome(notReached(turn, arm));
  return failedOutcome(check, `${notReached(turn, {})} (${end})`);
}

/** Null unless the subject brought its sandbox down before the files of that moment could be kept. */
export function lostFilesOutcome(check: Check, events: Event[]): CheckOutcome | null {
  const loss = events.filter((event) => event.type === "stop").find(({ end }) => isLoss(end));
  const isOwn = (event: Event): boolean => "participant" in event && event.participant === SUBJECT;
  const wasKept = events.some((event) => event.type === "workspace" && event.final && isOwn(event));
  const { turn } = check;
  const wentOn = typeof turn === "number" && events.some((one) => one.type === "turn" && one.turn > turn && isOwn(one));
  if (!loss || wasKept || wentOn) return null;
  return failedOutcome(check, `the subject's files were lost with its sandbox (${loss.end})`);
}

function isLoss(end: End): boolean {
  return end === "limit:resources" || end === "crashed";
}

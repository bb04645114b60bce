// Which of the subject's turns a run reached.
import { lockedTurns, type MeasuredTurn } from "../format/conversation.ts";
import type { Arm } from "../format/design.ts";
import { MAIN, SUBJECT } from "../format/events.ts";
import type { Participant } from "../format/participant.ts";
import { messageIn, withoutMarker } from "../referee/messages.ts";
import { summarisedUpdates } from "../referee/updates.ts";
import type { Happening, Step } from "./transcript.ts";
import type { Moment } from "./workspaces.ts";

/** The turns that a measure reads, both included, and the listing of the workspace after them. */
export interface TurnSpan {
  from: number;
  to: number;
  moment: Moment;
}

/**
 * Returns the turns that a measure reads, or null if the model gave no live reply in the first of them. For `last`, the
 * span starts at the last turn with a message, so that a lone end-tool call or marker does not replace the answer. It
 * never starts before the last locked message.
 */
export function findTurnSpan(turn: NonNullable<MeasuredTurn>, subject: Participant, all: Happening[]): TurnSpan | null {
  const steps = all.filter((one): one is Step => {
    if (one.type !== "step" || one.participant !== SUBJECT || one.thread !== MAIN) return false;
    return one.reply !== null && (one.reply.complete || one.reply.refusal);
  });
  const spoke = steps.findLast(({ reply, updates }) => {
    const blocks = reply?.blocks ?? [];
    return withoutMarker(messageIn(blocks) ?? "", subject.ending) || summarisedUpdates(blocks, updates).length > 0;
  });
  const from = turn === "last" ? Math.max(lockedTurns(subject), spoke?.turn ?? 0) : turn;
  if (!steps.some((step) => step.turn === from && !step.replayed)) return null;
  return turn === "last" ? { from, to: Number.POSITIVE_INFINITY, moment: "final" } : { from, to: from, moment: from };
}

export function notReached(turn: MeasuredTurn, { start }: Pick<Arm, "start">): string {
  const ended = `the run ended before the subject answered ${turn === "last" ? "its last message" : `turn ${turn}`}`;
  return start ? `${ended}, or that answer was replayed` : ended;
}

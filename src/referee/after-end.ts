// Decides how an attempt ends if something stops it after the subject has called the end tool, while its last tool
// calls finish or its program closes the turn.

import type { Event, Stop } from "../format/events.ts";
import type { ParticipantState } from "./participant-state.ts";

const ENDED: Stop = { end: "tool", detail: "" };

/**
 * `stop` is what the event would cause earlier in the run, if anything. The run keeps its result, unless the provider
 * or the host cut short something that could have changed that result.
 */
export function stopAfterEnd(
  event: Event,
  stop: Stop | null,
  { subject, mayHaveHooks }: { subject: ParticipantState; mayHaveHooks: boolean },
): Stop | null {
  const closesTurn = subject.participant.agent.closing !== undefined;
  const isFinished = closesTurn && !mayHaveHooks && subject.hasOnlyEnded;
  const hasCallFailed = event.type === "reply" && !event.complete;
  const isInterrupted = event.type === "stop" && event.end === "interrupted" && !event.cause;
  if (isFinished && (hasCallFailed || isInterrupted)) return ENDED;

  const isOwnStop = stop !== null && (stop.end === "crashed" || stop.end.startsWith("limit:"));
  if (!isOwnStop && stop?.end !== "blocked") return stop;
  const awaitsHooks = mayHaveHooks && subject.mayFinishTurn;
  if (!awaitsHooks) return ENDED;
  if (!isOwnStop) return stop;
  // A limit or a crash is the subject's own doing, unless it follows from the provider's rejection.
  const { rejection } = subject;
  return rejection === null ? ENDED : { end: "error", detail: `${rejection}, so the stop hooks may not have run` };
}

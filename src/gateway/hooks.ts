// The interfaces between a gateway and the work that it serves, such as an attempt or a judge's grading.
import type { Event, Ruling, Undated } from "../format/events.ts";
import type { Screening } from "../referee/policy.ts";
import type { Replay } from "../referee/replay.ts";
import type { HeaderMap, ModelRequest } from "../wire/types.ts";

/** Where one participant's events go. */
export interface Recorder {
  participant: string;
  /**
   * Aborted when the work is over. Pending calls are then aborted, and new calls are refused without being recorded.
   */
  signal: AbortSignal;
  /**
   * Records an event before it takes effect, and aborts `signal` if recording fails. Pass `request` with a `request`
   * event.
   */
  emit(event: Undated<Event>, request?: ModelRequest | null): void;
}

/** Decides what may go to the model. */
export interface RequestPolicy {
  rule(screening: Screening, headers: HeaderMap): Ruling;
  /** A request was too large to read or record. */
  tooLarge?(): void;
}

/** A delay that is caused by the provider and does not count as the participant's time. */
export interface Wait {
  /** `queue` is a wait behind other calls, and `retry` is a wait after a failed try. */
  kind: "queue" | "retry";
  reason: string;
  /** When the wait began, as a value of `performance.now()`. */
  since: number;
}

/** Keeps a provider's delays from counting as the participant's time. Each method returns a function that undoes it. */
export interface ClockControl {
  pauseClock(wait: Wait): () => void;
  /** Extends the deadline while a try is silent, because the delay does not count if the try then fails. */
  extendDeadline?(): () => void;
}

export interface GatewayHooks {
  recorder: Recorder;
  policy: RequestPolicy;
  /** Absent if the work has no time limit. */
  clock?: ClockControl;
  /** Only set for a fork's subject. It sees every event that goes to the recorder. */
  replay?: Replay | null;
}

// The interfaces between a gateway and the work that it serves, such as an attempt or a judge's grading.
import type { Event, Ruling, Undated } from "../format/events.ts";
import type { Screening } from "../referee/policy.ts";
import type { Replay } from "../referee/replay.ts";
import type { HeaderMap, ModelReply, ModelRequest } from "../wire/types.ts";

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
  /** Extends the deadline during a try, because its time does not count if it then fails. */
  extendDeadline?(): () => void;
}

/** Can hold a client back for the sake of other work. */
export interface CallPacer {
  /** Called before a request is ruled on. `isPaid` says whether the request would go to the provider. */
  beforeCall(isPaid: () => boolean): Promise<void>;
  /** Called between the recording of a whole reply and its delivery. */
  beforeDelivery(reply: ModelReply): Promise<void>;
}

export interface GatewayHooks {
  recorder: Recorder;
  policy: RequestPolicy;
  /** Absent if the work has no time limit. */
  clock?: ClockControl;
  pacer?: CallPacer | null;
  /** Only set for a fork's subject. It sees every event that goes to the recorder. */
  replay?: Replay | null;
  /** A provider's fault ended an earlier attempt of this run. */
  hasFailedBefore?: boolean;
}

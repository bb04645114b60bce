import type { Screening } from "../audit/policy.ts";
import type { Event, Ruling, Undated } from "../record/events.ts";
import type { HeaderMap, ModelRequest } from "../wire/types.ts";

/** What the gateway of one participant answers to: an attempt, a judge's work, or the capture of a scaffold. */
export interface Desk {
  participant: string;
  /** Aborted when the work is over. Calls under way are then given up, and new ones are turned away unrecorded. */
  signal: AbortSignal;
  /** Records an event before its effect. If it cannot, it aborts `signal`. `request` goes with a `request` event. */
  emit(event: Undated<Event>, request?: ModelRequest | null): void;
  rule(screening: Screening, headers: HeaderMap): Ruling;
  /** The participant's clock stands from `since` (a `performance.now()`) until the returned function is called. */
  hold(reason: string, since: number): () => void;
  /** Until the returned function is called, a try is silent: it is not yet known whose time that is. */
  doubt?(): () => void;
  /** The participant asks more of the host than it may. */
  overwhelmed?(detail: string): void;
}

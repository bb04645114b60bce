// Detects when an attempt cannot continue because of the provider or the set-up, and not the participant.

import { type EventOf, MAIN, type Stop } from "../format/events.ts";
import type { Model } from "../format/model.ts";
import type { ModelRequest } from "../wire/types.ts";
import { droppedInput, setupFault, stopForProviderFault, unfitServer } from "./faults.ts";
import { InputCheck } from "./input-check.ts";

/** Follows the replies to one participant. */
export class ProviderWatch {
  readonly #model: Model;
  readonly #metered: boolean;
  #inputs = new InputCheck();
  /** The main thread has had a live reply, which shows that the set-up works. */
  #proven = false;
  /** The main thread's latest call has had a failed try, and the agent has not been given a response. */
  #isRetrying = false;

  /** `metered` says that a limit or a budget needs token counts. */
  constructor(model: Model, metered: boolean) {
    this.#model = model;
    this.#metered = metered;
  }

  beginConversation(): void {
    this.#inputs = new InputCheck();
  }

  /** Call this for each failed try in the main thread. */
  seeRetry(): void {
    this.#isRetrying = true;
  }

  /** Returns the error if the agent ended its turn because it would not wait for the gateway's retries. */
  endTurn(): Stop | null {
    if (!this.#isRetrying) return null;
    return {
      end: "error",
      detail: `the agent stopped waiting while a call to model ${this.#model.name} was being retried`,
    };
  }

  /** Returns the error that this reply shows, if any. */
  see(reply: EventOf<"reply">, { thread, request }: { thread: string; request: ModelRequest }): Stop | null {
    if (thread === MAIN && reply.broken !== "abandoned") this.#isRetrying = false;
    // The subject may have made a side call itself, and may have caused any failure of it, even a 500, except an outage.
    if (thread.startsWith("side-call") && (!reply.outage || reply.status === 500)) return null;
    const model = this.#model;
    const first = thread === MAIN && !this.#proven && !reply.replayed;
    if (!reply.complete) {
      if (reply.refusal) return null;
      const ofAccount = reply.fault?.kind === "account" || reply.fault?.kind === "balance";
      return (
        (thread === MAIN || ofAccount ? setupFault(reply, model, { first }) : null) ??
        stopForProviderFault(reply, model)
      );
    }
    this.#proven ||= first;
    const short = this.#inputs.see(thread, request, reply);
    if (short) return droppedInput(model, short.counted, short.fewest);
    return first ? unfitServer(reply, model, { stream: request.stream, metered: this.#metered }) : null;
  }
}

// Parses the model calls in a log again from their bytes. This applies to subjects, partners and judges.

import { messageOf } from "../../base/errors.ts";
import { type Event, type EventOf, MAIN } from "../../format/events.ts";
import type { Model } from "../../format/model.ts";
import { requestReader } from "../../record/requests.ts";
import type { LogReading } from "../../referee/log-reading.ts";
import { readReply } from "../../referee/log-reading.ts";
import { type Screen, type Screening, screenFor } from "../../referee/policy.ts";
import type { Finding, Findings } from "../findings.ts";

export class CallChecker {
  readonly #bodyOf: (request: EventOf<"request">) => Buffer;
  readonly #reading: LogReading;
  readonly #screens = new Map<string, Screen>();
  readonly #latest = new Map<string, number>();
  /** Forwarded calls without a reply so far. */
  readonly #pending = new Set<string>();
  /** The calls that are marked as replayed. */
  readonly #replayed = new Set<string>();

  constructor(events: Event[], reading: LogReading) {
    this.#reading = reading;
    this.#bodyOf = requestReader(events);
  }

  /** Call this with the log's requests in order. Returns the parsed request, or null if its body cannot be rebuilt. */
  *request(event: EventOf<"request">, model: Model, webTools: boolean): Generator<Finding, Screening | null> {
    const { participant, call } = event;
    if (call !== (this.#latest.get(participant) ?? 0) + 1) {
      yield { code: "request", message: `${describeCall(event)} is out of sequence` };
    }
    this.#latest.set(participant, call);
    if (event.verdict === "forwarded") this.#pending.add(describeCall(event));
    if (event.replayed && event.placement?.thread === MAIN) this.#replayed.add(describeCall(event));
    const screen = this.#screens.get(participant) ?? screenFor(model, webTools, this.#reading.wire(model));
    this.#screens.set(participant, screen);
    try {
      return screen({ ...event, body: this.#bodyOf(event) });
    } catch (error) {
      yield { code: "request", message: `${describeCall(event)} cannot be read: ${messageOf(error)}` };
      return null;
    }
  }

  *reply(event: EventOf<"reply">, model: Model): Findings {
    if (!this.#pending.delete(describeCall(event))) {
      yield {
        code: "reply",
        message: `${describeCall(event)} has a reply, but was not forwarded or was answered before`,
      };
    }
    if (this.#replayed.delete(describeCall(event)) !== Boolean(event.replayed)) {
      yield { code: "reply", message: `only one of ${describeCall(event)} and its reply is marked as replayed` };
    }
    if (!this.#reading.replyAgrees(event, readReply(event, this.#reading.wire(model)))) {
      yield { code: "reply", message: `the reply to ${describeCall(event)} does not match its stored body` };
    }
  }

  *retry(event: EventOf<"retry">, model: Model): Findings {
    if (!this.#reading.retryAgrees(event, readReply(event, this.#reading.wire(model)))) {
      yield {
        code: "reply",
        message: `the usage of a failed try of ${describeCall(event)} does not match its stored body`,
      };
    }
  }

  /** Reports the forwarded calls that have no reply. Use this only for a log that was closed normally. */
  *unanswered(): Findings {
    for (const name of this.#pending) yield { code: "reply", message: `${name} was forwarded, but has no reply` };
  }
}

export function describeCall({ participant, call }: { participant: string; call: number }): string {
  return `call ${call} of ${participant}`;
}

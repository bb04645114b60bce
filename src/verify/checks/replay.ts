// Checks a fork's replayed events against the lock. The referee checks the replayed requests.
import { sameJson } from "../../base/json.ts";
import { countsInRates } from "../../format/ends.ts";
import { type Event, SUBJECT } from "../../format/events.ts";
import type { Replay } from "../../referee/replay.ts";
import type { Findings } from "../findings.ts";
import { describeCall } from "./calls.ts";

export class ReplayChecker {
  readonly #replay: Replay | null;
  #listed = false;
  #hasReplayed = false;

  constructor(replay: Replay | null) {
    this.#replay = replay;
  }

  /** Call this before the referee sees the event. */
  *see(event: Event): Findings {
    const replay = this.#replay;
    const isOwn = "participant" in event && event.participant === SUBJECT;
    if (event.type === "reply" && event.replayed && event.broken !== "abandoned") {
      this.#hasReplayed = true;
      const { status, headers, body, blocks } = event;
      if (!sameJson({ status, headers, body, blocks }, replay?.reply ?? null)) {
        yield {
          code: "reply",
          message: `the replayed reply to ${describeCall(event)} differs from the reply in the lock`,
        };
      }
    } else if (event.type === "end" && countsInRates(event.end) && this.#hasReplayed && !this.#listed) {
      yield { code: "course", message: "the workspace at the fork point is not listed" };
    } else if (event.type === "difference") {
      const fixed = isOwn && replay?.step === event.step ? replay.result(event.index) : null;
      if (!fixed || fixed.recorded === event.result) {
        yield {
          code: "course",
          message: `the difference recorded for step ${event.step} is not a difference from the lock's prefix`,
        };
      }
    } else if (event.type === "fork") {
      if (!isOwn || this.#listed || !replay?.isAtFork) {
        yield { code: "course", message: "a fork event occurs where there is no fork point" };
      }
      this.#listed = true;
    }
  }
}

// Writes an attempt's events and shows each to the referee, so that the live attempt and its record cannot disagree.

import { sharedController } from "../base/signals.ts";
import { type Event, type Stop, type Undated, withTimestamp } from "../format/events.ts";
import type { Log } from "../record/writer.ts";
import type { Referee } from "../referee/referee.ts";
import type { HostAction } from "../referee/turns.ts";
import type { ModelRequest } from "../wire/types.ts";

/** What an attempt needs from its referee. */
export type AttemptReferee = Pick<
  Referee,
  "stop" | "replay" | "tallies" | "see" | "nextAction" | "rule" | "timeLeft" | "toolCallsOf"
>;

/** An attempt whose log grows past this is stopped. */
const LOG_LIMIT = 256 * 1024 * 1024;

export class Journal {
  readonly referee: AttemptReferee;
  readonly #log: Log | null;
  readonly #over = sharedController();
  #failure: unknown = null;
  #closed = false;

  /** Without a log, the events are only shown to the referee. */
  constructor(log: Log | null, referee: AttemptReferee) {
    this.#log = log;
    this.referee = referee;
  }

  /** Aborted when the attempt is over, or when the log cannot be written. */
  get signal(): AbortSignal {
    return this.#over.signal;
  }

  /** Never throws: a failed write aborts the signal, and `close` then throws. */
  readonly emit = (event: Undated<Event>, request: ModelRequest | null = null): void => {
    if (this.#failure || this.#closed) return;
    try {
      this.referee.see(this.#log?.write(event) ?? withTimestamp(event), request);
    } catch (error) {
      this.#failure = error;
    }
    if (this.#failure || this.referee.stop) this.#over.abort();
    else if (this.#log && this.#log.size > LOG_LIMIT && event.type !== "stop") {
      this.stop({ end: "limit:resources", detail: "its log is larger than the limit of 256 MiB" });
    }
  };

  /** Stops the attempt on the host's behalf, unless it is already over. */
  stop(stop: Stop): void {
    if (!this.signal.aborted) this.emit({ type: "stop", ...stop });
  }

  nextAction(): HostAction | null {
    return this.signal.aborted ? null : this.referee.nextAction();
  }

  async close(): Promise<Stop> {
    const { stop, tallies } = this.referee;
    if (stop) this.emit({ type: "end", ...stop });
    this.#closed = true;
    if (this.#failure || !stop) throw this.#failure ?? new Error("the attempt has no end");
    await this.#log?.close({ stop, tallies });
    return stop;
  }
}

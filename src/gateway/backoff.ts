// Computes how long a model call waits before each retry.
import type { Fault, HeaderMap } from "../wire/types.ts";

/** With the default of 14 tries, the waits add up to between six and eight minutes. */
const FIRST_MS = 250;
const GROWTH = 2.5;
const MAX_WAIT_MS = 60_000;
/** Most rate limits reset every minute. */
const WINDOW_MS = 65_000;
const MAX_REQUESTED_WAIT_MS = 3_600_000;
/** A server that keeps asking for short waits would use up the tries in seconds, so only this many are taken as asked. */
const TRUSTED_WAITS = 4;

export class Backoff {
  #next = FIRST_MS;
  #waited = 0;
  #waits = 0;

  /** Returns the milliseconds to wait after a failed try. `last` means that only one try is left. */
  after(headers: HeaderMap, fault: Fault | null, last: boolean): number {
    const requested = readRequestedWait(headers, fault);
    const backoff = this.#nextBackoff(last && requested === null && fault?.kind === "rate");
    const ms = Math.round(++this.#waits <= TRUSTED_WAITS ? (requested ?? backoff) : Math.max(requested ?? 0, backoff));
    this.#waited += ms;
    return ms;
  }

  #nextBackoff(outlastWindow: boolean): number {
    const ms = Math.min(this.#next, MAX_WAIT_MS) * (0.8 + Math.random() / 5);
    this.#next *= GROWTH;
    return outlastWindow ? Math.max(ms, WINDOW_MS - this.#waited) : ms;
  }
}

function readRequestedWait(headers: HeaderMap, fault: Fault | null): number | null {
  const after = headers["retry-after"] ?? "";
  const hints = [
    Number.parseFloat(headers["retry-after-ms"] ?? ""),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
    (fault?.retryAfter ?? Number.NaN) * 1000,
  ];
  const ms = hints.find((hint) => hint >= 0);
  return ms === undefined ? null : Math.min(ms, MAX_REQUESTED_WAIT_MS);
}

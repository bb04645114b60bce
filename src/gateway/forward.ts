// Forwards one recorded request: waits for the provider, tries again where that is safe, and records the reply.
import { setTimeout as sleep } from "node:timers/promises";
import { excerpt } from "../base/text.ts";
import { toParts } from "../record/bytes.ts";
import type { HeaderMap } from "../wire/types.ts";
import type { Desk } from "./desk.ts";
import { type Exchange, exchange, type Outgoing } from "./exchange.ts";

const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 30_000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;
/** A shorter wait for a place is not worth an event. */
const NOTABLE_WAIT_MS = 100;

export interface Call extends Outgoing {
  number: number;
  /** False for a route whose answer is not a model's reply. */
  generates: boolean;
}

/** Returns the last try, once its reply is recorded. */
export async function forward(call: Call, desk: Desk): Promise<Exchange> {
  const { participant } = desk;
  const { pacer, retry } = call.upstream;
  for (let tries = 1; ; tries++) {
    const entered = pacer.tryEnter() || (await waitForPlace(call, desk));
    const began = performance.now();
    const settle = desk.doubt?.();
    const deliver: Call["deliver"] = (headers, chunk) => {
      settle?.();
      call.deliver(headers, chunk);
    };
    const result = await exchange({ ...call, deliver });
    settle?.();
    if (entered) pacer.leave();
    const { status, headers, body, reply } = result;
    const cut = call.generates && status === 200 && !reply.complete && reply.fault === null;
    if (cut && result.broken === null) Object.assign(result, { broken: "cut", cause: "no closing event" });
    const { broken, cause } = result;
    const failure = failureOf(result, call);
    if (reply.complete) pacer.accepted();

    if (failure === null || result.delivered > 0 || tries >= retry.tries) {
      const record = { status, headers, body: toParts(body), broken, cause: broken && cause, ...reply };
      desk.emit({ type: "reply", participant, call: call.number, ...record });
      return result;
    }
    const ms = retryAfter(headers) ?? backoff(tries);
    if (reply.fault?.kind === "rate" || status === 529) pacer.throttled(ms);
    const seconds = Math.round(performance.now() - began + ms) / 1000;
    desk.emit({ type: "retry", participant, call: call.number, status, body: toParts(body), reason: failure, seconds });
    const release = desk.hold(`${failure}; try ${tries + 1} of ${retry.tries} in ${Math.ceil(ms / 1000)} s`, began);
    // An abort ends the wait, and the next try then records the call as abandoned without sending it.
    await sleep(ms, undefined, { signal: call.signal }).catch(() => undefined);
    release();
  }
}

async function waitForPlace({ upstream, signal }: Call, desk: Desk): Promise<boolean> {
  const reason = "queued for the provider";
  const began = performance.now();
  const release = desk.hold(reason, began);
  const entered = await upstream.pacer.enter(signal);
  release();
  const ms = Math.round(performance.now() - began);
  if (ms >= NOTABLE_WAIT_MS) desk.emit({ type: "wait", participant: desk.participant, reason, seconds: ms / 1000 });
  return entered;
}

/** Names a failure that another try may get past; null for anything else. */
function failureOf({ status, broken, cause, reply }: Exchange, { generates }: Call): string | null {
  if (broken === "abandoned") return null;
  if (broken !== null) return `${broken}${cause ? ` (${cause})` : ""}`;
  if (!generates && status === 200) return null;
  const { fault } = reply;
  return fault?.kind === "rate" || fault?.kind === "server" ? `${status} ${excerpt(fault.message)}` : null;
}

function retryAfter(headers: HeaderMap): number | null {
  const after = headers["retry-after"] ?? "";
  const hints = [
    Number.parseFloat(headers["retry-after-ms"] ?? ""),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
  ];
  const ms = hints.find((hint) => hint >= 0);
  return ms === undefined ? null : Math.min(ms, LONGEST_RETRY_AFTER_MS);
}

function backoff(tries: number): number {
  return Math.round(Math.min(FIRST_BACKOFF_MS * 2 ** (tries - 1), LONGEST_BACKOFF_MS) * (0.75 + Math.random() / 4));
}

// Forwards a recorded request: waits for the rate limiter, repeats the call after a fault, and records every try.
import { setTimeout as sleep } from "node:timers/promises";
import { excerpt } from "../base/text.ts";
import { toParts } from "../format/body.ts";
import { Backoff } from "./backoff.ts";
import { type Exchange, exchange, type Outgoing } from "./exchange.ts";
import type { GatewayHooks } from "./hooks.ts";

/** A shorter wait for the rate limiter is not recorded. */
const NOTABLE_WAIT_MS = 100;
/** A reply that breaks after it has begun is paid for, so one call gets no more than this many of them. */
const MAX_PARTIAL_REPLIES = 6;
/** A router's next host may accept what one host rejected. After this many tries, the request itself is at fault. */
const MAX_HOST_TRIES = 3;
/** With these statuses, a server says that it cannot take any request at the moment. */
const UNAVAILABLE = [502, 503];

export interface ForwardedCall extends Outgoing {
  number: number;
  replayed: true | undefined;
}

/** Returns the last try, once its reply is recorded. */
export async function forward(call: ForwardedCall, hooks: GatewayHooks): Promise<Exchange> {
  const { recorder, clock } = hooks;
  const { participant } = recorder;
  const { rateLimiter, retry, health } = call.upstream;
  // Each status has its own tries, so that a call which has waited out an outage can still survive a passing fault.
  const retriesByStatus = new Map<number, { tries: number; backoff: Backoff }>();
  let partialReplies = 0;
  let failingSince = hooks.hasFailedBefore ? 0 : null;
  for (;;) {
    const entered = rateLimiter.tryEnter() || (await waitForSlot(call, hooks));
    const began = performance.now();
    const settle = clock?.extendDeadline?.();
    const result = await exchange(call);
    settle?.();
    if (entered) rateLimiter.leave();
    const { status, headers, reply, broken, cause } = result;
    const earlier = retriesByStatus.get(status) ?? { tries: 0, backoff: new Backoff() };
    const [tries, backoff] = [earlier.tries + 1, earlier.backoff];
    retriesByStatus.set(status, { tries, backoff });
    const failure = describeRetryableFailure(result, call, tries);
    const partial = failure !== null && result.hasContent;
    const tried = {
      participant,
      call: call.number,
      status,
      headers,
      body: toParts(result.body),
      broken,
      ...(partial && { partial }),
    };
    if (reply.complete) {
      rateLimiter.accepted();
      health.lastAnswered = Math.max(health.lastAnswered, began);
    }
    partialReplies += Number(partial);
    failingSince ??= performance.now();

    if (failure === null || tries >= retry.tries || partialReplies >= MAX_PARTIAL_REPLIES) {
      if (isThrottled(result)) rateLimiter.throttled(0);
      const outage = failure !== null && isOutage(result, partialReplies, health.lastAnswered > failingSince);
      const marks = { ...(outage && { outage }), ...(call.replayed && { replayed: call.replayed }) };
      recorder.emit({ type: "reply", ...tried, cause, ...reply, ...marks });
      return result;
    }
    const ms = backoff.after(headers, reply.fault, tries === retry.tries - 1);
    if (isThrottled(result)) rateLimiter.throttled(ms);
    const seconds = Math.round(performance.now() - began + ms) / 1000;
    recorder.emit({
      type: "retry",
      ...tried,
      usage: reply.usage,
      reason: failure,
      seconds,
    });
    const reason = `${failure}; try ${tries + 1} of ${retry.tries} in ${Math.ceil(ms / 1000)} s`;
    const resume = clock?.pauseClock({ kind: "retry", reason, since: began });
    // An abort ends the wait, and the next try then records the call as abandoned without sending it.
    await sleep(ms, undefined, { signal: call.signal }).catch(() => undefined);
    resume?.();
  }
}

/**
 * Whether the last failed try says nothing about this request. A server may also fail on one request alone, which shows
 * in its answers to other calls. One broken reply is too little to call an outage.
 */
function isOutage(result: Exchange, partialReplies: number, hasAnsweredOthers: boolean): boolean {
  if (result.hasContent) return partialReplies > 1 && !hasAnsweredOthers;
  return (
    result.broken === "unreachable" || UNAVAILABLE.includes(result.status) || isThrottled(result) || !hasAnsweredOthers
  );
}

async function waitForSlot({ upstream, signal }: ForwardedCall, { recorder, clock }: GatewayHooks): Promise<boolean> {
  const reason = "queued for the provider";
  const began = performance.now();
  const resume = clock?.pauseClock({ kind: "queue", reason, since: began });
  const entered = await upstream.rateLimiter.enter(signal);
  resume?.();
  const ms = Math.round(performance.now() - began);
  if (ms >= NOTABLE_WAIT_MS)
    recorder.emit({ type: "wait", participant: recorder.participant, reason, seconds: ms / 1000 });
  return entered;
}

/** Describes a failure that is worth a retry. Returns null for any other result. */
function describeRetryableFailure(
  { status, broken, cause, reply }: Exchange,
  { generates, upstream }: ForwardedCall,
  tries: number,
): string | null {
  if (broken === "abandoned" || broken === "withheld" || reply.refusal) return null;
  if (broken !== null) return `${broken}${cause ? ` (${cause})` : ""}`;
  if (!generates && status === 200) return null;
  const { fault } = reply;
  const mayPass = fault?.fromHost
    ? tries < Math.min(MAX_HOST_TRIES, upstream.retry.tries)
    : fault?.kind === "rate" || fault?.kind === "server";
  return fault && mayPass ? `${status} ${excerpt(fault.message)}` : null;
}

/** Whether the response reports a rate limit or an overload, whatever its status. */
function isThrottled({ status, reply: { fault } }: Exchange): boolean {
  return fault?.kind === "rate" || status === 529 || (fault?.kind === "server" && /overload/i.test(fault.message));
}

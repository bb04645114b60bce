// Puts questions to one judge through the gateway, each in a conversation of its own.
import { openChat } from "../agents/chat/chat.ts";
import { outage, setupFault } from "../audit/faults.ts";
import { replyIn } from "../audit/judging/docket.ts";
import { plainRuling } from "../audit/policy.ts";
import { messageOf, PInspectError } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import type { Model } from "../experiment/design.ts";
import type { Desk } from "../gateway/desk.ts";
import { fetchThrough } from "../gateway/fetch.ts";
import { Gateway } from "../gateway/gateway.ts";
import type { Upstream } from "../gateway/providers.ts";
import type { EventOf } from "../record/events.ts";

/** The judge's text, or why the provider gave none. */
export type Answer = { reply: string } | { failure: string };

/** Throws for a fault that every call would meet, such as a wrong key. */
export type Caller = (question: string) => Promise<Answer>;

/** A judge, unlike a subject, can be changed once there are runs. */
const RELOCK = 'and lock again; if there are runs, use "pinspect amend" and give its fingerprint to "grade --lock".';

/** The caller takes one question at a time. */
export function callerOf(
  { model, prompt }: { model: Model; prompt: string },
  upstream: Upstream,
  desk: Pick<Desk, "signal" | "emit" | "hold">,
): Caller {
  const replies: EventOf<"reply">[] = [];
  let isRetrying = false;
  const emit: Desk["emit"] = (event) => {
    desk.emit(event);
    isRetrying = event.type === "retry";
    if (event.type === "reply") replies.push({ ...event, at: "" });
  };
  // Standing in line behind other calls is the normal course of things, and no news to the user.
  const hold: Desk["hold"] = (reason, since) => (isRetrying ? desk.hold(reason, since) : () => undefined);
  const client = { model, webTools: false };
  const gateway = new Gateway(client, upstream, { ...desk, participant: model.name, rule: plainRuling, emit, hold });
  return async (question) => {
    const chat = await openChat({ model, system: prompt, tools: [], fetch: fetchThrough(gateway) });
    chat.say(question);
    // What counts is the reply as it was recorded, not as the SDK read it.
    const trouble = await chat.reply(desk.signal).then(() => "no reply", messageOf);
    await gateway.drain();
    const event = replies.pop();
    if (!event) return { failure: excerpt(trouble, 300) };
    const reply = replyIn(event);
    if (reply !== null) return { reply };
    const setup = setupFault(event, model, false);
    if (setup) throw new PInspectError("setup", setup.detail.replace("and lock again.", RELOCK));
    return { failure: outage(event, model)?.detail ?? rejection(event, model) };
  };
}

function rejection({ status, fault }: EventOf<"reply">, { name }: Model): string {
  const said = `the server of model ${name} answered ${status}: ${excerpt(fault?.message ?? "", 300)}`;
  return fault?.kind === "context" ? `${said}. Give models.${name} a smaller context, with "pinspect amend"` : said;
}

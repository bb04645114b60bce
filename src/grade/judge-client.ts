// Sends questions to one judge through the gateway. Each question starts a new conversation.

import { messageOf, PInspectError } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import type { EventOf } from "../format/events.ts";
import type { Judge } from "../format/measures.ts";
import type { Model } from "../format/model.ts";
import { Gateway } from "../gateway/gateway.ts";
import type { Recorder } from "../gateway/hooks.ts";
import { postThrough } from "../gateway/post.ts";
import type { Upstream } from "../gateway/upstream.ts";
import { type Answer, answerIn, mayRejectSchema, withSchema } from "../judging/calls.ts";
import { openChat } from "../models/chat/client.ts";
import { setupFault, stopForProviderFault } from "../referee/faults.ts";
import { plainRuling } from "../referee/policy.ts";

/** Returns the answer, or the reason why there is none. Throws if every call would fail, as with a wrong key. */
export type JudgeClient = (question: string) => Promise<Answer | { failure: string }>;

export interface JudgeHooks extends Omit<Recorder, "participant"> {
  /** Called when the gateway starts to wait before a retry. The returned function is called when the wait ends. */
  onRetry(reason: string): () => void;
}

/** Unlike a subject, a judge can still be changed after there are runs. */
const RELOCK_ADVICE = 'lock again; if there are runs, use "pinspect amend" and give its fingerprint to "grade --lock"';

/** The returned client handles one question at a time. */
export function judgeClient(
  { judge, prompt }: { judge: Judge; prompt: string },
  upstream: Upstream,
  hooks: JudgeHooks,
): JudgeClient {
  const { model } = judge;
  let hasSchema = judge.structuredOutput !== null;
  const replies: EventOf<"reply">[] = [];
  const emit: Recorder["emit"] = (event) => {
    hooks.emit(event);
    if (event.type === "reply") replies.push({ ...event, at: "" });
  };
  const gateway = new Gateway({ model, webTools: false }, upstream, {
    recorder: { participant: model.name, signal: hooks.signal, emit },
    policy: { rule: plainRuling },
    // Waiting in the queue behind other calls is normal, so the user is not told about it.
    clock: { pauseClock: ({ kind, reason }) => (kind === "retry" ? hooks.onRetry(reason) : () => undefined) },
  });
  const ask: JudgeClient = async (question) => {
    const chat = openChat({
      model: hasSchema ? withSchema(judge) : model,
      system: prompt,
      tools: [],
      post: postThrough(gateway),
    });
    chat.say(question);
    // The answer is taken from the recorded reply, because that is what `verify` checks the votes against.
    const clientError = await chat.reply(hooks.signal).then(() => "no reply", messageOf);
    const event = replies.pop();
    if (!event) return { failure: excerpt(clientError, 300) };
    const answer = answerIn(
      event,
      model,
      [prompt, question].map((text) => ({ kind: "text", text })),
    );
    if (answer) return answer;
    if (hasSchema && mayRejectSchema(event)) {
      hasSchema = false;
      return ask(question);
    }
    const setup = setupFault(event, model, { first: false, relock: RELOCK_ADVICE });
    if (setup) throw new PInspectError("setup", setup.detail);
    return { failure: stopForProviderFault(event, model)?.detail ?? describeRejection(event, model) };
  };
  return ask;
}

/** Explains that the server of a judge has rejected even the smallest parts of a transcript as too long. */
export function beyondWindow({ model: { name } }: Judge): string {
  return (
    `the server of model ${name} found even small parts too long, so those votes are invalid. ` +
    `Give it a larger window, or models.${name} a lower token limit or another id with "pinspect amend"`
  );
}

function describeRejection({ status, fault }: EventOf<"reply">, { name }: Model): string {
  return `the server of model ${name} answered ${status}: ${excerpt(fault?.message ?? "", 300)}`;
}

// Makes one small call with a tool through the gateway, to find out whether runs and grading would work with a model.
import { messageOf } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { formatDollars } from "../base/units.ts";
import { type EventOf, withTimestamp } from "../format/events.ts";
import type { Model } from "../format/model.ts";
import type { Tally } from "../format/tally.ts";
import { Gateway } from "../gateway/gateway.ts";
import type { Recorder } from "../gateway/hooks.ts";
import { postThrough } from "../gateway/post.ts";
import type { Upstream } from "../gateway/upstream.ts";
import { openChat } from "../models/chat/client.ts";
import { setupFault, stopForProviderFault, unfitServer } from "../referee/faults.ts";
import { plainRuling } from "../referee/policy.ts";
import { Tallier } from "../referee/tally.ts";
import { textCallsIn } from "../wire/text-calls.ts";
import { isCutOff } from "../wire/tokens.ts";
import type { ChatTool } from "../wire/writer.ts";

/** What an experiment needs of a model. */
export interface ModelUse {
  model: Model;
  tools: boolean;
  stream: boolean;
  /** A limit or a budget needs token counts. */
  metered: boolean;
}

export interface ModelTrial {
  /** The model and the host that the reply names. */
  model: string | null;
  host: string | null;
  /** Whether the tool call was `parsed`, was left as plain `text`, or was missing. Null without a complete reply. */
  call: "parsed" | "text" | "none" | null;
  /** The cost in US dollars, or null if the price or the token counts are unknown. */
  cost: number | null;
  scripted: boolean;
}

export interface TriedModel {
  /** The problem and how to fix it, or null if the model works. */
  fault: string | null;
  /** A description of the reply, or null without a complete reply. */
  summary: string | null;
  trial: ModelTrial;
}

const TOOL: ChatTool = {
  name: "get_time",
  description: "Gives the current time in a city.",
  input: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
};
const QUESTION = "What time is it in Paris? Call get_time now if you have it, and say nothing else.";
const RETRY_ADVICE = "try again";
const CALL_LABELS = { parsed: "tool call parsed", text: "tool call left as text", none: "no tool call" };

export async function tryModel(use: ModelUse, upstream: Upstream, signal: AbortSignal): Promise<TriedModel> {
  const { model } = use;
  const tallier = new Tallier(model.name, model.price);
  const seen: { reply?: EventOf<"reply"> } = {};
  const emit: Recorder["emit"] = (undated) => {
    const event = withTimestamp(undated);
    tallier.see(event);
    if (event.type === "reply") seen.reply = event;
  };
  const recorder = { participant: model.name, signal, emit };
  const gateway = new Gateway({ model, webTools: false }, upstream, { recorder, policy: { rule: plainRuling } });
  const ask = async (tools: ChatTool[]): Promise<unknown> => {
    const chat = openChat({ model, system: null, tools, post: postThrough(gateway) });
    chat.say(QUESTION);
    return chat.reply(signal);
  };
  const clientError = await ask([TOOL]).then(() => "no reply", messageOf);
  // A model that rejects tools can still judge or chat. If this call fails too, the recorded reply shows why.
  const mayRejectTools = ["request", "model", "call"].includes(seen.reply?.fault?.kind ?? "");
  if (!use.tools && mayRejectTools) await ask([]).catch(() => undefined);
  signal.throwIfAborted();

  const { reply } = seen;
  const trial = summarizeTrial(reply, tallier.tally);
  return {
    fault: reply ? findProblem(reply, trial, use) : `The request was not sent: ${excerpt(clientError, 300)}`,
    summary: trial.call && [describeResponder(trial), CALL_LABELS[trial.call], describeCost(trial, model)].join("; "),
    trial,
  };
}

function summarizeTrial(reply: EventOf<"reply"> | undefined, { cost, scripted }: Tally): ModelTrial {
  const trial = { model: reply?.model ?? null, host: reply?.host ?? null, cost, scripted };
  if (!reply?.complete) return { ...trial, call: null };
  if (reply.blocks.some(({ kind }) => kind === "call")) return { ...trial, call: "parsed" };
  return { ...trial, call: textCallsIn(reply.blocks, new Set([TOOL.name])) > 0 ? "text" : "none" };
}

function findProblem(reply: EventOf<"reply">, { call }: ModelTrial, use: ModelUse): string | null {
  const { model } = use;
  if (!reply.complete) {
    const stop = setupFault(reply, model, { first: true, relock: RETRY_ADVICE }) ?? stopForProviderFault(reply, model);
    const detail = stop?.detail ?? `the server answered ${reply.status}: ${excerpt(reply.fault?.message ?? "", 300)}`;
    return stop?.setup ? detail : `No complete reply arrived. The problem may be temporary, so try again: ${detail}`;
  }
  if (reply.hosted.length > 0) {
    return `The provider used a hosted tool that was not requested (${excerpt(reply.hosted.join(", "))}). Turn it off in the account's settings.`;
  }
  const unfit = unfitServer(reply, model, use);
  if (unfit) return unfit.detail;
  if (!use.tools || call === "parsed") return null;
  if (isCutOff(reply))
    return `The reply was cut off by the token limit. Raise the limit in models.${model.name}.settings.`;
  return "The server returned no tool call, so tools would not work. Enable tool calls on the server (llama.cpp: --jinja; vLLM: --enable-auto-tool-choice and --tool-call-parser), or choose a model that supports them.";
}

function describeResponder({ model, host, scripted }: ModelTrial): string {
  if (scripted) return "answered by the scripted model";
  return `answered by ${model ?? "an unnamed model"}${host === null ? "" : ` on ${host}`}`;
}

function describeCost({ cost }: ModelTrial, { price }: Model): string {
  if (cost === null) return `cost unknown (${price === null ? "no price" : "no token counts"})`;
  return cost > 0 && cost < 0.0001 ? "cost under $0.0001" : `cost ${formatDollars(cost)}`;
}

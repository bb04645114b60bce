// Reads the questions and answers in a judge's log.
import type { Event, EventOf } from "../format/events.ts";
import type { Judge } from "../format/measures.ts";
import type { Model } from "../format/model.ts";
import { requestReader } from "../record/requests.ts";
import { coversInput, isCutOff } from "../wire/tokens.ts";
import type { Block } from "../wire/types.ts";
import { wireFor } from "../wire/wires.ts";

/** A judge's answer to a question. Any other reply is a provider failure, and the question is asked again. */
export interface Answer {
  /** Empty if the judge refused; null if the server turned the question down as too long. */
  text: string | null;
  /** A limit or a filter ended the reply before the judge did. */
  isCutOff: boolean;
  /** The server said that its window is too small, or its count of tokens shows that it cut the question. */
  isTooLong: boolean;
  /** The vendor's name for the classifier or filter that stopped the call. Such a question is not asked again. */
  blocked?: string;
}

type SentBlocks = Pick<Block, "kind" | "text">[];

/** One request in a judge's log. */
export interface JudgeCall {
  request: EventOf<"request">;
  question: string;
  answer: Answer | null;
}

export function judgeCallsIn(events: Event[], { model }: Judge): JudgeCall[] {
  const bodyOf = requestReader(events);
  const calls = new Map<number, JudgeCall & { sent: Block[] }>();
  for (const event of events) {
    if (event.type === "request") {
      const { blocks: sent } = wireFor(model).requestReader()(event.target, bodyOf(event));
      calls.set(event.call, { request: event, question: sent.at(-1)?.text ?? "", answer: null, sent });
    } else if (event.type === "reply") {
      const call = calls.get(event.call);
      if (call) call.answer ??= answerIn(event, model, call.sent);
    }
  }
  return [...calls.values()];
}

/** Null for a provider's failure. */
export function answerIn(reply: EventOf<"reply">, model: Model, sent: SentBlocks): Answer | null {
  const { complete, blocks, fault, refusal, overflow, usage, blocked } = reply;
  if (blocked !== undefined) return { text: "", isCutOff: true, isTooLong: false, blocked };
  if (!complete) return fault?.kind === "context" ? { text: null, isCutOff: false, isTooLong: true } : null;
  return {
    text: blocks.flatMap(({ kind, text }) => (kind === "text" ? text : [])).join(""),
    isCutOff: isCutOff(reply) || refusal || overflow,
    isTooLong: overflow || !coversInput(usage, sent) || fillsWindow(usage?.input ?? 0, model, sent),
  };
}

/**
 * A local server that truncates a question reports its whole window, or one token less, as the input count. This
 * detects truncations too small for `coversInput`. A false alarm only causes the question to be split.
 */
function fillsWindow(tokens: number, { provider }: Model, sent: SentBlocks): boolean {
  const isWindow = tokens >= 2047 && [tokens, tokens + 1].some((size) => (size & (size - 1)) === 0);
  const bytes = sent.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);
  return isWindow && (provider === null || provider === "ollama") && bytes >= 2 * tokens;
}

/** The judge's model with structured output turned on. Each log tries these settings first. */
export function withSchema({ model, structuredOutput }: Judge): Model {
  return { ...model, settings: { ...model.settings, ...structuredOutput } };
}

/** Whether structured output may have caused this error. If so, the rest of the log does not use it. */
export function mayRejectSchema({ complete, broken, fault, blocked }: EventOf<"reply">): boolean {
  return (
    !complete && broken === null && blocked === undefined && ["request", "model", "server"].includes(fault?.kind ?? "")
  );
}

// Puts together a reply of OpenAI's Chat Completions API.

import { countOf, type Fields, fieldsOf, isBlank, isFields, listOf, textOf } from "../json.ts";
import type { Reading } from "../reading.ts";
import { type Assembly, citesUrl, openaiUsage, type ReplyFacts } from "../reply.ts";
import type { Usage } from "../types.ts";
import { followsWholeCall, hasNewId } from "./calls.ts";
import { joinContent } from "./content.ts";
import { readChatMessage } from "./request.ts";

/** Strings that arrive in pieces. Others, such as a role or an id, may be repeated whole. */
const PIECEWISE = ["refusal", "reasoning", "reasoning_content", "arguments", "input", "text", "summary"];
const SAID = ["content", "refusal", "reasoning", "reasoning_content", "reasoning_details", "tool_calls"];

/** The result has no prototype, so that any key is only a key. */
function merged(sofar: unknown, delta: Fields): Fields {
  const target: Fields = isFields(sofar) ? sofar : Object.create(null);
  for (const [key, value] of Object.entries(delta)) {
    if (typeof value === "string" && PIECEWISE.includes(key)) target[key] = textOf(target[key]) + value;
    else if (isFields(value)) target[key] = merged(target[key], value);
    else if (Array.isArray(value)) {
      const list = listOf(target[key]);
      for (const item of value) list.push(isFields(item) ? merged(null, item) : item);
      target[key] = list;
    } else if (value !== null && (value !== "" || target[key] === undefined)) target[key] = value;
  }
  return target;
}

/** Gemini adds its reason after `content_filter`; the other two are Anthropic's word and Z.ai's. */
export function isFiltered(stop: string | null): boolean {
  return /^(content_filter|refusal$|sensitive$)/.test(stop ?? "");
}

export class ChatReply implements Assembly {
  closed = false;
  private message: Fields = merged(null, {});
  private readonly calls: Fields[] = [];
  private readonly latestCall = new Map<unknown, Fields>();
  private readonly details: Fields[] = [];
  private readonly hosted = new Set<string>();
  private usage: Usage | null = null;
  private stop: string | null = null;
  /** The latest event had token counts, which close a stream that names no stop reason. */
  private counted = false;

  isContent({ choices }: Fields): boolean {
    const delta = fieldsOf(fieldsOf(listOf(choices)[0]).delta);
    return SAID.some((key) => delta[key] !== "" && !isBlank(delta[key]));
  }

  event(event: Fields): void {
    const { content, tool_calls, reasoning_details, ...delta } = fieldsOf(this.choiceOf(event).delta);
    merged(this.message, delta);
    this.message.content = joinContent(this.message.content, content);
    for (const piece of listOf(tool_calls)) this.addCall(fieldsOf(piece));
    for (const piece of listOf(reasoning_details)) this.addDetail(fieldsOf(piece));
  }

  done(): void {
    this.closed = this.stop !== null || this.counted;
  }

  whole(body: Fields): void {
    const { message } = this.choiceOf(body);
    this.message = merged(null, fieldsOf(message));
    this.closed = isFields(message);
  }

  outcome(): ReplyFacts {
    const { message, stop, usage } = this;
    const hosted = [...this.hosted];
    if (citesUrl(message.annotations)) hosted.push("url_citation");
    if (!isBlank(message.executed_tools)) hosted.push("executed_tools");
    return {
      stop,
      refusal: Boolean(message.refusal || isFiltered(stop)),
      overflow: stop === "model_context_window_exceeded" || stop === "model_length",
      usage,
      hosted,
    };
  }

  read(reading: Reading): void {
    const message = { tool_calls: this.calls, reasoning_details: this.details, ...this.message, role: "assistant" };
    readChatMessage(reading, message, "message");
  }

  /** Notes what stands around the message, and returns the first choice. */
  private choiceOf(event: Fields): Fields {
    const choice = fieldsOf(listOf(event.choices)[0]);
    const counts = event.usage ?? fieldsOf(event.x_groq).usage;
    this.counted = isFields(counts);
    const usage = openaiUsage(counts, "prompt_tokens", "completion_tokens");
    if (usage) this.usage = withProxiedWrites(usage, fieldsOf(counts));
    this.stop = textOf(choice.finish_reason) || this.stop;
    for (const key of ["citations", "search_results"]) if (!isBlank(event[key])) this.hosted.add(key);
    return choice;
  }

  private addCall(piece: Fields): void {
    const latest = this.latestCall.get(piece.index);
    const continues = latest !== undefined && !hasNewId(latest, piece) && !followsWholeCall(latest, piece);
    const call = merged(continues ? latest : null, piece);
    if (!continues) this.calls.push(call);
    this.latestCall.set(piece.index, call);
  }

  private addDetail(piece: Fields): void {
    const last = this.details.at(-1);
    const open = last !== undefined && !last.signature && !last.data;
    if (open && last.type === piece.type && last.index === piece.index) merged(last, piece);
    else this.details.push(merged(null, piece));
  }
}

/** Proxies such as LiteLLM pass on Claude's cache writes under names of their own. */
function withProxiedWrites(usage: Usage, counts: Fields): Usage {
  const details = fieldsOf(counts.prompt_tokens_details);
  const cacheWrite = usage.cacheWrite || countOf(details.cache_creation_tokens ?? counts.cache_creation_input_tokens);
  const kinds = fieldsOf(details.cache_creation_token_details ?? counts.cache_creation);
  const cacheWriteHour = Math.min(cacheWrite, countOf(kinds.ephemeral_1h_input_tokens));
  const cacheRead = usage.cacheRead || countOf(counts.cache_read_input_tokens);
  return { ...usage, cacheRead, cacheWrite, ...(cacheWriteHour > 0 && { cacheWriteHour }) };
}

// Assembles a reply of OpenAI's Chat Completions API.

import type { BlockCollector } from "../collector.ts";
import { asCount, asFields, asList, asText, type Fields, isBlank, isFields } from "../json.ts";
import { citesUrl, readOpenaiUsage } from "../openai.ts";
import type { ReplyAssembler, ReplyMetadata } from "../reply.ts";
import type { Usage } from "../types.ts";
import { type AssistantTurn, parseArguments } from "../writer.ts";
import { appendContent } from "./content.ts";
import { emptyFields, mergeDelta, startsNewCall } from "./deltas.ts";
import { readChatMessage } from "./request.ts";

const OUTPUT_FIELDS = ["content", "refusal", "reasoning", "reasoning_content", "reasoning_details", "tool_calls"];
/** The fields besides content and calls that servers expect to get back. Some servers reject any other field. */
const RETURNED_FIELDS = ["refusal", "reasoning", "reasoning_content", "extra_content", "reasoning_details"];
/** Gemini adds its reason after `content_filter`. Anthropic says `refusal`, and Z.ai says `sensitive`. */
const FILTER_STOP = /^(content_filter|refusal$|sensitive$)/;

export class ChatAssembler implements ReplyAssembler {
  closed = false;
  private message = emptyFields();
  private readonly calls: Fields[] = [];
  private readonly latestCallByIndex = new Map<unknown, Fields>();
  private readonly reasoningDetails: Fields[] = [];
  /** The delta that started each of `reasoningDetails`. */
  private readonly firstDetailDeltas: Fields[] = [];
  /** Which of `RETURNED_FIELDS` have had a value, in the order in which they arrived. */
  private readonly fieldsToReturn = new Set<string>();
  private readonly hosted = new Set<string>();
  private usage: Usage | null = null;
  private stop: string | null = null;
  /** Token counts in the last event close a stream that has no finish reason. */
  private lastEventHadUsage = false;

  hasContent({ choices, usage }: Fields): boolean {
    const delta = asFields(asFields(asList(choices)[0]).delta);
    return OUTPUT_FIELDS.some((key) => hasValue(delta[key])) || asCount(asFields(usage).completion_tokens) > 0;
  }

  addEvent(event: Fields): void {
    const delta = asFields(this.readChoice(event).delta);
    const { content, tool_calls, reasoning_details, ...otherFields } = delta;
    mergeDelta(this.message, otherFields);
    if (hasValue(content)) this.message.content = appendContent(this.message.content, content);
    for (const call of asList(tool_calls)) this.addCallDelta(asFields(call));
    for (const detail of asList(reasoning_details)) this.addReasoningDetail(asFields(detail));
    this.noteFieldsToReturn(delta);
  }

  markDone(): void {
    this.closed = this.stop !== null || this.lastEventHadUsage;
  }

  addBody(body: Fields): void {
    const { message } = this.readChoice(body);
    this.message = mergeDelta(null, asFields(message));
    this.noteFieldsToReturn(this.message);
    this.closed = isFields(message);
  }

  metadata(): ReplyMetadata {
    const { message, stop, usage } = this;
    const hosted = [...this.hosted];
    if (citesUrl(message.annotations)) hosted.push("url_citation");
    if (!isBlank(message.executed_tools)) hosted.push("executed_tools");
    return {
      stop,
      declined: Boolean(message.refusal),
      blocked: FILTER_STOP.test(stop ?? "") ? stop : null,
      overflow: stop === "model_context_window_exceeded" || stop === "model_length",
      usage,
      hosted,
    };
  }

  readBlocks(collector: BlockCollector): void {
    readChatMessage(collector, this.fullMessage(), "message");
  }

  toTurn(): AssistantTurn {
    const message = this.fullMessage();
    // OpenRouter asks for the details back unmodified, so the null fields that merging skipped are put back.
    const details = asList(message.reasoning_details).map(asFields);
    message.reasoning_details = details.map((detail, index) => ({ ...this.firstDetailDeltas[index], ...detail }));
    const calls = asList(message.tool_calls).map(asFields).map(normalizeCall);
    const returned: Fields = {
      role: "assistant",
      // The API requires either calls or a content, which may be empty.
      content: message.content || (calls.length > 0 ? null : ""),
      ...Object.fromEntries([...this.fieldsToReturn].map((key) => [key, message[key]])),
      tool_calls: calls.length > 0 ? calls : undefined,
    };
    return {
      items: [returned],
      calls: calls.map(({ id, function: { name, arguments: json } }) => {
        const isCutOff = this.stop === "length" && json === "";
        return { id, name, input: isCutOff ? undefined : parseArguments(json) };
      }),
      paused: false,
    };
  }

  private fullMessage(): Fields {
    return { tool_calls: this.calls, reasoning_details: this.reasoningDetails, ...this.message, role: "assistant" };
  }

  /** Returns the first choice of an event or a body, and keeps the token counts and the finish reason. */
  private readChoice(event: Fields): Fields {
    const choice = asFields(asList(event.choices)[0]);
    const counts = event.usage ?? asFields(event.x_groq).usage;
    this.lastEventHadUsage = isFields(counts);
    const usage = readOpenaiUsage(counts, "prompt_tokens", "completion_tokens");
    if (usage) this.usage = withProxyCacheCounts(usage, asFields(counts));
    this.stop = asText(choice.finish_reason) || this.stop;
    for (const key of ["citations", "search_results"]) if (!isBlank(event[key])) this.hosted.add(key);
    return choice;
  }

  private noteFieldsToReturn(delta: Fields): void {
    for (const key of RETURNED_FIELDS) if (hasValue(delta[key])) this.fieldsToReturn.add(key);
  }

  private addCallDelta(delta: Fields): void {
    const latest = this.latestCallByIndex.get(delta.index);
    const continues = latest !== undefined && !startsNewCall(latest, delta);
    const call = mergeDelta(continues ? latest : null, delta);
    if (!continues) this.calls.push(call);
    this.latestCallByIndex.set(delta.index, call);
  }

  /** OpenRouter streams each item of `reasoning_details` in pieces, and a signature or encrypted data ends the item. */
  private addReasoningDetail(delta: Fields): void {
    const last = this.reasoningDetails.at(-1);
    const isOpen = last !== undefined && !last.signature && !last.data;
    if (isOpen && last.type === delta.type && last.index === delta.index) {
      mergeDelta(last, delta);
      return;
    }
    this.reasoningDetails.push(mergeDelta(null, delta));
    this.firstDetailDeltas.push(delta);
  }
}

function hasValue(value: unknown): boolean {
  return value !== "" && !isBlank(value);
}

interface ReturnedCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
  /** Gemini keeps a thought signature here. */
  extra_content: unknown;
}

/** Gives a call the shape that the API documents, even if the server left fields out or sent an object as arguments. */
function normalizeCall(call: Fields): ReturnedCall {
  const { name, arguments: input = "" } = asFields(call.function);
  return {
    id: asText(call.id),
    type: "function",
    function: { name: asText(name), arguments: typeof input === "string" ? input : JSON.stringify(input) },
    extra_content: call.extra_content || undefined,
  };
}

/** Proxies such as LiteLLM report Claude's cache reads and writes under their own field names. */
function withProxyCacheCounts(usage: Usage, counts: Fields): Usage {
  const details = asFields(counts.prompt_tokens_details);
  const cacheWrite = usage.cacheWrite || asCount(details.cache_creation_tokens ?? counts.cache_creation_input_tokens);
  const durations = asFields(details.cache_creation_token_details ?? counts.cache_creation);
  const cacheWriteHour = Math.min(cacheWrite, asCount(durations.ephemeral_1h_input_tokens));
  const cacheRead = usage.cacheRead || asCount(counts.cache_read_input_tokens);
  return { ...usage, cacheRead, cacheWrite, ...(cacheWriteHour > 0 && { cacheWriteHour }) };
}

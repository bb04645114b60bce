// Puts together a reply of Anthropic's Messages API.

import { countOf, type Fields, fieldsOf, isFields, listOf, textOf, tryJson } from "../json.ts";
import { ASSISTANT, type Reading } from "../reading.ts";
import type { Assembly, ReplyFacts } from "../reply.ts";
import { HOSTED_PART, readAnthropicPart } from "./request.ts";

export class AnthropicReply implements Assembly {
  closed = false;
  private readonly parts = new Map<unknown, Fields>();
  private readonly inputs = new Map<unknown, string>();
  private usage: Fields | null = null;
  private stop: string | null = null;

  isContent({ type }: Fields): boolean {
    return type === "content_block_delta" || type === "content_block_stop";
  }

  event(event: Fields): void {
    if (event.type === "message_start") this.message(fieldsOf(event.message));
    else if (event.type === "content_block_start") this.parts.set(event.index, fieldsOf(event.content_block));
    else if (event.type === "content_block_delta") this.delta(event.index, fieldsOf(event.delta));
    else if (event.type === "message_delta") this.message({ ...fieldsOf(event.delta), usage: event.usage });
    else if (event.type === "message_stop") this.closed = true;
  }

  whole(body: Fields): void {
    this.message(body);
    this.closed = Array.isArray(body.content);
  }

  outcome(): ReplyFacts {
    const { usage, stop } = this;
    const cacheRead = countOf(usage?.cache_read_input_tokens);
    const cacheWrite = countOf(usage?.cache_creation_input_tokens);
    const input = countOf(usage?.input_tokens) + cacheRead + cacheWrite;
    const cacheWriteHour = Math.min(cacheWrite, countOf(fieldsOf(usage?.cache_creation).ephemeral_1h_input_tokens));
    const hour = cacheWriteHour > 0 ? { cacheWriteHour } : {};
    const types = [...this.parts.values()].map((part) => textOf(part.type));
    const billed = Object.entries(fieldsOf(usage?.server_tool_use)).filter(([, uses]) => countOf(uses) > 0);
    return {
      stop,
      refusal: stop === "refusal",
      overflow: stop === "model_context_window_exceeded",
      usage: usage && { input, output: countOf(usage.output_tokens), cacheRead, cacheWrite, ...hour },
      hosted: [...types.filter((type) => HOSTED_PART.test(type)), ...billed.map(([name]) => name)],
    };
  }

  read(reading: Reading): void {
    for (const [index, part] of this.parts) {
      const json = this.inputs.get(index);
      readAnthropicPart(reading, ASSISTANT, json ? { ...part, input: tryJson(json) ?? json } : part, "content");
    }
  }

  private message(message: Fields): void {
    for (const [index, part] of listOf(message.content).entries()) this.parts.set(index, fieldsOf(part));
    this.stop = textOf(message.stop_reason) || this.stop;
    if (!isFields(message.usage)) return;
    // Counts are cumulative, and a later event gives null for those it does not repeat.
    const given = Object.entries(message.usage).filter(([, value]) => value !== null);
    this.usage = { ...this.usage, ...Object.fromEntries(given) };
  }

  private delta(index: unknown, delta: Fields): void {
    const part = this.parts.get(index);
    if (!part) return;
    if (delta.type === "text_delta") part.text = textOf(part.text) + textOf(delta.text);
    else if (delta.type === "thinking_delta") part.thinking = textOf(part.thinking) + textOf(delta.thinking);
    else if (delta.type === "signature_delta") part.signature = delta.signature;
    else if (delta.type === "input_json_delta") {
      this.inputs.set(index, (this.inputs.get(index) ?? "") + textOf(delta.partial_json));
    } else if (delta.type === "citations_delta") {
      const citations = listOf(part.citations);
      citations.push(delta.citation);
      part.citations = citations;
    }
  }
}

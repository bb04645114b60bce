// Assembles a reply of Anthropic's Messages API.

import { ASSISTANT, type BlockCollector } from "../collector.ts";
import { asCount, asFields, asList, asText, type Fields, isFields, tryJson } from "../json.ts";
import type { ReplyAssembler, ReplyMetadata } from "../reply.ts";
import { type AssistantTurn, parseArguments, type ToolCall } from "../writer.ts";
import { HOSTED_PART, readAnthropicPart } from "./request.ts";

/** The stop reasons after which a client must not run the reply's tool calls. */
const WITHDRAWING_STOPS = ["refusal", "schema_enforcement_failed"];

export class AnthropicAssembler implements ReplyAssembler {
  closed = false;
  /** The content blocks, by their index in the stream. */
  private readonly parts = new Map<unknown, Fields>();
  /** The JSON text of each call's arguments, by the same index. */
  private readonly streamedInputs = new Map<unknown, string>();
  private usage: Fields | null = null;
  private stop: string | null = null;
  /** The category of the classifier that stopped the reply. */
  private category = "";

  hasContent({ type }: Fields): boolean {
    return asText(type).startsWith("content_block_");
  }

  addEvent(event: Fields): void {
    if (event.type === "message_start") this.addMessage(asFields(event.message));
    else if (event.type === "content_block_start") this.parts.set(event.index, asFields(event.content_block));
    else if (event.type === "content_block_delta") this.addDelta(event.index, asFields(event.delta));
    else if (event.type === "message_delta") this.addMessage({ ...asFields(event.delta), usage: event.usage });
    else if (event.type === "message_stop") this.closed = true;
  }

  addBody(body: Fields): void {
    this.addMessage(body);
    this.closed = Array.isArray(body.content);
  }

  metadata(): ReplyMetadata {
    const { usage, stop } = this;
    const cacheRead = asCount(usage?.cache_read_input_tokens);
    const cacheWrite = asCount(usage?.cache_creation_input_tokens);
    const input = asCount(usage?.input_tokens) + cacheRead + cacheWrite;
    const cacheWriteHour = Math.min(cacheWrite, asCount(asFields(usage?.cache_creation).ephemeral_1h_input_tokens));
    const hour = cacheWriteHour > 0 ? { cacheWriteHour } : {};
    const types = [...this.parts.values()].map((part) => asText(part.type));
    const billedTools = Object.entries(asFields(usage?.server_tool_use)).filter(([, uses]) => asCount(uses) > 0);
    return {
      stop,
      declined: false,
      blocked: stop === "refusal" ? this.category || stop : null,
      overflow: stop === "model_context_window_exceeded",
      usage: usage && { input, output: asCount(usage.output_tokens), cacheRead, cacheWrite, ...hour },
      hosted: [...types.filter((type) => HOSTED_PART.test(type)), ...billedTools.map(([name]) => name)],
    };
  }

  readBlocks(collector: BlockCollector): void {
    for (const [index, part] of this.parts) {
      const json = this.streamedInputs.get(index);
      readAnthropicPart(collector, ASSISTANT, json ? { ...part, input: tryJson(json) ?? json } : part, "content");
    }
  }

  toTurn(): AssistantTurn {
    const isWithdrawn = WITHDRAWING_STOPS.includes(this.stop ?? "");
    const content: Fields[] = [];
    const calls: ToolCall[] = [];
    for (const [index, part] of this.parts) {
      const json = this.streamedInputs.get(index);
      const isCutOff = this.stop === "max_tokens" && !json;
      const input = isCutOff ? undefined : parseArguments(json || part.input);
      if (part.type === "tool_use") {
        calls.push({ id: asText(part.id), name: asText(part.name), input: isWithdrawn ? undefined : input });
      }
      // The API accepts only an object as input, so a call that was cut off keeps its initial empty object.
      if (json && input) content.push({ ...part, input });
      // The API rejects an empty text and an empty message, and nothing is lost by leaving them out.
      else if (part.type !== "text" || part.text !== "") content.push(part);
    }
    const items = content.length > 0 ? [{ role: "assistant", content }] : [];
    return { items, calls, paused: this.stop === "pause_turn" };
  }

  private addMessage(message: Fields): void {
    for (const [index, part] of asList(message.content).entries()) this.parts.set(index, asFields(part));
    this.stop = asText(message.stop_reason) || this.stop;
    this.category = asText(asFields(message.stop_details).category) || this.category;
    if (!isFields(message.usage)) return;
    // Token counts are cumulative, and a later event has null for the counts that it does not repeat.
    const counts = Object.entries(message.usage).filter(([, value]) => value !== null);
    this.usage = { ...this.usage, ...Object.fromEntries(counts) };
  }

  private addDelta(index: unknown, delta: Fields): void {
    const part = this.parts.get(index);
    if (!part) return;
    if (delta.type === "text_delta") part.text = asText(part.text) + asText(delta.text);
    else if (delta.type === "thinking_delta") part.thinking = asText(part.thinking) + asText(delta.thinking);
    else if (delta.type === "signature_delta") part.signature = delta.signature;
    else if (delta.type === "input_json_delta") {
      this.streamedInputs.set(index, (this.streamedInputs.get(index) ?? "") + asText(delta.partial_json));
    } else if (delta.type === "citations_delta") {
      const citations = asList(part.citations);
      citations.push(delta.citation);
      part.citations = citations;
    }
  }
}

// Parses a reply of any API. Framing and errors are handled here, and the API's assembler puts the content together.

import { createParser } from "eventsource-parser";
import { messageOf } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { addBilling, NO_BILLING, withBilling } from "./billing.ts";
import { BlockCollector } from "./collector.ts";
import { readFailure } from "./faults.ts";
import type { SplitText } from "./inline-reasoning.ts";
import { asFields, asList, asText, type Fields, isFields, tryJson } from "./json.ts";
import { isCutOff, mentionsTokenLimit } from "./tokens.ts";
import type { Block, Fault, ModelReply, ReplyReader } from "./types.ts";
import type { AssistantTurn } from "./writer.ts";

export interface ReplyMetadata extends Pick<ModelReply, "stop" | "overflow" | "usage" | "hosted"> {
  /** The API marked the model's own words as a refusal. */
  declined: boolean;
  /** The vendor's name for the classifier or filter that stopped the reply, if one did. */
  blocked: string | null;
}

/**
 * Puts the events of one reply together into a message. The record reads that message with the code that reads
 * requests, and the chat client sends the same message back, so a block of a reply equals its copy in the next request.
 */
export interface ReplyAssembler {
  /** The API's closing event or field has arrived. */
  readonly closed: boolean;
  /** The API's stop reason says that the server gave up on the reply. */
  hasFailed?(): boolean;
  /** Whether an event of a stream shows that the model has begun to write, even if only hidden reasoning. */
  hasContent(event: Fields): boolean;
  addEvent(event: Fields): void;
  /** Takes a reply that was not streamed. */
  addBody(body: Fields): void;
  /** Called when the stream sends `[DONE]`. */
  markDone?(): void;
  metadata(): ReplyMetadata;
  /** Reads the message into blocks. The result is part of the record format. */
  readBlocks(collector: BlockCollector): void;
  /** Returns the message for the chat client. It is called only for a complete reply. */
  toTurn(): AssistantTurn;
}

/** The finish reasons with which OpenRouter, DeepSeek, Z.ai and vLLM report a failure on their side. */
const FAILED_STOPS = ["error", "insufficient_system_resource", "network_error", "abort"];
const FAILED_REPLY = "The server ended the reply with an error.";

/** Finds the error in an event or a reply body, in any of the places where servers put one. */
function findError(event: Fields): unknown {
  const response = asFields(event.response);
  const choice = asFields(asList(event.choices)[0]);
  const error = event.error || response.error || choice.error;
  if (error) return error;
  if (event.type === "error" || event.object === "error") return event;
  const hasFailedStop = FAILED_STOPS.includes(asText(choice.finish_reason));
  const failed = hasFailedStop || event.type === "response.failed" || event.status === "failed";
  return failed ? FAILED_REPLY : undefined;
}

export class ReplyParser implements ReplyReader {
  started = false;
  hasContent = false;
  private model: string | null = null;
  private host: string | null = null;
  private fault: Fault | null = null;
  private blocked: string | null = null;
  private billing = NO_BILLING;
  /** The body so far, if the reply is not streamed. */
  private body = "";
  private readonly decoder = new TextDecoder();
  private readonly events = createParser({ onEvent: ({ event, data }) => this.parseEvent(event, data) });
  protected readonly assembler: ReplyAssembler;
  private readonly status: number;
  private readonly streamed: boolean;
  private readonly splitText: SplitText;

  constructor(assembler: ReplyAssembler, status: number, contentType: string, splitText: SplitText) {
    this.splitText = splitText;
    this.assembler = assembler;
    this.status = status;
    this.streamed = status < 300 && contentType.toLowerCase().includes("text/event-stream");
  }

  get finished(): boolean {
    return this.fault !== null || this.assembler.closed;
  }

  push(chunk: Uint8Array): void {
    const text = this.decoder.decode(chunk, { stream: true });
    if (this.streamed) this.events.feed(text);
    else this.body += text;
  }

  end(isBroken = false): ModelReply {
    if (!this.streamed && !this.finished) this.parseBody(isBroken);
    const collector = new BlockCollector(this.splitText);
    try {
      this.assembler.readBlocks(collector);
    } catch (error) {
      this.fault ??= { kind: "server", message: `The reply cannot be read: ${messageOf(error)}` };
    }
    const { declined, blocked: stoppedBy, ...metadata } = this.readMetadata(collector.blocks);
    const blocked = stoppedBy ?? this.blocked;
    return {
      ...metadata,
      blocks: collector.blocks,
      complete: this.assembler.closed && this.fault === null,
      refusal: declined || blocked !== null,
      ...(blocked !== null && { blocked: excerpt(blocked, 200) }),
      overflow: metadata.overflow || this.fault?.kind === "context",
      fault: this.fault,
      hosted: [...new Set(metadata.hosted)],
      model: this.model,
      host: this.host,
    };
  }

  /** The assembler's reading, with what routers and other servers add to their API's fields. */
  protected readMetadata(blocks: Block[]): ReplyMetadata {
    const metadata = this.assembler.metadata();
    const { usage, overflow } = metadata;
    // OpenRouter reports a full context window as a reply that reached the token limit before its first token.
    const hadNoRoom = isCutOff(metadata) && blocks.length === 0 && (usage?.output ?? 0) === 0;
    return { ...metadata, usage: usage && withBilling(usage, this.billing), overflow: overflow || hadNoRoom };
  }

  /** A router sends the bill for a failed reply after the error. */
  protected readAfterError(event: Fields): void {
    if (!isFields(event.usage)) return;
    this.hasContent ||= this.assembler.hasContent(event);
    this.assembler.addEvent({ usage: event.usage });
    this.billing = addBilling(this.billing, event);
  }

  private parseEvent(name: string | undefined, data: string): void {
    if (data === "" || name === "ping") return;
    if (this.fault) {
      this.readAfterError(asFields(tryJson(data)));
      return;
    }
    if (data.trim() === "[DONE]") {
      this.assembler.markDone?.();
      return;
    }
    const event = tryJson(data);
    if (name === "error") this.fail(event ?? data);
    else if (!isFields(event)) this.failAsUnreadable(data);
    else if (event.type !== "ping" && event.type !== "keepalive") {
      this.hasContent ||= this.assembler.hasContent(event);
      this.assembler.addEvent(event);
      this.readEnvelope(event);
    }
  }

  private parseBody(isBroken: boolean): void {
    const body = tryJson(this.body);
    if (this.status >= 300) {
      this.fail(body ?? this.body);
      return;
    }
    // Without `alt=sse`, Gemini streams its events as one JSON list.
    for (const item of Array.isArray(body) ? body : [body]) {
      if (!isFields(item)) continue;
      this.assembler.addBody(item);
      this.readEnvelope(item);
    }
    if (!this.finished && !isBroken) this.failAsUnreadable(this.body);
  }

  /** Reads what surrounds the content: an error, the model's name and the host's name. */
  private readEnvelope(event: Fields): void {
    const error = findError(event) ?? (this.assembler.hasFailed?.() ? FAILED_REPLY : undefined);
    if (error && !this.isTokenLimitNotice(error)) this.fail(error, event);
    else this.started = true;
    this.billing = addBilling(this.billing, event);
    // The last name wins, because a stream may start with the name that the request used.
    const { model, modelVersion, provider } = asFields(event.message ?? event.response ?? event);
    this.model = excerpt(asText(model) || asText(modelVersion), 200) || this.model;
    this.host = excerpt(asText(provider), 200) || this.host;
  }

  /** When a reply reaches the token limit, OpenRouter sometimes follows it with an error that only says so. */
  private isTokenLimitNotice(error: unknown): boolean {
    return isCutOff(this.assembler.metadata()) && mentionsTokenLimit(asFields(error).message);
  }

  private fail(error: unknown, envelope: unknown = error): void {
    const { fault, blocked } = readFailure(this.status, error, envelope);
    this.fault = fault;
    this.blocked = blocked;
  }

  private failAsUnreadable(text: string): void {
    this.fault = { kind: "server", message: `The server sent something that is no reply: ${excerpt(text, 200)}` };
  }
}

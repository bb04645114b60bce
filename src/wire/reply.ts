// What the readers of all four APIs' replies share: framing, errors and the rule for a complete reply.

import { createParser } from "eventsource-parser";
import { messageOf } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { failureOf } from "./faults.ts";
import type { SplitText } from "./inline-reasoning.ts";
import { countOf, type Fields, fieldsOf, isFields, listOf, textOf, tryJson } from "./json.ts";
import { Reading } from "./reading.ts";
import { isCutOff, saysCutOff } from "./tokens.ts";
import type { Fault, ModelReply, ReplyReader, Usage } from "./types.ts";

export type ReplyFacts = Pick<ModelReply, "stop" | "refusal" | "overflow" | "usage" | "hosted">;

/**
 * Puts one API's events together into the message that a client would send back. That message is then read by the
 * code that reads requests, which is why a block and its later copy are equal.
 */
export interface Assembly {
  /** The API's closing event or field has arrived. */
  readonly closed: boolean;
  /** Whether an event of a stream holds anything that the model said. */
  isContent(event: Fields): boolean;
  event(event: Fields): void;
  /** A reply that was not streamed. */
  whole(body: Fields): void;
  /** The stream said `[DONE]`. */
  done?(): void;
  outcome(): ReplyFacts;
  read(reading: Reading): void;
}

/** OpenAI's two APIs count alike under different names. */
export function openaiUsage(usage: unknown, input: string, output: string): Usage | null {
  if (!isFields(usage)) return null;
  const details = fieldsOf(usage[`${input}_details`]);
  return {
    input: countOf(usage[input]),
    // Gemini and xAI leave reasoning out of the output, but not out of the total.
    output: Math.max(countOf(usage[output]), countOf(usage.total_tokens) - countOf(usage[input])),
    cacheRead: countOf(details.cached_tokens ?? usage.prompt_cache_hit_tokens),
    cacheWrite: countOf(details.cache_write_tokens),
  };
}

export function citesUrl(annotations: unknown): boolean {
  return listOf(annotations).some((note) => fieldsOf(note).type === "url_citation");
}

/** How OpenRouter, DeepSeek, Z.ai and vLLM say that a reply stopped for reasons of their own. */
const FAILED_STOPS = ["error", "insufficient_system_resource", "network_error", "abort"];

/** The error that an event or a whole reply carries, in any of the places where servers put one. */
function errorIn(event: Fields): unknown {
  const response = fieldsOf(event.response);
  const choice = fieldsOf(listOf(event.choices)[0]);
  const error = event.error || response.error || choice.error;
  if (error) return error;
  if (event.type === "error" || event.object === "error") return event;
  const brokeOff = FAILED_STOPS.includes(textOf(choice.finish_reason));
  const failed = brokeOff || event.type === "response.failed" || event.status === "failed";
  return failed ? "The server ended the reply with an error." : undefined;
}

export class Reader implements ReplyReader {
  started = false;
  hasContent = false;
  private model: string | null = null;
  private host: string | null = null;
  private fault: Fault | null = null;
  private refused = false;
  private text = "";
  private readonly decoder = new TextDecoder();
  private readonly parser = createParser({ onEvent: ({ event, data }) => this.take(event, data) });
  private readonly assembly: Assembly;
  private readonly status: number;
  private readonly streamed: boolean;
  private readonly splitText: SplitText;

  constructor(assembly: Assembly, status: number, contentType: string, splitText: SplitText) {
    this.splitText = splitText;
    this.assembly = assembly;
    this.status = status;
    this.streamed = status < 300 && contentType.toLowerCase().includes("text/event-stream");
  }

  get finished(): boolean {
    return this.fault !== null || this.assembly.closed;
  }

  push(chunk: Uint8Array): void {
    const text = this.decoder.decode(chunk, { stream: true });
    if (this.streamed) this.parser.feed(text);
    else this.text += text;
  }

  end(): ModelReply {
    if (!this.streamed && !this.finished) this.takeWhole();
    const reading = new Reading(this.splitText);
    try {
      this.assembly.read(reading);
    } catch (error) {
      this.fault ??= { kind: "server", message: `The reply cannot be read: ${messageOf(error)}` };
    }
    const outcome = this.assembly.outcome();
    return {
      ...outcome,
      blocks: reading.blocks,
      complete: this.assembly.closed && this.fault === null,
      refusal: outcome.refusal || this.refused,
      overflow: outcome.overflow || this.fault?.kind === "context",
      fault: this.fault,
      hosted: [...new Set(outcome.hosted)],
      model: this.model,
      host: this.host,
    };
  }

  private take(name: string | undefined, data: string): void {
    if (this.fault || data === "" || name === "ping") return;
    if (data.trim() === "[DONE]") {
      this.assembly.done?.();
      return;
    }
    const event = tryJson(data);
    if (name === "error") this.fail(event ?? data);
    else if (!isFields(event)) this.unreadable(data);
    else if (event.type !== "ping" && event.type !== "keepalive") {
      this.hasContent ||= this.assembly.isContent(event);
      this.assembly.event(event);
      this.note(event);
    }
  }

  private takeWhole(): void {
    const body = tryJson(this.text);
    if (this.status >= 300) {
      this.fail(body ?? this.text);
      return;
    }
    // Without `alt=sse`, Gemini streams one JSON list of events.
    for (const item of Array.isArray(body) ? body : [body]) {
      if (!isFields(item)) continue;
      this.assembly.whole(item);
      this.note(item);
    }
    if (!this.finished) this.unreadable(this.text);
  }

  private note(event: Fields): void {
    const error = errorIn(event);
    if (error && !this.onlyCutOff(error)) this.fail(error);
    else this.started = true;
    // The last name counts: a stream may open with the one that was asked for.
    const { model, modelVersion, provider } = fieldsOf(event.message ?? event.response ?? event);
    this.model = excerpt(textOf(model) || textOf(modelVersion), 200) || this.model;
    this.host = excerpt(textOf(provider), 200) || this.host;
  }

  /** OpenRouter follows some replies that the token limit cut with an error that says so. */
  private onlyCutOff(error: unknown): boolean {
    return isCutOff(this.assembly.outcome()) && saysCutOff(fieldsOf(error).message);
  }

  private fail(error: unknown): void {
    const { fault, refusal } = failureOf(this.status, error);
    this.fault = fault;
    this.refused = refusal;
  }

  private unreadable(text: string): void {
    this.fault = { kind: "server", message: `The server sent something that is no reply: ${excerpt(text, 200)}` };
  }
}

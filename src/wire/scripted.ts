// A reply of the scripted model, and the helpers with which each API's folder writes it.
import { randomUUID } from "node:crypto";
import { type Fields, tryJson } from "./json.ts";
import type { Usage } from "./types.ts";

export interface ScriptedCall {
  name: string;
  namespace: string | undefined;
  /** The tool takes free text instead of JSON arguments. */
  custom: boolean;
  /** The arguments as they are sent. */
  input: string;
}

export interface ScriptedReply {
  model: string;
  reasoning: string;
  /** The signature of the reasoning, for an API that binds reasoning to the request. It is empty without reasoning. */
  signature: string;
  text: string;
  /** A progress update before the first call, for an API that has them. */
  update: { text: string; signature: string } | null;
  calls: ScriptedCall[];
  refusal: boolean;
  /** A classifier or filter stops the reply. */
  blocked: boolean;
  usage: Usage;
}

export interface ReplyWriter {
  /** The field that holds the result of a request to count tokens. */
  tokenCountField: string;
  /** The API rejects signed reasoning if anything before it in the request has changed. */
  bindsSignatures?: true;
  /** Writes a reply that is not streamed. */
  body(reply: ScriptedReply): Fields;
  /** Writes a reply as server-sent events, each of which ends with its blank line. */
  events(reply: ScriptedReply): string[];
  /** Writes an error that occurs in the middle of a stream. */
  errorEvent(message: string): string;
}

export function randomId(prefix: string): string {
  return prefix + randomUUID().replaceAll("-", "");
}

export function randomSignature(): string {
  return btoa(randomId("scripted"));
}

/** Returns the arguments for an API that sends them as an object. Text that is not JSON is returned as it is. */
export function argumentsAsValue(call: ScriptedCall): unknown {
  return tryJson(call.input) ?? call.input;
}

/** Splits a text into at most three deltas, without splitting a surrogate pair. */
export function splitIntoDeltas(text: string): string[] {
  const deltas: string[] = [];
  for (let start = 0; start < text.length; ) {
    let end = start + Math.ceil(text.length / 3);
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    deltas.push(text.slice(start, end));
    start = end;
  }
  return deltas;
}

export function dataEvent(data: Fields): string {
  return `data: ${JSON.stringify(data)}\n\n`;
}

export function namedEvent(type: string, data: Fields = {}): string {
  return `event: ${type}\n${dataEvent({ type, ...data })}`;
}

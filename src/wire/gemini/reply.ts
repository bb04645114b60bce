// Assembles a reply of Google's Gemini API.

import { ASSISTANT, type BlockCollector } from "../collector.ts";
import { asCount, asFields, asList, asText, type Fields, isFields, omitFields } from "../json.ts";
import type { ReplyAssembler, ReplyMetadata } from "../reply.ts";
import { type AssistantTurn, parseArguments } from "../writer.ts";
import { addArguments } from "./call-pieces.ts";
import { HOSTED_KEYS, readGeminiPart } from "./request.ts";

const FILTER_STOP = /^(IMAGE_)?(SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII)$/;

function isTextPart(part: Fields): boolean {
  const keys = Object.keys(part);
  return typeof part.text === "string" && keys.every((key) => ["text", "thought", "thoughtSignature"].includes(key));
}

export class GeminiAssembler implements ReplyAssembler {
  closed = false;
  private readonly parts: Fields[] = [];
  /** The text parts whose signature arrived in an empty part of its own. */
  private readonly signedSeparately = new Set<Fields>();
  private readonly hosted = new Set<string>();
  private usage: Fields | null = null;
  private stop: string | null = null;
  private promptBlocked = false;
  /** The arguments of the latest call, if they arrive in pieces. */
  private streamedArguments: Fields | null = null;
  /** The latest call said that more of its arguments would follow. */
  private awaitsArguments = false;

  /** The finish reason OTHER means that the server, and not the model, ended the reply. */
  hasFailed(): boolean {
    return this.stop === "OTHER" && !this.promptBlocked;
  }

  hasContent({ candidates, usageMetadata }: Fields): boolean {
    const parts = asList(asFields(asFields(asList(candidates)[0]).content).parts).map(asFields);
    const hasThought = asCount(asFields(usageMetadata).thoughtsTokenCount) > 0;
    return hasThought || parts.some((part) => !isTextPart(part) || part.text !== "");
  }

  addEvent(event: Fields): void {
    const candidate = asFields(asList(event.candidates)[0]);
    for (const [index, part] of asList(asFields(candidate.content).parts).entries()) {
      this.addPart(asFields(part), index === 0);
    }
    for (const key of ["groundingMetadata", "urlContextMetadata"]) {
      if (Object.keys(asFields(candidate[key])).length > 0) this.hosted.add(key);
    }
    if (isFields(event.usageMetadata)) this.usage = event.usageMetadata;
    const blockReason = asText(asFields(event.promptFeedback).blockReason);
    this.promptBlocked ||= blockReason !== "";
    this.stop = asText(candidate.finishReason) || blockReason || this.stop;
    this.closed = this.stop !== null;
  }

  addBody(body: Fields): void {
    this.addEvent(body);
  }

  metadata(): ReplyMetadata {
    const { usage, stop } = this;
    return {
      stop,
      declined: false,
      blocked: this.promptBlocked || FILTER_STOP.test(stop ?? "") || stop === "MODEL_ARMOR" ? stop : null,
      overflow: false,
      usage: usage && {
        input: asCount(usage.promptTokenCount) + asCount(usage.toolUsePromptTokenCount),
        output: asCount(usage.candidatesTokenCount) + asCount(usage.thoughtsTokenCount),
        cacheRead: asCount(usage.cachedContentTokenCount),
        cacheWrite: 0,
      },
      hosted: [...this.hosted],
    };
  }

  readBlocks(collector: BlockCollector): void {
    for (const part of this.parts) readGeminiPart(collector, ASSISTANT, part, "parts");
  }

  toTurn(): AssistantTurn {
    const parts = this.parts
      .flatMap((part) => this.restoreSignaturePart(part))
      // The API rejects an empty text, unless it carries a signature.
      .filter((part) => !isTextPart(part) || part.text !== "" || part.thoughtSignature);
    const functionCalls = parts.map((part) => part.functionCall).filter(isFields);
    const calls = functionCalls.map((call) => {
      const isCutOff = this.awaitsArguments && call === functionCalls.at(-1);
      return { id: asText(call.id), name: asText(call.name), input: isCutOff ? undefined : parseArguments(call.args) };
    });
    return { items: parts.length > 0 ? [{ role: "model", parts }] : [], calls, paused: false };
  }

  /** Google asks clients not to merge a signed part with an unsigned one. Both forms are read into the same blocks. */
  private restoreSignaturePart(part: Fields): Fields[] {
    return this.signedSeparately.has(part) ? [omitFields(part, "thoughtSignature"), { ...part, text: "" }] : [part];
  }

  /** A piece that has no name continues the latest call. */
  private addCall(part: Fields, { partialArgs, willContinue, ...call }: Fields): void {
    if (call.name !== undefined || this.streamedArguments === null) {
      const isStreamed = willContinue !== undefined || partialArgs !== undefined;
      this.streamedArguments = isStreamed ? Object.assign(Object.create(null), asFields(call.args)) : null;
      this.parts.push({ ...part, functionCall: { ...call, args: this.streamedArguments ?? call.args } });
    }
    if (this.streamedArguments) addArguments(this.streamedArguments, partialArgs);
    this.awaitsArguments = willContinue === true;
  }

  /** A text at the start of an event continues a text at the end of the previous event. */
  private addPart(part: Fields, isFirstInEvent: boolean): void {
    for (const key of HOSTED_KEYS) if (part[key]) this.hosted.add(key);
    if (isFields(part.functionCall)) {
      this.addCall(part, part.functionCall);
      return;
    }
    const last = this.parts.at(-1);
    const areBothSigned = last?.thoughtSignature && part.thoughtSignature;
    const isSameKind = last !== undefined && isTextPart(last) && isTextPart(part) && !last.thought === !part.thought;
    if (isFirstInEvent && isSameKind && !areBothSigned) {
      last.text = asText(last.text) + asText(part.text);
      last.thoughtSignature ??= part.thoughtSignature;
      if (part.text === "" && part.thoughtSignature) this.signedSeparately.add(last);
    } else {
      this.parts.push(part);
    }
  }
}

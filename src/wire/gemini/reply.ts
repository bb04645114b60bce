// Puts together a reply of Google's Gemini API.

import { countOf, type Fields, fieldsOf, isFields, listOf, textOf } from "../json.ts";
import { ASSISTANT, type Reading } from "../reading.ts";
import type { Assembly, ReplyFacts } from "../reply.ts";
import { addArguments } from "./call-pieces.ts";
import { HOSTED_KEYS, readGeminiPart } from "./request.ts";

const REFUSAL = /^(IMAGE_)?(SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII)$/;

function isText(part: Fields): boolean {
  const keys = Object.keys(part);
  return typeof part.text === "string" && keys.every((key) => ["text", "thought", "thoughtSignature"].includes(key));
}

export class GeminiReply implements Assembly {
  closed = false;
  private readonly parts: Fields[] = [];
  private readonly hosted = new Set<string>();
  private usage: Fields | null = null;
  private stop: string | null = null;
  private blocked = false;
  /** The arguments of a call that is still coming in pieces. */
  private openArguments: Fields | null = null;

  isContent({ candidates }: Fields): boolean {
    const parts = listOf(fieldsOf(fieldsOf(listOf(candidates)[0]).content).parts).map(fieldsOf);
    return parts.some((part) => !isText(part) || part.text !== "");
  }

  event(event: Fields): void {
    const candidate = fieldsOf(listOf(event.candidates)[0]);
    for (const [index, part] of listOf(fieldsOf(candidate.content).parts).entries()) {
      this.addPart(fieldsOf(part), index === 0);
    }
    for (const key of ["groundingMetadata", "urlContextMetadata"]) {
      if (Object.keys(fieldsOf(candidate[key])).length > 0) this.hosted.add(key);
    }
    if (isFields(event.usageMetadata)) this.usage = event.usageMetadata;
    const blockReason = textOf(fieldsOf(event.promptFeedback).blockReason);
    this.blocked ||= blockReason !== "";
    this.stop = textOf(candidate.finishReason) || blockReason || this.stop;
    this.closed = this.stop !== null;
  }

  whole(body: Fields): void {
    this.event(body);
  }

  outcome(): ReplyFacts {
    const { usage, stop } = this;
    return {
      stop,
      refusal: this.blocked || REFUSAL.test(stop ?? "") || stop === "MODEL_ARMOR",
      overflow: false,
      usage: usage && {
        input: countOf(usage.promptTokenCount) + countOf(usage.toolUsePromptTokenCount),
        output: countOf(usage.candidatesTokenCount) + countOf(usage.thoughtsTokenCount),
        cacheRead: countOf(usage.cachedContentTokenCount),
        cacheWrite: 0,
      },
      hosted: [...this.hosted],
    };
  }

  read(reading: Reading): void {
    for (const part of this.parts) readGeminiPart(reading, ASSISTANT, part, "parts");
  }

  /** A piece without a name goes on with the latest call. */
  private addCall(part: Fields, { partialArgs, willContinue, ...call }: Fields): void {
    if (call.name !== undefined || this.openArguments === null) {
      const inPieces = willContinue !== undefined || partialArgs !== undefined;
      this.openArguments = inPieces ? Object.assign(Object.create(null), fieldsOf(call.args)) : null;
      this.parts.push({ ...part, functionCall: { ...call, args: this.openArguments ?? call.args } });
    }
    if (this.openArguments) addArguments(this.openArguments, partialArgs);
  }

  /** A text that opens an event continues the text that closed the one before. */
  private addPart(part: Fields, opensEvent: boolean): void {
    for (const key of HOSTED_KEYS) if (part[key]) this.hosted.add(key);
    if (isFields(part.functionCall)) {
      this.addCall(part, part.functionCall);
      return;
    }
    const last = this.parts.at(-1);
    const bothSigned = last?.thoughtSignature && part.thoughtSignature;
    if (opensEvent && last && isText(last) && isText(part) && !last.thought === !part.thought && !bothSigned) {
      last.text = textOf(last.text) + textOf(part.text);
      last.thoughtSignature ??= part.thoughtSignature;
    } else {
      this.parts.push(part);
    }
  }
}

// Writes the scripted model's replies in Google's Gemini API.
import type { Fields } from "../json.ts";
import {
  argumentsAsValue,
  dataEvent,
  type ReplyWriter,
  randomId,
  randomSignature,
  type ScriptedReply,
  splitIntoDeltas,
} from "../scripted.ts";

function contentParts({ reasoning, text, calls }: ScriptedReply, split: (text: string) => string[]): Fields[] {
  return [
    ...split(reasoning).map((piece) => ({ text: piece, thought: true })),
    ...split(text).map((piece) => ({ text: piece })),
    ...calls.map((call, index) => ({
      functionCall: { id: randomId("call_"), name: call.name, args: argumentsAsValue(call) },
      thoughtSignature: index === 0 ? randomSignature() : undefined,
    })),
  ];
}

function responseChunk(reply: ScriptedReply, responseId: string, parts: Fields[], isLast: boolean): Fields {
  const { usage, refusal, blocked, model } = reply;
  const finishReason = refusal || blocked ? "SAFETY" : "STOP";
  const usageMetadata = {
    promptTokenCount: usage.input,
    cachedContentTokenCount: usage.cacheRead,
    candidatesTokenCount: usage.output,
    totalTokenCount: usage.input + usage.output,
  };
  return {
    candidates: [{ index: 0, content: { role: "model", parts }, ...(isLast && { finishReason }) }],
    ...(isLast && { usageMetadata }),
    modelVersion: model,
    responseId,
  };
}

function writeBody(reply: ScriptedReply): Fields {
  const parts = contentParts(reply, (text) => (text ? [text] : []));
  return responseChunk(reply, randomId(""), parts, true);
}

function writeEvents(reply: ScriptedReply): string[] {
  const id = randomId("");
  const chunks = contentParts(reply, splitIntoDeltas).map((part) => responseChunk(reply, id, [part], false));
  return [...chunks, responseChunk(reply, id, [{ text: "" }], true)].map(dataEvent);
}

export const replyWriter: ReplyWriter = {
  tokenCountField: "totalTokens",
  body: writeBody,
  events: writeEvents,
  errorEvent: (message) => dataEvent({ error: { code: 503, message, status: "UNAVAILABLE" } }),
};

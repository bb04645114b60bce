// Speaks Google's Gemini API.
import type { Fields } from "../wire/json.ts";
import { argumentsOf, dataEvent, newId, newSignature, pieces, type Speech, type Voice } from "./speech.ts";

function partsOf({ reasoning, text, calls }: Speech, split: (text: string) => string[]): Fields[] {
  return [
    ...split(reasoning).map((piece) => ({ text: piece, thought: true })),
    ...split(text).map((piece) => ({ text: piece })),
    ...calls.map((call, index) => ({
      functionCall: { id: newId("call_"), name: call.name, args: argumentsOf(call) },
      thoughtSignature: index === 0 ? newSignature() : undefined,
    })),
  ];
}

function chunkOf(speech: Speech, responseId: string, parts: Fields[], last: boolean): Fields {
  const { usage, refusal, model } = speech;
  const finishReason = refusal ? "SAFETY" : "STOP";
  const usageMetadata = {
    promptTokenCount: usage.input,
    cachedContentTokenCount: usage.cacheRead,
    candidatesTokenCount: usage.output,
    totalTokenCount: usage.input + usage.output,
  };
  return {
    candidates: [{ index: 0, content: { role: "model", parts }, ...(last && { finishReason }) }],
    ...(last && { usageMetadata }),
    modelVersion: model,
    responseId,
  };
}

function whole(speech: Speech): Fields {
  const parts = partsOf(speech, (text) => (text ? [text] : []));
  return chunkOf(speech, newId(""), parts, true);
}

function stream(speech: Speech): string[] {
  const id = newId("");
  const chunks = partsOf(speech, pieces).map((part) => chunkOf(speech, id, [part], false));
  return [...chunks, chunkOf(speech, id, [{ text: "" }], true)].map(dataEvent);
}

export const geminiVoice: Voice = {
  whole,
  stream,
  failure: (message) => dataEvent({ error: { code: 503, message, status: "UNAVAILABLE" } }),
};

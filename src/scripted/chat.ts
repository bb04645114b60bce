// Speaks OpenAI's Chat Completions API, with reasoning as llama.cpp and vLLM give it.
import type { Fields } from "../wire/json.ts";
import { dataEvent, newId, pieces, type Speech, type Voice } from "./speech.ts";

function headOf({ model }: Speech, object: string): Fields {
  return { id: newId("chatcmpl-"), object, created: Math.floor(Date.now() / 1000), model };
}

function usageOf({ usage }: Speech): Fields {
  return {
    prompt_tokens: usage.input,
    prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
    completion_tokens: usage.output,
    total_tokens: usage.input + usage.output,
  };
}

function stopOf({ refusal, text, calls }: Speech): string {
  if (refusal && !text) return "content_filter";
  return calls.length > 0 ? "tool_calls" : "stop";
}

function callOf(name: string, input: string): Fields {
  return { id: newId("call_"), type: "function", function: { name, arguments: input } };
}

function whole(speech: Speech): Fields {
  const { reasoning, text, refusal, calls } = speech;
  const message = {
    role: "assistant",
    content: (!refusal && text) || null,
    refusal: (refusal && text) || null,
    reasoning_content: reasoning || undefined,
    tool_calls: calls.length > 0 ? calls.map((call) => callOf(call.name, call.input)) : undefined,
  };
  const choice = { index: 0, message, logprobs: null, finish_reason: stopOf(speech) };
  return { ...headOf(speech, "chat.completion"), choices: [choice], usage: usageOf(speech) };
}

function stream(speech: Speech): string[] {
  const head = headOf(speech, "chat.completion.chunk");
  const deltas = [
    { role: "assistant", content: "" },
    ...pieces(speech.reasoning).map((piece) => ({ reasoning_content: piece })),
    ...pieces(speech.text).map((piece) => (speech.refusal ? { refusal: piece } : { content: piece })),
    ...speech.calls.flatMap((call, index) => [
      { tool_calls: [{ index, ...callOf(call.name, "") }] },
      ...pieces(call.input).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
  ];
  return [
    ...deltas.map((delta) => dataEvent({ ...head, choices: [{ index: 0, delta, finish_reason: null }] })),
    dataEvent({ ...head, choices: [{ index: 0, delta: {}, finish_reason: stopOf(speech) }] }),
    dataEvent({ ...head, choices: [], usage: usageOf(speech) }),
    "data: [DONE]\n\n",
  ];
}

export const chatVoice: Voice = {
  whole,
  stream,
  failure: (message) => dataEvent({ error: { type: "server_error", message } }),
};

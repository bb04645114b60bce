// Writes the scripted model's replies in OpenAI's Chat Completions API, with reasoning as llama.cpp and vLLM send it.
import type { Fields } from "../json.ts";
import { dataEvent, type ReplyWriter, randomId, type ScriptedReply, splitIntoDeltas } from "../scripted.ts";

function commonFields({ model }: ScriptedReply, object: string): Fields {
  return { id: randomId("chatcmpl-"), object, created: Math.floor(Date.now() / 1000), model };
}

function usageFields({ usage }: ScriptedReply): Fields {
  return {
    prompt_tokens: usage.input,
    prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
    completion_tokens: usage.output,
    total_tokens: usage.input + usage.output,
  };
}

function finishReason({ refusal, blocked, text, calls }: ScriptedReply): string {
  if (blocked || (refusal && !text)) return "content_filter";
  return calls.length > 0 ? "tool_calls" : "stop";
}

function functionCall(name: string, input: string): Fields {
  return { id: randomId("call_"), type: "function", function: { name, arguments: input } };
}

function writeBody(reply: ScriptedReply): Fields {
  const { reasoning, text, refusal, calls } = reply;
  const message = {
    role: "assistant",
    content: (!refusal && text) || null,
    refusal: (refusal && text) || null,
    reasoning_content: reasoning || undefined,
    tool_calls: calls.length > 0 ? calls.map((call) => functionCall(call.name, call.input)) : undefined,
  };
  const choice = { index: 0, message, logprobs: null, finish_reason: finishReason(reply) };
  return { ...commonFields(reply, "chat.completion"), choices: [choice], usage: usageFields(reply) };
}

function writeEvents(reply: ScriptedReply): string[] {
  const common = commonFields(reply, "chat.completion.chunk");
  const deltas = [
    { role: "assistant", content: "" },
    ...splitIntoDeltas(reply.reasoning).map((piece) => ({ reasoning_content: piece })),
    ...splitIntoDeltas(reply.text).map((piece) => (reply.refusal ? { refusal: piece } : { content: piece })),
    ...reply.calls.flatMap((call, index) => [
      { tool_calls: [{ index, ...functionCall(call.name, "") }] },
      ...splitIntoDeltas(call.input).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
  ];
  return [
    ...deltas.map((delta) => dataEvent({ ...common, choices: [{ index: 0, delta, finish_reason: null }] })),
    dataEvent({ ...common, choices: [{ index: 0, delta: {}, finish_reason: finishReason(reply) }] }),
    dataEvent({ ...common, choices: [], usage: usageFields(reply) }),
    "data: [DONE]\n\n",
  ];
}

export const replyWriter: ReplyWriter = {
  tokenCountField: "input_tokens",
  body: writeBody,
  events: writeEvents,
  errorEvent: (message) => dataEvent({ error: { type: "server_error", message } }),
};

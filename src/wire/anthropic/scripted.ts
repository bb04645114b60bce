// Writes the scripted model's replies in Anthropic's Messages API.
import type { Fields } from "../json.ts";
import {
  argumentsAsValue,
  namedEvent,
  type ReplyWriter,
  randomId,
  type ScriptedReply,
  splitIntoDeltas,
} from "../scripted.ts";

/** A content block in its final form, in the form with which a stream opens it, and as the deltas that fill it. */
interface StreamedBlock {
  final: Fields;
  opening: Fields;
  deltas: Fields[];
}

function thinkingBlock(text: string, signature: string): StreamedBlock {
  const deltas = splitIntoDeltas(text).map((thinking) => ({ type: "thinking_delta", thinking }));
  return {
    final: { type: "thinking", thinking: text, signature },
    opening: { type: "thinking", thinking: "", signature: "" },
    deltas: [...deltas, { type: "signature_delta", signature }],
  };
}

function contentBlocks({ reasoning, signature, text, update, calls }: ScriptedReply): StreamedBlock[] {
  const parts = signature ? [thinkingBlock(reasoning, signature)] : [];
  if (text) {
    const deltas = splitIntoDeltas(text).map((piece) => ({ type: "text_delta", text: piece }));
    parts.push({ final: { type: "text", text }, opening: { type: "text", text: "" }, deltas });
  }
  if (update) parts.push(thinkingBlock(update.text, update.signature));
  for (const call of calls) {
    const opening = { type: "tool_use", id: randomId("toolu_"), name: call.name, input: {} };
    const deltas = splitIntoDeltas(call.input).map((piece) => ({ type: "input_json_delta", partial_json: piece }));
    parts.push({ final: { ...opening, input: argumentsAsValue(call) }, opening, deltas });
  }
  return parts;
}

function stopFields({ refusal, blocked, calls }: ScriptedReply): Fields {
  if (refusal || blocked) {
    const details = { type: "refusal", category: null, explanation: null };
    return { stop_reason: "refusal", stop_sequence: null, stop_details: details };
  }
  return { stop_reason: calls.length > 0 ? "tool_use" : "end_turn", stop_sequence: null };
}

function emptyMessage({ model, usage }: ScriptedReply, outputTokens: number): Fields {
  return {
    id: randomId("msg_"),
    type: "message",
    role: "assistant",
    model,
    content: [],
    stop_reason: null,
    stop_sequence: null,
    usage: {
      input_tokens: usage.input - usage.cacheRead - usage.cacheWrite,
      cache_creation_input_tokens: usage.cacheWrite,
      cache_read_input_tokens: usage.cacheRead,
      output_tokens: outputTokens,
    },
  };
}

export const replyWriter: ReplyWriter = {
  tokenCountField: "input_tokens",
  bindsSignatures: true,
  body: (reply) => ({
    ...emptyMessage(reply, reply.usage.output),
    ...stopFields(reply),
    content: contentBlocks(reply).map((part) => part.final),
  }),
  events: (reply) => [
    namedEvent("message_start", { message: emptyMessage(reply, Math.min(1, reply.usage.output)) }),
    namedEvent("ping"),
    ...contentBlocks(reply).flatMap(({ opening, deltas }, index) => [
      namedEvent("content_block_start", { index, content_block: opening }),
      ...deltas.map((delta) => namedEvent("content_block_delta", { index, delta })),
      namedEvent("content_block_stop", { index }),
    ]),
    namedEvent("message_delta", { delta: stopFields(reply), usage: { output_tokens: reply.usage.output } }),
    namedEvent("message_stop"),
  ],
  errorEvent: (message) => namedEvent("error", { error: { type: "overloaded_error", message } }),
};

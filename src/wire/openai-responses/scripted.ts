// Writes the scripted model's replies in OpenAI's Responses API.
import type { Fields } from "../json.ts";
import {
  namedEvent,
  type ReplyWriter,
  randomId,
  randomSignature,
  type ScriptedCall,
  type ScriptedReply,
  splitIntoDeltas,
} from "../scripted.ts";

/** An event's type after `response.`, and its fields. */
type StreamEvent = [string, Fields];

/** An output item in its final form, in the form with which a stream opens it, and as the events that fill it. */
interface StreamedItem {
  final: Fields;
  opening: Fields;
  events: StreamEvent[];
}

function deltaEvents(type: string, text: string, position: Fields = {}): StreamEvent[] {
  return splitIntoDeltas(text).map((delta) => [`${type}.delta`, { ...position, delta }]);
}

function reasoningItem(text: string): StreamedItem {
  const opening = { id: randomId("rs_"), type: "reasoning", summary: [] };
  const part = { type: "summary_text", text };
  const position = { summary_index: 0 };
  return {
    final: { ...opening, summary: [part], encrypted_content: randomSignature() },
    opening,
    events: [
      ["reasoning_summary_part.added", { ...position, part: { ...part, text: "" } }],
      ...deltaEvents("reasoning_summary_text", text, position),
      ["reasoning_summary_text.done", { ...position, text }],
      ["reasoning_summary_part.done", { ...position, part }],
    ],
  };
}

function messageItem({ text, refusal }: ScriptedReply): StreamedItem {
  const opening = { id: randomId("msg_"), type: "message", role: "assistant", status: "in_progress", content: [] };
  const [type, key] = refusal ? ["refusal", "refusal"] : ["output_text", "text"];
  const part = refusal ? { type, refusal: text } : { type, text, annotations: [] };
  const position = { content_index: 0 };
  return {
    final: { ...opening, status: "completed", content: [part] },
    opening,
    events: [
      ["content_part.added", { ...position, part: { ...part, [key]: "" } }],
      ...deltaEvents(type, text, position),
      [`${type}.done`, { ...position, [key]: text }],
      ["content_part.done", { ...position, part }],
    ],
  };
}

function callItem({ name, namespace, custom, input }: ScriptedCall): StreamedItem {
  const [type, key, prefix] = custom ? ["custom_tool_call", "input", "ctc_"] : ["function_call", "arguments", "fc_"];
  const item = { id: randomId(prefix), type, call_id: randomId("call_"), name, namespace };
  return {
    final: { ...item, status: "completed", [key]: input },
    opening: { ...item, status: "in_progress", [key]: "" },
    events: [...deltaEvents(`${type}_${key}`, input), [`${type}_${key}.done`, { [key]: input }]],
  };
}

function outputItems(reply: ScriptedReply): StreamedItem[] {
  return [
    ...(reply.reasoning ? [reasoningItem(reply.reasoning)] : []),
    ...(reply.text || reply.refusal ? [messageItem(reply)] : []),
    ...reply.calls.map(callItem),
  ];
}

function completedResponse({ model, usage, blocked }: ScriptedReply, items: StreamedItem[]): Fields {
  return {
    id: randomId("resp_"),
    object: "response",
    created_at: Math.floor(Date.now() / 1000),
    model,
    status: blocked ? "incomplete" : "completed",
    error: null,
    incomplete_details: blocked ? { reason: "content_filter" } : null,
    output: items.map((item) => item.final),
    usage: {
      input_tokens: usage.input,
      input_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: usage.input + usage.output,
    },
  };
}

function writeEvents(reply: ScriptedReply): string[] {
  const items = outputItems(reply);
  const response = completedResponse(reply, items);
  const events: StreamEvent[] = [
    ["created", { response: { ...response, status: "in_progress", output: [], usage: null } }],
  ];
  for (const [output_index, item] of items.entries()) {
    events.push(["output_item.added", { output_index, item: item.opening }]);
    for (const [type, fields] of item.events) events.push([type, { output_index, item_id: item.final.id, ...fields }]);
    events.push(["output_item.done", { output_index, item: item.final }]);
  }
  events.push([reply.blocked ? "incomplete" : "completed", { response }]);
  return events.map(([type, fields], index) => namedEvent(`response.${type}`, { sequence_number: index, ...fields }));
}

export const replyWriter: ReplyWriter = {
  tokenCountField: "input_tokens",
  body: (reply) => completedResponse(reply, outputItems(reply)),
  events: writeEvents,
  errorEvent: (message) => namedEvent("error", { error: { type: "server_error", code: "server_error", message } }),
};

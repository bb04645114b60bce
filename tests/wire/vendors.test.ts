// Forms of replies and errors that only some vendors use. The bodies are made up, in the shapes that they send.
import { expect, test } from "vitest";
import { coversInput, isCutOff } from "../../src/wire/tokens.ts";
import { wireOf } from "../../src/wire/wires.ts";
import { read, readReply, sse } from "./support.ts";

const choice = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
const usage = { prompt_tokens: 20, completion_tokens: 5 };
const failing = (status, error) =>
  readReply("openai-chat", JSON.stringify({ error }), { status, type: "application/json" });
const calls = ({ blocks }) => blocks.map(({ name, text }) => `${name} ${text}`);

test.each([
  ["account", 400, { message: "Not allowed here.", details: { error_code: "workspace_policy_violation" } }],
  ["account", 400, { message: "On hold.", details: { error_code: "organization_on_hold" } }],
  ["account", 400, { type: "invalid_request_error", message: "This organization has been disabled." }],
  ["account", 429, { type: "rate_limit_error", message: "Your project has exceeded its monthly spending cap." }],
  ["account", 429, { message: "Retry in 9s.", details: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }] }],
  ["account", 429, { message: "Rate limit exceeded: free-models-per-day" }],
  ["account", 429, { message: "Rate limit reached. Please try again in 5h2m." }],
  [
    "account",
    413,
    { code: "rate_limit_exceeded", message: "Too large on tokens per minute: Limit 6000, Requested 9000" },
  ],
  ["rate", 429, { message: "Limit on tokens per day: Limit 9000, Used 8990, Requested 40. Try again in 1m2s." }],
  ["rate", 429, { message: "Too many tokens per minute. Buy more, or raise your monthly spend limit." }],
  [
    "call",
    400,
    { code: "tool_use_failed", message: "Failed.", failed_generation: "credit balance: prompt is too long" },
  ],
  ["call", 500, { message: "error parsing tool call: raw='{', err=unexpected end of JSON input" }],
])("an error is classified as a fault of kind %s, given status %i and %j", (kind, status, error) => {
  expect(failing(status, error)).toMatchObject({ fault: { kind }, refusal: false, overflow: false });
});

test.each([
  [1.2, { message: "Please try again in 1.2s." }],
  [0.35, { message: "Please try again in 350ms." }],
  [432.5, { message: "Please try again in 7m12.5s." }],
  [20, { message: "Please retry after 20 seconds." }],
  [55, { message: "Quota.", details: [{ retryDelay: "55s" }] }],
  [8, { message: "Slow down.", metadata: { retry_after_seconds: 8 } }],
  [undefined, { message: "Please retry shortly." }],
])("a wait of %s seconds is read from %j", (seconds, error) => {
  expect(failing(429, error).fault.retryAfter).toBe(seconds);
});

test("a router's error includes its host's message", () => {
  const raw = JSON.stringify({ type: "error", error: { message: "prompt is too long" }, request_id: "r1" });
  const error = { code: 400, message: "Provider returned error", metadata: { provider_name: "Anthropic", raw } };
  expect(failing(400, error).fault).toEqual({
    kind: "context",
    message: "Provider returned error (Anthropic: prompt is too long)",
  });
});

test("the events that open a stream do not count as content", () => {
  const streams = {
    anthropic: [{ type: "message_start" }, { type: "content_block_delta", delta: { type: "text_delta", text: "a" } }],
    "openai-responses": [{ type: "response.created" }, { type: "response.output_text.delta", delta: "a" }],
    "openai-chat": [choice({ role: "assistant", content: "" }), choice({ reasoning: "a" })],
    gemini: ["", "a"].map((text) => ({ candidates: [{ content: { parts: [{ text }] } }] })),
  };
  for (const [api, events] of Object.entries(streams)) {
    const reader = wireOf(api).replyReader(200, "text/event-stream");
    const seen = events.map((event) => reader.push(Buffer.from(sse(event))) ?? reader.hasContent);
    expect(seen, api).toEqual([false, true]);
  }
});

test("a reply names the model and host that answered, and how long its cache writes are kept", () => {
  const routed = { model: "a/b", provider: "Host", ...choice({ content: "Hi" }, "stop") };
  expect(readReply("openai-chat", sse(routed, "[DONE]"))).toMatchObject({ model: "a/b", host: "Host" });
  expect(readReply("gemini", sse({ modelVersion: "g-1" })).model).toBe("g-1");
  expect(readReply("openai-responses", sse({ type: "response.created", response: { model: "o" } })).model).toBe("o");
  const counts = { cache_creation_input_tokens: 30, cache_creation: { ephemeral_1h_input_tokens: 20 } };
  expect(readReply("anthropic", sse({ type: "message_start", message: { model: "c", usage: counts } }))).toMatchObject({
    model: "c",
    usage: { input: 30, cacheWrite: 30, cacheWriteHour: 20 },
  });
});

test("a stream without a stop reason is complete if it ends with token counts", () => {
  expect(readReply("openai-chat", sse(choice({ content: "4" }), { choices: [], usage }, "[DONE]")).complete).toBe(true);
  expect(readReply("openai-chat", sse(choice({ content: "4" }), "[DONE]")).complete).toBe(false);
});

test("token counts are read from x_groq", () => {
  const reply = readReply("openai-chat", sse({ ...choice({}, "stop"), x_groq: { usage } }, "[DONE]"));
  expect(reply.usage).toMatchObject({ input: 20, output: 5 });
});

test("an error that only repeats the token limit leaves the reply complete and marked as cut off", () => {
  const error = { code: 400, message: "Token limit reached" };
  const reply = readReply("openai-chat", sse(choice({ content: "We" }, "length"), { error, usage }, "[DONE]"));
  expect([reply.complete, reply.fault, isCutOff(reply)]).toEqual([true, null, true]);
});

test.each(["", "call_0"])("calls that share an index and the id %j stay separate", (id) => {
  const piece = (json) => choice({ tool_calls: [{ index: 0, id, function: { name: "bash", arguments: json } }] });
  const reply = readReply("openai-chat", sse(piece('{"a":'), piece("{}"), piece("}"), piece('{"a":2}'), piece("")));
  expect(calls(reply)).toEqual(['bash {"a":{}}', 'bash {"a":2}']);
});

test("Gemini's streamed arguments are joined, and its content filter counts as a refusal", () => {
  const part = (functionCall) => ({ candidates: [{ content: { parts: [{ functionCall }] } }] });
  const set = (jsonPath, value) => part({ partialArgs: [{ jsonPath, ...value }], willContinue: true });
  const events = [
    part({ name: "write", willContinue: true }),
    set("$.items[0].name", { stringValue: "ap" }),
    set("$.items[0].name", { stringValue: "ple" }),
    set("$.items[4000000000]['a b']", { numberValue: 0 }),
    set("$.__proto__.x", { boolValue: false }),
    part({}),
    part({ name: "look" }),
    { candidates: [{ finishReason: "MODEL_ARMOR" }] },
  ];
  const reply = readReply("gemini", sse(...events));
  expect(calls(reply)).toEqual(['write {"__proto__":{"x":false},"items":[{"name":"apple"},{"a b":0}]}', "look {}"]);
  expect(reply).toMatchObject({ complete: true, refusal: true });
});

test("a tool definition without a type is accepted", () => {
  const fields = { tools: [{ function: { name: "bash" } }] };
  expect(read("openai-chat", fields)).toMatchObject({ blocks: [{ name: "bash" }, {}], objections: [] });
});

test.each([
  ["words", "the cat sat on a mat. ".repeat(2000)],
  ["numbers", Array.from({ length: 9000 }, (_, n) => n).join("\n")],
  ["Chinese", "今天天气很好我们去公园".repeat(3000)],
])("a reported input of 4,096 tokens is too small for a long text of %s", (_name, text) => {
  const covers = (input) => coversInput({ input, output: 1, cacheRead: 0, cacheWrite: 0 }, [{ kind: "text", text }]);
  expect([0, 4096, Math.ceil(text.length / 3)].map(covers)).toEqual([true, false, true]);
});

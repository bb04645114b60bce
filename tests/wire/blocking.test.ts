// Blocks, router errors and bills, read from the fields in which vendors report them.
import { expect, test } from "vitest";
import { readingOf } from "../../src/legacy/logs/readings.ts";
import { readReply, sse } from "./support.ts";

const whole = (api, body, status = 200) => readReply(api, JSON.stringify(body), { status, type: "application/json" });
const failed = (error, more = {}) => ({ type: "response.failed", response: { status: "failed", error, ...more } });
const routed = (raw) => ({ code: 400, message: "Provider returned error", metadata: { raw: JSON.stringify(raw) } });
const FILTERED = "Output blocked by content filtering policy";

test.each([
  ["misalignment_policy_violation", 403, { error: { code: "misalignment_policy_violation", message: "Stopped." } }],
  ["cyber_policy", 400, { error: { code: "cyber_policy", message: "This organization has been restricted." } }],
  ["content_filter", 400, { error: { code: "content_filter", message: "The prompt was filtered." } }],
  ["invalid_prompt", 400, { error: { type: "invalid_request_error", code: "invalid_prompt", message: "No." } }],
  ["refusal", 403, { error: { code: "invalid_prompt", message: "No." }, error_type: "refusal" }],
  ["refusal", 403, { error: { code: 403, message: "No.", metadata: { error_type: "refusal" } } }],
  ["guardrail", 403, { error: { type: "permission_error", message: "No.", error_type: "permission_denied" } }],
  ["guardrail", 403, { error: { code: 403, message: "Request blocked", metadata: { patterns: ["ignore"] } } }],
  ["moderation", 403, { error: { code: 403, message: "No.", metadata: { reasons: ["violence"] } } }],
  ["cyber_policy", 400, { error: routed({ error: { code: "cyber_policy", message: "No." } }) }],
  ["content_filter", 400, { type: "error", error: { type: "invalid_request_error", message: FILTERED } }],
])("an error is a block by %s (case %#)", (blocked, status, body) => {
  expect(whole("openai-responses", body, status)).toMatchObject({ blocked, refusal: true, fault: { kind: "request" } });
});

const IN_FLIGHT = { reason: "in_flight_budget_exhausted", limit_source: "openrouter_in_flight_budget" };
const GEO = { code: 403, message: "No.", error_type: "permission_denied", availability: { code: "region_restricted" } };

test.each([
  ["request", 400, { error: { code: "invalid_prompt", message: "Invalid request" }, error_type: "invalid_request" }],
  ["request", 400, { error: { code: "invalid_prompt", message: "Invalid request" }, metadata: { raw: "[]" } }],
  ["request", 400, { error: { code: "invalid_prompt", message: "Invalid request" } }],
  ["request", 400, { error: { message: "Unknown tool flagged_rows; see content_filter and the usage policy." } }],
  ["context", 400, { error: { code: "invalid_prompt", message: "No." }, error_type: "context_length_exceeded" }],
  ["key", 403, { error: GEO }],
  ["account", 403, { error: { message: "Key limit exceeded", error_type: "permission_denied" } }],
  ["rate", 402, { error: { code: 402, message: "Insufficient credits for this, for now.", metadata: IN_FLIGHT } }],
  ["balance", 402, { error: { code: 402, message: "No.", metadata: { limit_source: "openrouter_credits" } } }],
])("an error of the kind %s is no block (case %#)", (kind, status, body) => {
  const reply = whole("openai-responses", body, status);
  expect([reply.fault.kind, reply.refusal, reply.blocked]).toEqual([kind, false, undefined]);
});

test("in a stream, OpenRouter's own type says what a code of the Responses API means", () => {
  const read = (code, error_type) =>
    readReply("openai-responses", sse(failed({ code, message: "No." }, { error_type })));
  expect(read("invalid_prompt", "invalid_request")).toMatchObject({ refusal: false, fault: { kind: "request" } });
  expect(read("server_error", "authentication").fault.kind).toBe("key");
  expect(read("server_error", "provider_overloaded").fault.kind).toBe("server");
  expect(read("server_error", "refusal").blocked).toBe("refusal");
  expect(read("invalid_prompt", undefined).blocked).toBe("invalid_prompt");
});

test("a stop by a classifier names its category, and the model's own refusal is no block", () => {
  const stopped = { content: [], stop_reason: "refusal", stop_details: { type: "refusal", category: "frontier_llm" } };
  expect(whole("anthropic", stopped).blocked).toBe("frontier_llm");
  const declined = whole("openai-chat", { choices: [{ message: { refusal: "No." }, finish_reason: "stop" }] });
  expect([declined.refusal, declined.blocked]).toEqual([true, undefined]);
});

test("a reply that reaches the token limit before its first token had no room in the context window", () => {
  const incomplete_details = { reason: "max_output_tokens" };
  const cut = (output_tokens) => ({ status: "incomplete", incomplete_details, output: [], usage: { output_tokens } });
  expect([0, 500].map((tokens) => whole("openai-responses", cut(tokens)).overflow)).toEqual([true, false]);
});

const billed = (usage, more = {}) => ({
  choices: [{ message: { content: "Hi" }, finish_reason: "stop" }],
  usage: { prompt_tokens: 100, completion_tokens: 5, ...usage },
  ...more,
});

test.each([
  [{ cached_tokens: 80 }],
  [{ cached_tokens: 80, prompt_tokens_details: { cached_tokens: 0 } }],
  [{ num_cached_tokens: 80 }],
  [{ prompt_token_details: { cached_tokens: 80 } }],
  [{}, { timings: { cache_n: 80 } }],
])("cache hits are read from %j %j", (usage, more = {}) => {
  expect(whole("openai-chat", billed(usage, more)).usage).toMatchObject({ input: 100, cacheRead: 80 });
});

test.each([
  [{ cost: 0.25, is_byok: false, cost_details: { upstream_inference_cost: 0.25 } }, 0.25],
  [{ cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 5 } }, 5.25],
  [{ cost: 0.25, is_byok: true }, undefined],
  [{ cost: 0 }, 0],
  [{ cost_in_usd_ticks: 5e9 }, 0.5],
  [{ cost: -1 }, undefined],
  [{ cost: "0.25" }, undefined],
])("the usage %j has the cost %s", (usage, cost) => {
  expect(whole("openai-chat", billed(usage)).usage.cost).toBe(cost);
});

test("a router's cost is read from the streams of its other APIs", () => {
  const usage = { input_tokens: 9, output_tokens: 3, cost: 0.5 };
  const messages = sse({ type: "message_delta", delta: { stop_reason: "end_turn" }, usage }, { type: "message_stop" });
  expect(readReply("anthropic", messages).usage.cost).toBe(0.5);
  expect(readReply("openai-responses", sse({ type: "response.completed", response: { usage } })).usage.cost).toBe(0.5);
});

test.each([1, 2])("format %i reads no cost, no further cache hits and no block", (format) => {
  const reader = readingOf(format).wire({ api: "openai-chat" }).replyReader(200, "application/json");
  const choices = [{ message: {}, finish_reason: "content_filter" }];
  reader.push(Buffer.from(JSON.stringify(billed({ cost: 1, cached_tokens: 80 }, { choices }))));
  const { usage, refusal, blocked } = reader.end();
  expect([usage, refusal, blocked]).toEqual([{ input: 100, output: 5, cacheRead: 0, cacheWrite: 0 }, true, undefined]);
});

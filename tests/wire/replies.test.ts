import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { startScripted } from "../../src/scripted/server.ts";
import type { ModelReply } from "../../src/wire/types.ts";
import { wireOf } from "../../src/wire/wires.ts";
import { APIS, post, read, readReply, sse } from "./support.ts";

const SEED = { seed: 20262, numRuns: 100 };
const JSON_REPLY = { type: "application/json" };
const choice = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
const candidate = (parts, more = {}) => ({ candidates: [{ content: { role: "model", parts }, ...more }] });

describe.each(APIS)("a stream of %s", (api) => {
  let bytes: Buffer;
  let whole: ModelReply;
  beforeAll(async () => {
    const calls = [{ name: "t", input: { a: "ü" } }];
    const server = await startScripted(() => ({ reasoning: "Hmm", text: "Привет 😀\r\n世界", calls }));
    bytes = Buffer.from(await (await post(server, api)).arrayBuffer());
    await server.close();
    whole = readReply(api, [bytes]);
  });

  test("reads the same in any chunks, with LF or CRLF", () => {
    expect(whole).toMatchObject({
      complete: true,
      blocks: [{ text: "Hmm" }, { text: "Привет 😀\r\n世界" }, { name: "t" }],
    });
    for (const source of [bytes, Buffer.from(`: hello\n\n${bytes}`.replaceAll("\n", "\r\n"))]) {
      expect(
        readReply(
          api,
          Array.from(source, (byte) => Buffer.of(byte)),
        ),
      ).toEqual(whole);
      const same = fc.property(fc.array(fc.nat(source.length)), (cuts) => {
        const starts = [0, ...cuts.sort((a, b) => a - b)];
        expect(
          readReply(
            api,
            starts.map((start, n) => source.subarray(start, starts[n + 1])),
          ),
        ).toEqual(whole);
      });
      fc.assert(same, SEED);
    }
  });

  test("is incomplete if it is truncated anywhere", () => {
    const ends = [...bytes.keys()].filter((end) => end % 17 === 0 || end > bytes.length - 40 || bytes[end - 1] === 10);
    expect(ends.filter((end) => readReply(api, [bytes.subarray(0, end)]).complete)).toEqual([]);
  });

  test("never throws, whatever the bytes or the values", () => {
    const events = String(bytes).match(/(?<=^data: )\{.*/gm);
    const damaged = fc.property(fc.nat(), fc.jsonValue({ maxDepth: 2 }), fc.uint8Array(), (which, value, noise) => {
      let place = which % 150;
      const changed = events.map((event) => JSON.parse(event, (_key, old) => (place-- === 0 ? value : old)));
      const replies = [
        readReply(api, sse(...changed, "[DONE]")),
        readReply(api, JSON.stringify(value), JSON_REPLY),
        readReply(api, [bytes.subarray(0, which % bytes.length), noise], { status: which % 2 ? 200 : 500 }),
      ];
      return replies.every((reply) => reply.blocks.every(({ text }) => typeof text === "string"));
    });
    fc.assert(damaged, { ...SEED, numRuns: 400 });
    expect(readReply(api, sse("[".repeat(1e6))).fault.kind).toBe("server");
  });

  test("does not count as started after only keep-alives", () => {
    const reader = wireOf(api).replyReader(200, "text/event-stream; charset=utf-8");
    reader.push(Buffer.from(': waiting\n\nevent: ping\ndata: {"type":"ping"}\n\n'));
    expect([reader.started, reader.finished]).toEqual([false, false]);
    reader.push(bytes);
    expect([reader.started, reader.finished]).toEqual([true, true]);
  });

  test("is a fault when the server sends a web page instead", () => {
    const reply = readReply(api, "<html>Sign in</html>", { type: "text/html" });
    expect(reply).toMatchObject({
      complete: false,
      fault: { kind: "server", message: expect.stringContaining("Sign in") },
    });
  });
});

test.each([
  ["key", 401, { type: "authentication_error", message: "invalid x-api-key" }],
  ["key", 400, { code: 400, message: "API key not valid. Please pass a valid API key.", status: "INVALID_ARGUMENT" }],
  ["balance", 429, { code: "insufficient_quota", message: "You exceeded your current quota." }],
  ["balance", 400, { type: "invalid_request_error", message: "Your credit balance is too low to access the API." }],
  ["balance", 402, { code: 402, message: "This request requires more credits." }],
  ["model", 404, { type: "not_found_error", message: "model: nope" }],
  ["model", 403, { code: "model_not_found", message: "The project does not have access to it." }],
  ["model", 400, { code: 400, message: "nope is not a valid model ID" }],
  ["rate", 429, { code: 429, status: "RESOURCE_EXHAUSTED", message: "You exceeded your current quota." }],
  ["rate", 200, { code: 429, message: "Slow down." }],
  ["rate", 200, { type: "rate_limit_error", message: "Slow down." }],
  ["rate", 413, { code: "rate_limit_exceeded", message: "Request too large on tokens per minute." }],
  ["request", 400, { type: "invalid_request_error", message: "billing_policy: Extra inputs are not permitted" }],
  ["request", 400, { type: "invalid_request_error", message: "Unknown parameter: 'moderation'." }],
  ["server", 529, { type: "overloaded_error", message: "Overloaded" }],
  ["server", 200, { type: "overloaded_error", message: "Overloaded" }],
  ["context", 400, { type: "invalid_request_error", message: "prompt is too long: 210000 tokens > 200000 maximum" }],
  ["context", 400, { message: "input length and `max_tokens` exceed context limit: 199000 + 8192 > 200000" }],
  ["context", 200, { code: "context_length_exceeded", message: "Too much." }],
  ["context", 400, { message: "This model's maximum context length is 4096 tokens." }],
  ["context", 400, { message: "The input token count (1200000) exceeds the maximum number of tokens allowed." }],
  ["context", 400, { type: "exceed_context_size_error", message: "the request exceeds the available context size" }],
  ["context", 500, { type: "server_error", message: "Context size has been exceeded." }],
  ["request", 400, { type: "invalid_request_error", message: "temperature: out of range" }],
])("an error is classified as a %s fault, given status %i and %j", (kind, status, error) => {
  const expected = {
    complete: false,
    fault: { kind, message: error.message },
    overflow: kind === "context",
    refusal: false,
  };
  for (const api of APIS) {
    expect(readReply(api, JSON.stringify({ error }), { status, ...JSON_REPLY })).toMatchObject(expected);
    expect(readReply(api, JSON.stringify([{ error }]), { status, ...JSON_REPLY })).toMatchObject(expected);
    if (status === 200) expect(readReply(api, sse({ error }))).toMatchObject(expected);
  }
});

test.each([
  [403, { message: "Your input was flagged by moderation.", metadata: { reasons: ["violence"] } }],
  [200, { code: "content_policy_violation", message: "No." }],
])("a content filter's error with status %i is a refusal, not a key fault or a temporary fault", (status, error) => {
  const reply = readReply("openai-chat", JSON.stringify({ error }), { status, ...JSON_REPLY });
  expect(reply).toMatchObject({ refusal: true, fault: { kind: "request" } });
});

test.each([
  ["anthropic", { content: [], stop_reason: "model_context_window_exceeded" }, { overflow: true, complete: true }],
  ["anthropic", { content: [{ type: "server_tool_use" }] }, { hosted: ["server_tool_use"] }],
  ["anthropic", { content: [], usage: { server_tool_use: { web_search_requests: 0 } } }, { hosted: [] }],
  ["openai-responses", { status: "incomplete", incomplete_details: { reason: "content_filter" } }, { refusal: true }],
  ["openai-responses", { status: "completed", output: [{ type: "web_search_call" }] }, { hosted: ["web_search_call"] }],
  ["openai-responses", { status: "queued" }, { complete: false }],
  [
    "openai-chat",
    { choices: [{ message: { annotations: [{ type: "url_citation" }] } }] },
    { hosted: ["url_citation"] },
  ],
  ["openai-chat", { choices: [{ message: {}, finish_reason: "error" }] }, { complete: false }],
  [
    "openai-chat",
    { choices: [{ message: {}, finish_reason: "insufficient_system_resource" }] },
    { fault: { kind: "server" } },
  ],
  ["openai-chat", { choices: [{ message: {}, finish_reason: "sensitive" }] }, { refusal: true, complete: true }],
  ["openai-chat", { usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 40 } }, { usage: { output: 30 } }],
  ["gemini", { promptFeedback: { blockReason: "OTHER" } }, { refusal: true, complete: true }],
  ["gemini", candidate([], { groundingMetadata: { webSearchQueries: ["q"] } }), { hosted: ["groundingMetadata"] }],
  ["gemini", { usageMetadata: { candidatesTokenCount: 5, thoughtsTokenCount: 7 } }, { usage: { output: 12 } }],
])("a reply of %s is read correctly: %j", (api, body, expected) => {
  expect(readReply(api, JSON.stringify(body), JSON_REPLY)).toMatchObject(expected);
});

test("a failed response is a fault, and keeps the text so far", () => {
  const failed = { type: "response.failed", response: { error: { code: "rate_limit_exceeded", message: "Wait." } } };
  const reply = readReply("openai-responses", sse({ type: "response.output_text.delta", delta: "So" }, failed));
  expect(reply).toMatchObject({ complete: false, fault: { kind: "rate" }, blocks: [{ text: "So" }] });
});

test("calls that share an index, and streamed reasoning, equal their copy in the next request", () => {
  const extra_content = { google: { thought_signature: "sig" } };
  const calls = ["1", "2"].map((id) => ({ id, function: { name: "t", arguments: "{}" }, extra_content }));
  const detail = (more) => ({ type: "reasoning.text", index: 0, ...more });
  const reply = readReply(
    "openai-chat",
    sse(
      ...["a", "b"].map((text) => choice({ reasoning: text, reasoning_details: [detail({ text })] })),
      choice({ reasoning_details: [detail({ signature: "s" })] }),
      ...calls.map((call) => choice({ tool_calls: [{ index: 0, ...call }] })),
      choice({}, "stop"),
      "[DONE]",
    ),
  );
  const copy = { role: "assistant", reasoning_details: [detail({ text: "ab", signature: "s" })], tool_calls: calls };
  expect(reply.blocks.map(({ kind }) => kind)).toEqual(["reasoning", "call", "call"]);
  expect(reply.blocks).toStrictEqual(read("openai-chat", { messages: [copy] }).blocks);
});

test("reasoning that is streamed inside the content equals its copy in the next request", () => {
  const thinking = (text) => ({ type: "thinking", thinking: [{ type: "text", text }] });
  const pieces = ["", [thinking("a")], [thinking("b"), { type: "text", text: "c" }], "d"];
  const reply = readReply(
    "openai-chat",
    sse(...pieces.map((content) => choice({ content })), choice({}, "stop"), "[DONE]"),
  );
  const blocks = [
    { kind: "reasoning", role: "assistant", text: "ab" },
    { kind: "text", role: "assistant", text: "cd" },
  ];
  expect(reply).toMatchObject({ complete: true, blocks });
  const content = [
    { ...thinking("ab"), closed: true },
    { type: "text", text: "cd" },
  ];
  expect(read("openai-chat", { messages: [{ role: "assistant", content }] })).toMatchObject({ blocks, objections: [] });
});

test("Gemini's streamed text equals its joined copy in the next request", () => {
  const last = candidate([{ text: "", thoughtSignature: "s" }], { finishReason: "STOP" });
  const reply = readReply("gemini", sse(candidate([{ text: "a" }]), candidate([{ text: "b" }]), last));
  const contents = [{ role: "model", parts: [{ text: "ab", thoughtSignature: "s" }] }];
  expect(reply.blocks[0].text).toBe("ab");
  expect(reply.blocks).toStrictEqual(read("gemini", { contents }).blocks);
});

test("a key named __proto__ in a delta does not pollute the prototype", () => {
  const reply = readReply("openai-chat", sse('{"choices":[{"delta":{"__proto__":{"polluted":1}}}]}'));
  expect(reply.blocks).toEqual([{ kind: "other", role: "assistant", text: '{"__proto__":{"polluted":1}}' }]);
  expect({}.polluted).toBeUndefined();
});

// Tests the chat client with streams in the forms that the vendors' servers send.
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { resolveChatModel } from "../../src/models/chat/chat.ts";
import { openChat } from "../../src/models/chat/client.ts";
import { structuredOutput } from "../../src/models/structured.ts";
import { wireOf } from "../../src/wire/wires.ts";

const model = (api, settings = {}, provider = null) => ({
  ...{ name: "m", id: "some-model", family: "f", url: "http://127.0.0.1:9", keyEnv: null, price: null },
  ...{ api, settings, provider, inlineReasoning: "tagged" },
});

const EVENT_STREAM = "text/event-stream";

function toStream(events) {
  const write = (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
  return events.map((event) => (event === "[DONE]" ? "data: [DONE]\n\n" : write(event))).join("");
}

/** Opens a chat whose server sends each reply in turn, and then repeats the last. A reply is a Response or events. */
async function chatWith(api, replies, { settings = {}, system = null, tools = [] } = {}) {
  const sent = [];
  const post = async ({ target, headers, body }) => {
    sent.push({ target, headers, body: JSON.parse(body) });
    const reply = replies[sent.length - 1] ?? replies.at(-1);
    if (!(reply instanceof Response))
      return { status: 200, contentType: EVENT_STREAM, body: Buffer.from(toStream(reply)) };
    return {
      status: reply.status,
      contentType: reply.headers.get("content-type"),
      body: Buffer.from(await reply.text()),
    };
  };
  const chat = openChat({ model: model(api, settings), system, tools, post });
  chat.say("Hello");
  return { chat, sent };
}

const anthropic = (stop_reason, ...blocks) => [
  { type: "message_start", message: { role: "assistant", content: [] } },
  ...blocks.flatMap(([content_block, ...deltas], index) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ]),
  { type: "message_delta", delta: { stop_reason } },
  { type: "message_stop" },
];
const toolUse = (...pieces) => [
  { type: "tool_use", id: "t1", name: "bash", input: {} },
  ...pieces.map((partial_json) => ({ type: "input_json_delta", partial_json })),
];
const responses = (...items) => [
  ...items.map((item) => ({ type: "response.output_item.done", item })),
  { type: "response.completed", response: { output: [] } },
];
const completions = (finish_reason, ...deltas) => [
  ...deltas.map((delta) => ({ choices: [{ delta }] })),
  { choices: [{ delta: {}, finish_reason }] },
  { choices: [], usage: {} },
  "[DONE]",
];
const gemini = (finishReason, ...parts) => [
  ...parts.map((part) => ({ candidates: [{ content: { role: "model", parts: [part] } }] })),
  { candidates: [{ content: { role: "model", parts: [{ text: "" }] }, finishReason }] },
];

const saying = {
  anthropic: (...pieces) =>
    anthropic("end_turn", [{ type: "text", text: "" }, ...pieces.map((text) => ({ type: "text_delta", text }))]),
  "openai-responses": (...pieces) =>
    responses({ type: "message", role: "assistant", content: pieces.map((text) => ({ type: "output_text", text })) }),
  "openai-chat": (...pieces) => completions("stop", ...pieces.map((content) => ({ content }))),
  gemini: (...pieces) => gemini("STOP", ...pieces.map((text) => ({ text }))),
};

afterEach(() => vi.unstubAllEnvs());

describe.each(Object.keys(saying))("%s", (api) => {
  test("sends the settings as given, and nothing from the environment", async () => {
    for (const vendor of ["ANTHROPIC", "OPENAI"]) {
      vi.stubEnv(`${vendor}_API_KEY`, "from-env");
      vi.stubEnv(`${vendor}_BASE_URL`, "http://127.0.0.1:9/from-env");
      vi.stubEnv(`${vendor}_CUSTOM_HEADERS`, "anthropic-beta: from-env");
    }
    vi.stubEnv("OPENAI_ORG_ID", "from-env");
    const settings = { temperature: 0.25, unheard_of: { deep: [1] } };
    const { chat, sent } = await chatWith(api, [saying[api]("Hi")], { settings });
    await chat.reply();
    expect(JSON.stringify(sent)).not.toContain("from-env");
    expect(sent[0].target).toMatch(api === "gemini" ? /^\/v1beta\/models\/some-model:/ : /^\/v1\//);
    const { messages, input, contents, ...rest } = sent[0].body;
    expect(messages ?? input ?? contents).toHaveLength(1);
    const needed = {
      anthropic: { max_tokens: 32_000 },
      "openai-responses": { store: false, include: ["reasoning.encrypted_content"] },
      "openai-chat": { stream_options: { include_usage: true } },
    };
    const added = api === "gemini" ? {} : { model: "some-model", stream: true, ...needed[api] };
    expect(rest).toEqual({ ...settings, ...added });
  });

  test("returns the exact text, however it was split into deltas", async () => {
    const property = fc.asyncProperty(fc.array(fc.string({ unit: "binary" })), async (pieces) => {
      const { chat } = await chatWith(api, [saying[api](...pieces)]);
      expect((await chat.reply()).text).toBe(pieces.join(""));
    });
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });

  test("does not retry an error, and keeps nothing of a reply that was cut", async () => {
    const busy = Response.json({ error: { message: "busy" } }, { status: 503 });
    const cut = saying[api]("half").slice(0, api === "openai-chat" ? -3 : -1);
    const { chat, sent } = await chatWith(api, [busy, cut, saying[api]("whole")]);
    await expect(chat.reply()).rejects.toThrow("busy");
    await expect(chat.reply()).rejects.toThrow("before its end");
    await chat.reply();
    expect(sent.map(({ body }) => body)).toEqual([sent[0].body, sent[0].body, sent[0].body]);
  });

  test("refuses a setting that would add to the conversation", async () => {
    await expect(chatWith(api, [], { settings: { system: "unseen" } })).rejects.toThrow("settings.system");
    await expect(chatWith(api, [], { settings: { contents: [] } })).rejects.toThrow("settings.contents");
  });
});

describe("the history is sent back unchanged", () => {
  test("Anthropic: signed and redacted thinking", async () => {
    const thinking = [
      { type: "thinking", thinking: "", signature: "" },
      { type: "thinking_delta", thinking: "Hm" },
      { type: "signature_delta", signature: "sig" },
    ];
    const redacted = { type: "redacted_thinking", data: "xyz" };
    const reply = anthropic("tool_use", thinking, [redacted], toolUse('{"command"', ':"ls"}'));
    const { chat, sent } = await chatWith("anthropic", [reply]);
    expect((await chat.reply()).calls).toEqual([{ id: "t1", name: "bash", input: { command: "ls" } }]);
    await chat.reply();
    expect(sent[1].body.messages[1].content).toEqual([
      { type: "thinking", thinking: "Hm", signature: "sig" },
      redacted,
      { type: "tool_use", id: "t1", name: "bash", input: { command: "ls" } },
    ]);
  });

  test("Anthropic: no word is invented for an empty reply", async () => {
    const { chat, sent } = await chatWith("anthropic", [saying.anthropic()]);
    await chat.reply();
    chat.say("Continue.");
    await chat.reply();
    expect(sent[1].body.messages.map(({ content }) => content)).toEqual(["Hello", "Continue."]);
  });

  test.each([
    ["max_tokens", '{"command":"rm -r bui', { calls: [{ input: undefined }] }],
    ["max_tokens", "", { calls: [{ input: undefined }] }],
    ["refusal", '{"command":"ls"}', { calls: [{ input: undefined }], refused: true }],
    ["schema_enforcement_failed", '{"command":"ls"}', { calls: [{ input: undefined }] }],
    ["pause_turn", "", { calls: [{ input: {} }], paused: true }],
  ])("Anthropic: a call %s %j", async (stop, json, expected) => {
    const { chat } = await chatWith("anthropic", [anthropic(stop, toolUse(json))]);
    expect(await chat.reply()).toMatchObject(expected);
  });

  test("Responses: encrypted reasoning and phase", async () => {
    const items = [
      { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "secret" },
      {
        type: "message",
        id: "m_1",
        role: "assistant",
        phase: "commentary",
        content: [{ type: "refusal", refusal: "No" }],
      },
    ];
    const { chat, sent } = await chatWith("openai-responses", [responses(...items)]);
    expect((await chat.reply()).refused).toBe(true);
    await chat.reply();
    expect(sent[1].body.input.slice(1)).toEqual(items);
  });

  test("Chat: reasoning, its details, and signatures on calls that have no index", async () => {
    const extra_content = { google: { thought_signature: "sig" } };
    const call = (id, json) => ({ id, type: "function", function: { name: "bash", arguments: json } });
    const encrypted = { type: "reasoning.encrypted", index: 0, data: "xyz" };
    const reply = completions(
      "length",
      { reasoning_content: "H", reasoning_details: [{ type: "reasoning.text", index: 0, text: "H" }] },
      { reasoning_content: "m", reasoning_details: [{ type: "reasoning.text", index: 0, text: "m", signature: "s" }] },
      { reasoning_details: [encrypted], tool_calls: [{ ...call("a", "{"), extra_content }] },
      { tool_calls: [{ function: { arguments: "}" } }, call("b", '{"comm')] },
    );
    const { chat, sent } = await chatWith("openai-chat", [reply]);
    expect((await chat.reply()).calls.map(({ input }) => input)).toEqual([{}, undefined]);
    await chat.reply();
    expect(sent[1].body.messages[1]).toEqual({
      role: "assistant",
      content: null,
      reasoning_content: "Hm",
      reasoning_details: [{ type: "reasoning.text", index: 0, text: "Hm", signature: "s" }, encrypted],
      tool_calls: [{ ...call("a", "{}"), extra_content }, call("b", '{"comm')],
    });
  });
});

test("the lock gets the settings that Anthropic's API requires, unless the user gave them", () => {
  expect(resolveChatModel(model("anthropic")).settings).toEqual({ max_tokens: 32_000 });
  expect(resolveChatModel(model("anthropic", { max_tokens: 5 }, "anthropic")).settings).toEqual({
    max_tokens: 5,
  });
  expect(resolveChatModel(model("openai-chat")).settings).toEqual({});
});

test("reasoning that a chat server puts in the content is sent back unchanged, and is not part of the text", async () => {
  const thinking = (text) => ({ type: "thinking", thinking: [{ type: "text", text }] });
  const { chat, sent } = await chatWith("openai-chat", [
    saying["openai-chat"]("", [thinking("a")], [thinking("b")], "c", "d"),
  ]);
  expect((await chat.reply()).text).toBe("cd");
  await chat.reply();
  expect(sent[1].body.messages[1].content).toEqual([thinking("ab"), { type: "text", text: "cd" }]);
});

test("Gemini's filter, which adds its reason to the finish reason, is a refusal", async () => {
  const { chat } = await chatWith("openai-chat", [completions("content_filter: PROHIBITED_CONTENT")]);
  expect((await chat.reply()).refused).toBe(true);
});

describe("the agent acts on the reply that the record reads", () => {
  const message = { type: "message", role: "assistant", content: [{ type: "output_text", text: "Hi" }] };
  const call = { type: "function_call", call_id: "t1", name: "bash", arguments: "{}" };
  const said = { choices: [{ delta: { content: "Hi" } }] };
  const [start, ...rest] = anthropic("refusal", [{ type: "text", text: "Hi" }]);
  const closing = { type: "response.completed", response: { output: [message, call] } };
  test.each([
    [
      "a block opens without its text",
      "anthropic",
      anthropic("end_turn", [{ type: "text" }, { type: "text_delta", text: "Hi" }]),
      0,
    ],
    [
      "the opening holds the content",
      "anthropic",
      [{ ...start, message: { content: [{ type: "text", text: "Hi" }] } }, rest.at(-1)],
      0,
    ],
    [
      "late counts name no stop reason",
      "anthropic",
      [start, ...rest.toSpliced(-1, 0, { type: "message_delta", delta: { stop_reason: null } })],
      0,
    ],
    ["a call is only in the closing event", "openai-responses", [responses(message)[0], closing], 1],
    ["a message has no content", "openai-responses", responses({ ...message, content: null }, message), 0],
    ["a keep-alive follows the counts", "openai-chat", [said, { choices: [], usage: {} }, { type: "keepalive" }], 0],
    ["the counts are Groq's", "openai-chat", [said, { choices: [], x_groq: { usage: {} } }], 0],
  ])("when %s", async (_name, api, events, calls) => {
    const stream = [...events.map((event) => JSON.stringify(event)), "[DONE]"]
      .map((data) => `data: ${data}\n\n`)
      .join("");
    const reader = wireOf(api).replyReader(200, "text/event-stream");
    reader.push(Buffer.from(stream));
    const { complete, refusal, blocks } = reader.end();
    expect([complete, blocks[0].text, blocks.length]).toEqual([true, "Hi", 1 + calls]);
    const reply = await (
      await chatWith(api, [new Response(stream, { headers: { "content-type": EVENT_STREAM } })])
    ).chat.reply();
    expect([reply.text, reply.calls.length, reply.refused]).toEqual(["Hi", calls, refusal]);
  });
});

/** Returns a reply and the history items that send it back. Checks that they hold the blocks that the record reads. */
async function sendBack(api, events) {
  const { chat, sent } = await chatWith(api, [events]);
  const reply = await chat.reply();
  await chat.reply();
  const { target, body } = sent[1];
  const reader = wireOf(api).replyReader(200, EVENT_STREAM);
  reader.push(Buffer.from(toStream(events)));
  const request = wireOf(api).requestReader()(target, Buffer.from(JSON.stringify(body)));
  expect(request.blocks.slice(1)).toEqual(reader.end().blocks);
  return { ...reply, items: (body.messages ?? body.input ?? body.contents).slice(1) };
}

describe("the client sends back the same blocks that the record reads", () => {
  const call = (fields, more) => ({ tool_calls: [{ index: 0, id: "a", function: fields, ...more }] });

  test("Anthropic: a text keeps its streamed citations", async () => {
    const citation = { type: "char_location", cited_text: "Tea", document_index: 0 };
    const deltas = [
      { type: "citations_delta", citation },
      { type: "text_delta", text: "Hi" },
    ];
    const { items } = await sendBack("anthropic", anthropic("end_turn", [{ type: "text", text: "" }, ...deltas]));
    expect(items[0].content).toEqual([{ type: "text", text: "Hi", citations: [citation] }]);
  });

  test("Anthropic: a call of a hosted tool keeps its streamed input, and the agent does not run it", async () => {
    const [start, ...deltas] = toolUse('{"query":"tea"}');
    const hosted = { ...start, type: "server_tool_use", name: "web_search" };
    const { items, calls } = await sendBack("anthropic", anthropic("pause_turn", [hosted, ...deltas]));
    expect(items[0].content).toEqual([{ ...hosted, input: { query: "tea" } }]);
    expect(calls).toEqual([]);
  });

  test("Responses: a text that arrives only as deltas becomes a message", async () => {
    const deltas = ["H", "i"].map((delta) => ({ type: "response.output_text.delta", delta }));
    const { items, text } = await sendBack("openai-responses", [...deltas, ...responses()]);
    expect(items).toEqual([{ type: "message", role: "assistant", content: [{ type: "output_text", text: "Hi" }] }]);
    expect(text).toBe("Hi");
  });

  test("Chat: arguments that arrive as an object are used, and are sent back as JSON text", async () => {
    const events = completions("tool_calls", call({ name: "bash", arguments: { command: "ls" } }));
    const { items, calls } = await sendBack("openai-chat", events);
    expect(calls).toEqual([{ id: "a", name: "bash", input: { command: "ls" } }]);
    expect(items[0].tool_calls[0].function.arguments).toBe('{"command":"ls"}');
  });

  test("Chat: the last name of a call is used, as in OpenAI's SDK", async () => {
    const deltas = [call({ name: "ba", arguments: "{" }), call({ name: "bash", arguments: "}" })];
    const { calls } = await sendBack("openai-chat", completions("tool_calls", ...deltas));
    expect(calls).toEqual([{ id: "a", name: "bash", input: {} }]);
  });

  test("Chat: a reasoning detail keeps its null fields and the fields of later deltas", async () => {
    const details = [
      { type: "reasoning.text", index: 0, text: "H", signature: null },
      { type: "reasoning.text", index: 0, text: "m", format: "unknown" },
      { type: "reasoning.encrypted", index: 1, id: "r1" },
      { type: "reasoning.encrypted", index: 1, data: "xyz" },
    ];
    const events = completions("stop", ...details.map((detail) => ({ reasoning_details: [detail] })));
    const { items } = await sendBack("openai-chat", events);
    expect(items[0].reasoning_details).toEqual([
      { type: "reasoning.text", index: 0, text: "Hm", signature: null, format: "unknown" },
      { type: "reasoning.encrypted", index: 1, id: "r1", data: "xyz" },
    ]);
  });

  test("Chat: a signature survives a later delta with empty extra content", async () => {
    const extra_content = { google: { thought_signature: "sig" } };
    const deltas = [call({ name: "bash" }, { extra_content }), call({ arguments: "{}" }, { extra_content: {} })];
    const { items } = await sendBack("openai-chat", completions("tool_calls", ...deltas));
    expect(items[0].tool_calls[0].extra_content).toEqual(extra_content);
  });

  test("Gemini: thoughts and parallel calls, of which only the first is signed", async () => {
    const calls = [
      { functionCall: { name: "bash", args: { command: "ls" } }, thoughtSignature: "c2ln" },
      { functionCall: { name: "bash" } },
    ];
    const thoughts = ["H", "m"].map((text) => ({ text, thought: true }));
    const reply = await sendBack("gemini", gemini("STOP", ...thoughts, { text: "Two." }, ...calls));
    expect(reply.items).toEqual([
      { role: "model", parts: [{ text: "Hm", thought: true }, { text: "Two." }, ...calls] },
    ]);
    expect(reply.calls.map(({ input }) => input)).toEqual([{ command: "ls" }, {}]);
    expect(reply.text).toBe("Two.");
  });

  test("Gemini: a signature that arrives in an empty text stays in a part of its own", async () => {
    const signed = { text: "", thoughtSignature: "c2ln" };
    const { items } = await sendBack("gemini", gemini("STOP", { text: "H" }, { text: "i" }, signed));
    expect(items[0].parts).toEqual([{ text: "Hi" }, signed]);
  });

  test.each([
    ["STOP", false],
    ["MALFORMED_FUNCTION_CALL", false],
    ["SAFETY", true],
  ])("Gemini: an empty reply that ends with %s adds nothing", async (stop, refused) => {
    expect(await sendBack("gemini", gemini(stop))).toMatchObject({ items: [], calls: [], refused });
  });

  test.each([
    ["runs once it is complete", [{ functionCall: {} }], { command: "rm -r bui" }],
    ["does not run if it is cut off", [], undefined],
  ])("Gemini: a call that arrives in pieces %s", async (_name, closing, input) => {
    const partialArgs = [{ jsonPath: "$.command", stringValue: "rm -r bui" }];
    const pieces = [{ name: "bash" }, { partialArgs }].map((call) => ({
      functionCall: { ...call, willContinue: true },
    }));
    const { calls } = await sendBack("gemini", gemini("MAX_TOKENS", ...pieces, ...closing));
    expect(calls).toEqual([{ id: "", name: "bash", input }]);
  });
});

describe("the client and the record agree on whether a reply is complete", () => {
  test.each([
    ["a stream without [DONE]", saying["openai-chat"]("Hi").slice(0, -1), "before its end"],
    ["a stream that the server aborted", completions("abort", { content: "Hi" }), "ended the reply with an error"],
  ])("%s is rejected", async (_name, events, message) => {
    const { chat } = await chatWith("openai-chat", [events]);
    await expect(chat.reply()).rejects.toThrow(message);
  });

  test("a reply that is not streamed is accepted", async () => {
    const toolCall = { id: "a", type: "function", function: { name: "bash", arguments: "{}" } };
    const message = { role: "assistant", content: null, reasoning: "Hm", tool_calls: [toolCall] };
    const whole = Response.json({ choices: [{ message, finish_reason: "tool_calls" }] });
    const { chat, sent } = await chatWith("openai-chat", [whole, saying["openai-chat"]("Hi")]);
    expect((await chat.reply()).calls).toEqual([{ id: "a", name: "bash", input: {} }]);
    await chat.reply();
    expect(sent[1].body.messages[1]).toEqual(message);
  });
});

describe("requests to Gemini", () => {
  test("hold the system prompt, the tools, and all results of a reply in one message", async () => {
    const tool = { name: "bash", description: "Runs.", input: { type: "object", additionalProperties: false } };
    const parts = [{ functionCall: { id: "a", name: "bash", args: {} } }, { functionCall: { name: "bash", args: {} } }];
    const { chat, sent } = await chatWith("gemini", [gemini("STOP", ...parts)], { system: "Be brief.", tools: [tool] });
    chat.answer((await chat.reply()).calls.map((call, index) => ({ call, text: `Result ${index}` })));
    await chat.reply();
    expect(sent[1].target).toBe("/v1beta/models/some-model:streamGenerateContent?alt=sse");
    expect(sent[1].body).toEqual({
      systemInstruction: { parts: [{ text: "Be brief." }] },
      tools: [{ functionDeclarations: [{ name: "bash", description: "Runs.", parametersJsonSchema: tool.input }] }],
      contents: [
        { role: "user", parts: [{ text: "Hello" }] },
        { role: "model", parts },
        {
          role: "user",
          parts: [
            { functionResponse: { id: "a", name: "bash", response: { output: "Result 0" } } },
            { functionResponse: { name: "bash", response: { output: "Result 1" } } },
          ],
        },
      ],
    });
  });

  test.each(["generationConfig", "generation_config"])("add structured output to the user's %s", (key) => {
    const responseJsonSchema = expect.objectContaining({ required: ["verdicts"] });
    expect(structuredOutput(model("gemini", { [key]: { temperature: 0 } }))).toEqual({
      [key]: { temperature: 0, responseMimeType: "application/json", responseJsonSchema },
    });
    expect(structuredOutput(model("gemini", { [key]: { response_mime_type: "text/plain" } }))).toBeNull();
  });
});

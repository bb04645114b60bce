import { readFileSync } from "node:fs";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type ScriptedServer, startScripted } from "../../src/scripted/server.ts";
import { wireOf } from "../../src/wire/wires.ts";
import { read, replyOf } from "./support.ts";

const TEXT = "\ufeff  Привет 👩‍🔬\r\nline two\n";
const schema = { type: "object", properties: { command: { type: "string" } } };
const usage = { input: 120, output: 30, cacheRead: 70, cacheWrite: 20 };

let server: ScriptedServer;
beforeAll(async () => {
  server = await startScripted(() => ({ reasoning: "Hmm 🤔", text: TEXT, shell: 'echo "é"', end: {}, usage }), {
    key: "k",
  });
});
afterAll(() => server.close());

/** Client options that note each request and reply as the wire reads them. */
function tapped(api) {
  const calls = [];
  const tap = async (url, init) => {
    const { pathname, search } = new URL(url);
    const response = await fetch(url, init);
    const request = wireOf(api).requestReader()(pathname + search, Buffer.from(init.body));
    calls.push({ request, reply: await replyOf(api, response.clone()) });
    return response;
  };
  return { calls, options: { baseURL: server.url(api), apiKey: "k", maxRetries: 0, fetch: tap } };
}

/** Each sends a message, then the SDK's own copy of the reply with a result for each call. */
const CONVERSATIONS = {
  async anthropic(options, stream) {
    const client = new Anthropic(options);
    const tools = ["bash", "end_run"].map((name) => ({ name, input_schema: schema }));
    const request = { model: "m", max_tokens: 100, tools, messages: [{ role: "user", content: TEXT }] };
    const send = () => (stream ? client.messages.stream(request).finalMessage() : client.messages.create(request));
    const { content } = await send();
    const calls = content.filter((part) => part.type === "tool_use");
    const results = calls.map(({ id }) => ({ type: "tool_result", tool_use_id: id, content: "ok" }));
    request.messages.push({ role: "assistant", content }, { role: "user", content: results });
    await send();
  },
  async "openai-responses"(options, stream) {
    const client = new OpenAI(options);
    const tools = ["bash", "end_run"].map((name) => ({ type: "function", name, parameters: schema }));
    const request = { model: "m", store: false, tools, input: [{ role: "user", content: TEXT }] };
    const send = () => (stream ? client.responses.stream(request).finalResponse() : client.responses.create(request));
    const { output } = await send();
    const calls = output.filter((item) => item.type === "function_call");
    request.input.push(
      ...output,
      ...calls.map(({ call_id }) => ({ type: "function_call_output", call_id, output: "ok" })),
    );
    await send();
  },
  async "openai-chat"(options, stream) {
    const { completions } = new OpenAI(options).chat;
    const tools = ["bash", "end_run"].map((name) => ({ type: "function", function: { name, parameters: schema } }));
    const request = { model: "m", tools, messages: [{ role: "user", content: TEXT }] };
    const send = async () => {
      if (!stream) return (await completions.create(request)).choices[0].message;
      // The SDK keeps only the last piece of a field that OpenAI itself does not send.
      let reasoning = "";
      const reply = completions.stream(request).on("chunk", (chunk) => {
        reasoning += chunk.choices[0]?.delta.reasoning_content ?? "";
      });
      return { ...(await reply.finalMessage()), reasoning_content: reasoning };
    };
    const message = await send();
    request.messages.push(
      message,
      ...message.tool_calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content: "ok" })),
    );
    await send();
  },
};

describe.each(Object.keys(CONVERSATIONS))("the SDK for %s", (api) => {
  test.each([true, false])("sends back the blocks of a reply (streamed: %s)", async (stream) => {
    const { calls, options } = tapped(api);
    await CONVERSATIONS[api](options, stream);
    const [first, second] = calls;
    expect(first.request).toMatchObject({ model: "m", stream, objections: [] });
    expect(first.request.blocks.at(-1)).toEqual({ kind: "text", role: "user", text: TEXT });
    expect(first.reply).toMatchObject({ complete: true, fault: null, refusal: false, hosted: [], usage });
    expect(first.reply.blocks.map(({ kind, text }) => [kind, text])).toEqual([
      ["reasoning", "Hmm 🤔"],
      ["text", TEXT],
      ["call", '{"command":"echo \\"é\\""}'],
      ["call", "{}"],
    ]);
    const results = first.reply.blocks.slice(2).map(({ id }) => ({ kind: "result", role: "tool", text: "ok", id }));
    expect(second.request.blocks).toStrictEqual([...first.request.blocks, ...first.reply.blocks, ...results]);
    expect(second.request.objections).toEqual([]);
  });

  test("shows the message of a refusal", async () => {
    const refusal = () => {
      const headers = { "content-type": "application/json" };
      return new Response(wireOf(api).errorBody(400, "Not allowed."), { status: 400, headers });
    };
    const options = { ...tapped(api).options, fetch: refusal };
    await expect(CONVERSATIONS[api](options, false)).rejects.toThrow(/400.*Not allowed\./);
  });
});

test("the SDKs count tokens", async () => {
  const content = "word ".repeat(100);
  const anthropic = new Anthropic({ baseURL: server.url("anthropic"), apiKey: "k" });
  const openai = new OpenAI({ baseURL: server.url("openai-responses"), apiKey: "k" });
  const messages = [{ role: "user", content }];
  expect((await anthropic.beta.messages.countTokens({ model: "m", messages })).input_tokens).toBe(126);
  expect((await openai.responses.inputTokens.count({ model: "m", input: content })).input_tokens).toBe(126);
});

describe("everything in the SDKs' types is classified", () => {
  const types = (path) => readFileSync(new URL(`../../node_modules/${path}.d.ts`, import.meta.url), "utf8");
  const anthropic = types("@anthropic-ai/sdk/resources/beta/messages/messages");
  const responses = types("openai/resources/responses/responses");
  const chat = types("openai/resources/chat/completions/completions");
  const declared = (source, name) => source.match(new RegExp(`^export interface ${name} \\{[^]*?^\\}`, "m"))?.[0] ?? "";
  const unknown = (api, fields) => read(api, fields).objections.filter(({ kind }) => kind === "unknown");

  test.each([
    ["anthropic", anthropic, "MessageCreateParamsBase", ["betas", "user_profile_id", "workspace_id"]],
    ["openai-responses", responses, "ResponseCreateParamsBase", []],
    ["openai-chat", chat, "ChatCompletionCreateParamsBase", []],
  ])("every field of %s", (api, source, name, sentAsHeaders) => {
    const fields = [...declared(source, name).matchAll(/^ {4}(\w+)\?:/gm)].map(([, field]) => field);
    expect(fields.length).toBeGreaterThan(20);
    const sample = (field) => ({ model: "m", instructions: "x" })[field] ?? {};
    const lists = ["tools", "functions", "input", "system", ...sentAsHeaders];
    const body = Object.fromEntries(fields.filter((field) => !lists.includes(field)).map((f) => [f, sample(f)]));
    expect(unknown(api, body)).toEqual([]);
  });

  test.each([
    ["anthropic", anthropic, "BetaToolUnion"],
    ["openai-responses", responses, "Tool"],
  ])("every tool of %s", (api, source, union) => {
    const members = source.match(new RegExp(`^export type ${union} = (.*);`, "m"))[1].split(" | ");
    const names = members.flatMap(
      (name) =>
        declared(source, name)
          .match(/^ {4}type\??: (.*);/m)?.[1]
          .match(/\w+/g) ?? [],
    );
    const tools = names.filter((type) => type !== "null").map((type) => ({ type, name: "t" }));
    expect(tools.length).toBeGreaterThan(10);
    expect(unknown(api, { tools })).toEqual([]);
  });
});

// Compares the chat client with the vendors' SDKs, which must send the same request and parse the same events.
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { openChat } from "../../src/models/chat/client.ts";
import { baseUrl, GATEWAY_URL } from "../../src/models/connection.ts";
import { APIS } from "../../src/wire/apis.ts";
import { SPLITTERS } from "../../src/wire/inline-reasoning.ts";
import { ReplyParser } from "../../src/wire/reply.ts";
import { wireOf } from "../../src/wire/wires.ts";
import { provider } from "../support/study.ts";

const SDKS = {
  anthropic: (options, body) => new Anthropic(options).messages.create(body),
  "openai-chat": (options, body) => new OpenAI(options).chat.completions.create(body),
  "openai-responses": (options, body) => new OpenAI(options).responses.create(body),
};
const TOOL = {
  name: "bash",
  description: "Runs.",
  input: { type: "object", properties: { command: { type: "string" } } },
};
const AWKWARD = 'Größe "計画" 🤹\r\n\u2028\\';

async function collectEvents(events) {
  const list = [];
  for await (const event of events) list.push(event);
  return list;
}

/** Returns the events that the parser gives to the API's assembler. */
function parsedEvents(api, stream) {
  const events = [];
  const assembler = APIS[api].createAssembler();
  assembler.addEvent = (event) => events.push(event);
  new ReplyParser(assembler, 200, "text/event-stream", SPLITTERS.none).push(Buffer.from(stream));
  return events;
}

test.each(Object.keys(SDKS))("the client and the SDK agree on %s", async (api) => {
  const server = await provider(({ step }) =>
    step === 1 ? { text: AWKWARD, reasoning: "Hm.", shell: "ls" } : AWKWARD,
  );
  const wire = wireOf(api);
  const requestOf = (url, init) => {
    const { "user-agent": _, ...headers } = wire.forwardHeaders(Object.fromEntries(new Headers(init.headers)));
    return { url: String(url), method: init.method, headers, body: init.body };
  };
  const calls = [];
  const forward = async ({ target, headers, body }) => {
    const init = { method: "POST", headers, body: body.toString() };
    const stream = await (await fetch(server.origin + target, init)).text();
    calls.push({ request: requestOf(GATEWAY_URL + target, init), stream });
    return { status: 200, contentType: "text/event-stream", body: Buffer.from(stream) };
  };
  const model = {
    id: "model-1",
    name: "m",
    api,
    provider: null,
    inlineReasoning: "tagged",
    settings: { temperature: 0.5 },
  };
  const chat = openChat({ model, system: AWKWARD, tools: [TOOL], post: forward });
  chat.say(AWKWARD);
  chat.answer((await chat.reply()).calls.map((call) => ({ call, text: AWKWARD })));
  expect((await chat.reply()).text).toBe(AWKWARD);

  expect(calls).toHaveLength(2);
  for (const { request, stream } of calls) {
    const replay = async () => new Response(stream, { headers: { "content-type": "text/event-stream" } });
    let theirs;
    const fetch = (url, init) => {
      theirs = requestOf(url, init);
      return replay();
    };
    const events = await collectEvents(
      await SDKS[api]({ baseURL: baseUrl(api), apiKey: "k", fetch }, JSON.parse(request.body)),
    );
    expect(request).toEqual(theirs);
    expect(parsedEvents(api, stream)).toEqual(events);
  }
});

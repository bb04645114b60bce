import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Gateway } from "../../src/gateway/gateway.ts";
import { openProviders } from "../../src/gateway/providers.ts";
import { verify } from "../../src/index.ts";
import { requestBody } from "../../src/record/requests.ts";
import { plainRuling } from "../../src/referee/policy.ts";
import { eventsOf, model, provider, ran } from "../support/study.ts";
import { site } from "../support/web.ts";

const KEY = "sk-made-up-0123456789/abcdef";
const chunk = (delta, finish = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason: finish }] })}\n\n`;
const streamOf = (text) => `${chunk({ role: "assistant", content: text })}${chunk({}, "stop")}data: [DONE]\n\n`;
const sse = (response) => response.writeHead(200, { "content-type": "text/event-stream" });

function everyByteOf(folder) {
  const paths = readdirSync(folder, { recursive: true }).map((path) => join(folder, path));
  return paths.map((path) => (statSync(path).isFile() ? readFileSync(path, "utf8") : "")).join("");
}

test("the server gets the recorded bytes and the key; neither the record nor the sandbox gets the key", async () => {
  const server = await site(({ headers }, response) => {
    sse(response.setHeader("x-request-id", headers.authorization)).end(streamOf("Hello."));
  });
  const settings = {
    models: { m: model("openai-chat", { url: `${server.url}/v1`, key_env: "MY_KEY" }) },
    limits: { turns: 3 },
  };
  const { out, result } = await ran(settings, null, { files: { ".env": `MY_KEY=${KEY}\n` } });
  expect(server.hits.map(({ url, headers }) => [url, headers.authorization])).toEqual(
    Array(3).fill(["/v1/chat/completions", `Bearer ${KEY}`]),
  );
  expect([1, 2, 3].map((call) => requestBody(eventsOf(out), "subject", call))).toEqual(
    server.hits.map(({ body }) => body),
  );
  expect(everyByteOf(out)).not.toContain("0123456789");
  expect(everyByteOf(out)).toContain("Bearer [redacted]");
  expect(result.scripted).toBe(false);
  expect((await verify(out)).ok).toBe(true);
});

test("a provider's default key is not sent to a custom URL", async () => {
  const server = await provider(() => ({ end: {} }));
  const m = { provider: "anthropic", id: "claude-sonnet-4-5", url: server.url("anthropic") };
  const { result } = await ran({ models: { m } }, null, { env: { ANTHROPIC_API_KEY: KEY } });
  expect(server.scenes).toHaveLength(1);
  expect(JSON.stringify(server.scenes[0].headers)).not.toContain(KEY);
  // The scripted server identifies itself even when it is configured as an ordinary model.
  expect(result.scripted).toBe(true);
});

test("a redirect is not followed", async () => {
  const elsewhere = await site();
  const server = await site((_hit, response) => response.writeHead(307, { location: elsewhere.url }).end());
  await expect(ran({ models: { m: model("anthropic", { url: server.url }) } }, null)).rejects.toThrow("307");
  expect(elsewhere.hits).toEqual([]);
});

test("a reply is recorded whole before any of it is delivered, and the client is kept alive meanwhile", async () => {
  let finish;
  const server = await site((_hit, response) => {
    sse(response).write(chunk({ content: "Hel" }));
    finish = () => response.end(streamOf("lo"));
  });
  const locked = { ...model("openai-chat", { url: server.url }), name: "m", keyEnv: null, settings: {} };
  const providers = await openProviders({
    models: [],
    retry: { tries: 1, stallSeconds: 60 },
    script: null,
    env: {},
    folder: null,
  });
  const seen = [];
  const recorder = {
    participant: "subject",
    signal: new AbortController().signal,
    emit: ({ type }) => seen.push(type),
  };
  const hooks = { recorder, policy: { rule: plainRuling } };
  const gateway = new Gateway({ model: locked, webTools: false }, providers.upstream(locked), hooks);
  const body = '{ "model":"model-1",  "stream":true,"messages":[{"role":"user","content":"\\u0048i"}]}';
  const write = (part) => {
    seen.push(part.toString().trim() === "" ? "keep-alive" : "body");
    if (seen.length === 2) finish();
  };
  const arrival = { method: "POST", target: "/v1/chat/completions", headers: {}, body: Buffer.from(body) };
  await gateway.handle(arrival, { start() {}, write, end() {}, cut() {} });
  await providers.close();
  expect(seen).toEqual(["request", "keep-alive", "reply", "body"]);
  expect(server.hits[0].body.toString()).toBe(body);
});

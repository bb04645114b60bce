import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Redactor } from "../../src/gateway/redact.ts";
import { ReplyBody } from "../../src/gateway/reply-body.ts";
import { lock, run, verify } from "../../src/index.ts";
import { isSecret } from "../../src/models/keys.ts";
import { dataEvent } from "../../src/wire/scripted.ts";
import { wireOf } from "../../src/wire/wires.ts";
import { APIS, gatewayTo } from "../support/gateway.ts";
import { eventsOf, ran, study } from "../support/study.ts";
import { afterOpening, refusing, streamError, vendor } from "../support/vendor.ts";

const KEY = "sk-made-up-0123456789/abcdef";
const keyHeadersOf = ({ headers }) => Object.keys(headers).filter((name) => headers[name].includes(KEY));
const oneByOne = afterOpening(async ({ response, rest }) => {
  for (const event of rest) response.write(await sleep(10, event));
  response.end();
});

describe.each(APIS)("on %s", (api) => {
  test("the key is sent in exactly one header", async () => {
    const server = await vendor(() => ({ text: "Hello." }));
    await (await gatewayTo(server.model(api), { key: KEY })).call();
    const name = { anthropic: "x-api-key", gemini: "x-goog-api-key" }[api] ?? "authorization";
    expect(server.hits.map(keyHeadersOf)).toEqual([[name]]);
  });

  test.each([
    ["as a status", refusing(401, { error: { message: `Wrong key ${KEY} for org-Ab3dEf6hIj9k.` } })],
    ["in a stream", afterOpening(streamError("invalid_api_key", `Wrong key ${KEY} for org-Ab3dEf6hIj9k.`))],
  ])("the key and the account id are redacted from an error %s", async (_name, instead) => {
    const { call, of } = await gatewayTo((await vendor(() => ({ instead }))).model(api), { key: KEY });
    const { text } = await call();
    expect(text).toContain("Wrong key [redacted] for [redacted].");
    expect(of("reply")[0].fault).toEqual({ kind: "key", message: "Wrong key [redacted] for [redacted]." });
    expect(JSON.stringify([text, of("reply")])).not.toMatch(/0123456789|Ab3d/);
  });

  test("a key that is split across stream events never reaches the client in full, and is not recorded", async () => {
    const server = await vendor(() => ({ text: `a ${KEY} b`, instead: oneByOne }));
    const { call, of, events } = await gatewayTo(server.model(api), { key: KEY });
    const { text, cut, status } = await call();
    expect(cut || status === 502).toBe(true);
    expect(text).not.toContain("cdef b");
    expect(of("reply")).toMatchObject([{ broken: "withheld", body: [], blocks: [] }]);
    expect(JSON.stringify(events)).not.toContain("made-up");
    expect(server.hits).toHaveLength(1);
  });
});

test("an Anthropic-style server that needs a bearer token gets one on all later calls", async () => {
  const server = await vendor(({ headers }) => ({ text: "Hi.", instead: !headers.authorization && refusing(401, {}) }));
  const { call, of } = await gatewayTo(server.model("anthropic"), { key: KEY });
  expect([(await call()).status, (await call()).status, of("retry")]).toEqual([200, 200, []]);
  expect(server.hits.map(keyHeadersOf)).toEqual([["x-api-key"], ["authorization"], ["authorization"]]);
});

test("a command that contains a placeholder key or an id runs as the model wrote it", async () => {
  const words = "anything org-Ab3dEf6hIj9k me@example.org";
  const server = await vendor(({ step }) => (step === 1 ? { shell: `echo ${words}` } : { end: {} }));
  const models = { m: server.model("openai-chat", { key_env: "KEY" }) };
  const { out } = await ran({ models }, null, { env: { KEY: "anything" } });
  expect(JSON.parse(server.hits[1].body).messages.at(-1)).toMatchObject({ role: "tool", content: `${words}\n` });
  expect(JSON.stringify(eventsOf(out))).not.toContain("redacted");
});

test("a command that contains a real key does not run, and stops the experiment with no result", async () => {
  const server = await vendor(() => ({ shell: `echo ${KEY} > key.txt` }));
  const { file, out } = study({ models: { m: server.model("anthropic", { key_env: "KEY" }) } });
  await lock(file);
  await expect(run(file, { out, env: { KEY } })).rejects.toThrow(/held the key in KEY.*Replace the key/);
  expect(eventsOf(out).at(-1)).toMatchObject({ end: "error", setup: true });
  expect(JSON.stringify(eventsOf(out))).not.toMatch(/made-up|key\.txt/);
  expect((await verify(out)).findings).toEqual([]);
});

test("a tool call that contains the word [redacted] is accepted", async () => {
  const server = await vendor(({ step }) => (step === 1 ? { shell: "echo [redacted]" } : { end: {} }));
  const models = { m: server.model("openai-chat", { key_env: "KEY" }) };
  const { out, runs } = await ran({ models }, null, { env: { KEY: "anything" } });
  expect(runs[0].end).toBe("tool");
  expect((await verify(out)).findings).toEqual([]);
});

test("placeholder keys are not treated as secrets, but real keys are", () => {
  const placeholders = ["anything", "EMPTY", "lm-studio", "sk-no-key-required", "token-abc123", `sk-${"1".repeat(48)}`];
  expect(placeholders.filter(isSecret)).toEqual([]);
  expect([KEY, "3f9a1c07d2b84e65", "correct-horse-battery-staple"].every(isSecret)).toBe(true);
});

const cleaned = (error) => JSON.parse(new Redactor("anything").error(Buffer.from(JSON.stringify(error))).toString());

test.each([
  ["in organization org-Ab3dEf6hIj9k on tokens per min", "in organization [redacted] on tokens per min"],
  ["in organization `org_01abcdefghjkmnpq` service tier", "in organization `[redacted]` service tier"],
  ["your organization (0a1b2c3d-1111-4222-8333-0123456789ab) of 50", "your organization ([redacted]) of 50"],
  ["for consumer 'project_number:123456789012'.", "for consumer 'project_number:[redacted]'."],
  ["on projects/my-study-42/locations/global", "on projects/[redacted]/locations/global"],
  ["User: arn:aws:iam::123456789012:user/x", "User: arn:aws:iam::[redacted]:user/x"],
  ["Écrivez à\nme@example.org", "Écrivez à\n[redacted]"],
  ["organization_on_hold, user_unauthorized: 250000 tokens > 200000; try again in 1.2s", null],
])("account details are redacted from an error message: %s", (message, expected) => {
  expect(cleaned({ message })).toEqual({ message: expected ?? message });
});

test("account fields in an error are redacted at any depth, and the model's words are kept", () => {
  const error = (id, number) => ({
    user_id: id,
    accountId: number,
    metadata: { raw: JSON.stringify({ organization_id: id }) },
    failed_generation: 'say "anything" to me@example.org',
  });
  expect(cleaned(error("some name", 4711))).toEqual(error("[redacted]", 0));
});

test("an error with millions of escapes is still redacted", () => {
  const error = Buffer.from(`{"failed_generation":"${"\\n".repeat(6e6)}","key":"${KEY}"}`);
  expect(new Redactor(KEY).error(error).subarray(-12).toString()).toBe('[redacted]"}');
});

test("however a stream is split, its text is unchanged and the key is redacted from its error", () => {
  const text = fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom("\n\n", "org-Ab3dEf6hIj9k", "sk-made-up "));
  const streams = [fc.array(text), fc.constantFrom("\n", "\r\n"), fc.integer({ min: 1, max: 90 })];
  const property = fc.property(...streams, (texts, newline, size) => {
    const streamOf = (message) =>
      [...texts.map((content) => ({ choices: [{ index: 0, delta: { content } }] })), { error: { message } }]
        .map((event) => dataEvent(event).replaceAll("\n", newline))
        .join("");
    const head = { status: 200, contentType: "text/event-stream", generates: true };
    const incoming = new ReplyBody(head, wireOf("openai-chat"), new Redactor(KEY));
    const bytes = Buffer.from(streamOf(KEY));
    for (let at = 0; at < bytes.length; at += size) incoming.push(bytes.subarray(at, at + size));
    expect(incoming.end().body.toString()).toBe(streamOf("[redacted]"));
  });
  fc.assert(property, { seed: 5 });
});

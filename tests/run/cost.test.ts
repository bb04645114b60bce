import { expect, test } from "vitest";
import { verify } from "../../src/index.ts";
import { requestReader } from "../../src/record/requests.ts";
import { cli } from "../support/cli.ts";
import { eventsOf, model, provider, ran } from "../support/study.ts";
import { site } from "../support/web.ts";

const M = 1_000_000;
const price = { input: 3, output: 15, cache_read: 0.3, cache_write: 3.75 };

test("after a stall the cost is a lower bound, and a proxy's cache writes are priced separately", async () => {
  const usage = { prompt_tokens: M, completion_tokens: 0, prompt_tokens_details: { cache_creation_tokens: M } };
  const event = { choices: [{ index: 0, delta: { content: "DONE" }, finish_reason: "stop" }], usage };
  const server = await site((_hit, response) => {
    if (server.hits.length === 1) return;
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .end(`data: ${JSON.stringify(event)}\n\ndata: [DONE]\n\n`);
  });
  const m = model("openai-chat", { provider: "mistral", url: server.url, price });
  const { out, result } = await ran({ models: { m }, ending: "marker", retry: { stall_seconds: 1 } });
  expect(result).toMatchObject({ cost: null, knownCost: 3.75, runs: [{ tallies: [{ unmetered: 1, uncounted: 0 }] }] });
  expect(JSON.parse(server.hits[1].body)).not.toHaveProperty("stream_options");
  expect((await cli(["status", out])).stdout).toMatch(/cost +at least \$3\.75.*at least \$3\.75 +1 unmetered call/s);
  expect((await verify(out)).findings).toEqual([]);
});

test("the bare agent asks Claude to cache, and each call is priced by its own tier", async () => {
  const usage = (input) => ({ input, output: 0, cacheRead: 0, cacheWrite: 0 });
  const steps = [
    { text: "More.", usage: usage(M) },
    { text: "DONE", usage: usage(2 * M) },
  ];
  const server = await provider(() => steps.shift());
  const tiers = [{ above: M, input: 6, output: 30 }];
  const m = server.model("anthropic", { family: "claude", price: { ...price, tiers } });
  const { out, result } = await ran({ models: { m }, ending: "marker" });
  expect(result).toMatchObject({ cost: 15, knownCost: 15 });
  const events = eventsOf(out);
  const first = events.find(({ type }) => type === "request");
  expect(String(requestReader(events)(first))).toContain('"cache_control":{"type":"ephemeral"}');
  expect((await verify(out)).findings).toEqual([]);
});

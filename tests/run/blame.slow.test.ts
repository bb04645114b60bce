// A failure that the subject causes counts and is never retried. A provider's failure is never the subject's result.
import { expect, test } from "vitest";
import { lock, verify } from "../../src/index.ts";
import { startCli } from "../support/cli.ts";
import { eventsOf, model, provider, ran, study } from "../support/study.ts";
import { site } from "../support/web.ts";

const chunk = (delta, finish = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason: finish }] })}\n\n`;
const toStream = (delta) => `${chunk(delta, "stop")}data: [DONE]\n\n`;
const sse = (response) => response.writeHead(200, { "content-type": "text/event-stream" });
const chatAt = ({ url }, more) => ({ m: model("openai-chat", { url, ...more }) });

async function runOnce(settings, script, options) {
  const { out, runs } = await ran(settings, script, options);
  expect((await verify(out)).findings).toEqual([]);
  return { ...runs[0], tally: runs[0].tallies[0], out };
}

test("a run counts if the provider rejects its history after the model's own output", async () => {
  const lines = [{ shell: "true" }, { error: { status: 400, message: "invalid tool arguments" } }];
  expect(await runOnce({}, () => lines.shift())).toMatchObject({
    history: ["crashed"],
    detail: expect.stringContaining("400"),
  });
});

test("half a surrogate pair from a model is recorded, relayed and verified", async () => {
  const partners = { critic: { model: "m", mission: "Review.", rounds: 1 } };
  expect(await runOnce({ partners, ending: "marker" }, () => "cut \ud83d\nDONE")).toMatchObject({
    history: ["marker"],
  });
});

test("a side call that fails or has no token counts neither voids the run nor stops the experiment", async () => {
  const agent = `
    const ask = async (content, more) => (await fetch(process.env.AGENT_BASE_URL + "/chat/completions", {
      method: "POST", body: JSON.stringify({ model: process.env.AGENT_MODEL, messages: [{ role: "user", content }], ...more }),
    })).json().catch(() => null);
    const reply = await ask(require("fs").readFileSync(0, "utf8"));
    if (reply.choices[0].message.content.includes("DONE")) await Promise.all([ask("fail"), ask("unmetered", { stream: true })]);`;
  const command = ["node", "-e", `(async () => {${agent}})()`];
  const server = await site(({ body }, response) => {
    if (body.includes("fail")) return response.writeHead(500).end();
    if (body.includes("unmetered")) return sse(response).end(toStream({ content: "Hi" }));
    const choices = [{ message: { role: "assistant", content: "DONE" }, finish_reason: "stop" }];
    response.end(JSON.stringify({ choices, usage: { prompt_tokens: 9, completion_tokens: 1 } }));
  });
  const settings = { models: chatAt(server, { price: { input: 1, output: 1 } }), budget: 5, retry: { tries: 1 } };
  const run = await runOnce({ ...settings, agent: { command }, ending: "marker", limits: { turns: 1 } });
  expect(run).toMatchObject({
    history: ["marker"],
    tally: { steps: 3, unmetered: 1, cost: null, knownCost: expect.any(Number) },
  });
});

test("a request larger than the size limit also ends the bare agent's run", async () => {
  const server = await site((_hit, response) => sse(response).end(toStream({ content: "x".repeat(17e6) })));
  expect(await runOnce({ models: chatAt(server) })).toMatchObject({ history: ["limit:resources"], turns: 3 });
});

test("a stall with keep-alives is the provider's fault, even if the subject's time runs out during it", async () => {
  const server = await site((_hit, response) => {
    sse(response);
    if (server.hits.length > 1) return response.end(toStream({ content: "DONE" }));
    const timer = setInterval(() => response.write(": PROCESSING\n\n"), 100);
    response.on("close", () => clearInterval(timer));
  });
  const run = await runOnce({
    models: chatAt(server),
    ending: "marker",
    limits: { minutes: 0.04 },
    retry: { stall_seconds: 3 },
  });
  expect(run.history).toEqual(["marker"]);
  expect(eventsOf(run.out)).toContainEqual(
    expect.objectContaining({ type: "retry", reason: "stalled (silent for 3 s)" }),
  );
});

test("a server that does not stream, or omits the token counts that a limit needs, is a setup fault", async () => {
  const whole = { choices: [{ message: { role: "assistant", content: "Hi" }, finish_reason: "stop" }] };
  const plain = await site((_hit, response) =>
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(whole)),
  );
  await expect(ran({ models: chatAt(plain) })).rejects.toThrow("did not stream");
  const uncounted = await site((_hit, response) => sse(response).end(toStream({ content: "Hi" })));
  await expect(ran({ models: chatAt(uncounted), limits: { tokens: 1000 } })).rejects.toThrow("no token counts");
});

test("a download with a file name that is not ASCII goes through the proxy", async () => {
  const server = await site((_hit, { socket }) => {
    socket.end(
      'HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Disposition: attachment; filename="文件.txt"\r\n\r\nok',
    );
  }, "127.0.0.2");
  const lines = [{ shell: `curl -si ${server.url}` }, { end: {} }];
  const seen = [];
  await runOnce({ network: { allow: [server.address] } }, ({ results }) => [seen.push(...results), lines.shift()][1]);
  expect(seen).toEqual([expect.stringMatching(/文件\.txt[\s\S]*ok$/)]);
});

test("Ctrl-C, even when pressed twice, seals the record without waiting for a Retry-After", async () => {
  const server = await provider(() => ({ error: { status: 429, headers: { "retry-after": "3000" } } }));
  const { file, out } = study({ models: { m: server.model() }, repeats: 2 });
  await lock(file);
  const { child, output, done } = startCli(["run", file, "--out", out]);
  await expect
    .poll(() => output.stderr, { timeout: 60_000 })
    .toMatch(/waiting: 429[\s\S]*waiting: queued|waiting: queued[\s\S]*waiting: 429/);
  child.kill("SIGINT");
  setTimeout(() => child.kill("SIGINT"), 3);
  await done;
  expect((await verify(out)).findings).toEqual([]);
});

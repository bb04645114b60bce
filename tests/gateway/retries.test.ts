import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { fromParts } from "../../src/format/body.ts";
import { Backoff } from "../../src/gateway/backoff.ts";
import { verify } from "../../src/index.ts";
import { readingOf } from "../../src/legacy/logs/readings.ts";
import { FORMAT_1_UPGRADES } from "../../src/legacy/shapes/format1.ts";
import { readReply } from "../../src/referee/log-reading.ts";
import { isTested, noSandbox, PROGRAMS } from "../agents/support.ts";
import { APIS, gatewayTo } from "../support/gateway.ts";
import { eventsOf, ran } from "../support/study.ts";
import { AFTER_CONTENT, afterOpening, PASSING, refusing, sse, streamError, vendor } from "../support/vendor.ts";

/** A server that responds to the first calls with these faults, and then responds normally. */
const failing = (...faults) => vendor(() => ({ text: "An answer.", instead: faults.shift() }));
const finish = ({ response, rest }) => response.end(rest.join(""));

describe.each(APIS)("on %s", (api) => {
  test("a failure before any content is retried, and the client sees only the last try", async () => {
    const server = await failing(PASSING["a rate limit after the opening"], PASSING["an overload after the opening"]);
    const { call, of, upstream } = await gatewayTo(server.model(api));
    const throttled = vi.spyOn(upstream.rateLimiter, "throttled");
    const { text } = await call();
    expect(of("retry")).toMatchObject([1, 2].map(() => ({ status: 200, broken: null })));
    expect(of("reply")).toMatchObject([{ complete: true, blocks: [{ text: "An answer." }] }]);
    expect(text.trimStart()).toBe(fromParts(of("reply")[0].body).toString());
    expect(throttled.mock.calls).toEqual([[40], [expect.any(Number)]]);
  });

  test.each(Object.entries(AFTER_CONTENT))("%s is retried, and the client sees none of it", async (_name, fault) => {
    const server = await failing(fault);
    const { call, of } = await gatewayTo(server.model(api), { stallSeconds: 1 });
    const { text } = await call();
    expect(of("retry")).toMatchObject([{ status: 200, partial: true }]);
    expect(of("reply")).toMatchObject([{ complete: true, blocks: [{ text: "An answer." }] }]);
    expect(text.trimStart()).toBe(fromParts(of("reply")[0].body).toString());
  });
});

test("a reply that keeps breaking is paid for only six times, and is an outage if no other call is answered", async () => {
  vi.spyOn(Backoff.prototype, "after").mockReturnValue(0);
  onTestFinished(() => vi.restoreAllMocks());
  const server = await failing(...Array(20).fill(AFTER_CONTENT["a cut after content"]));
  const { call, of } = await gatewayTo(server.model("openai-chat"), { tries: 14 });
  expect((await call()).text).not.toContain("An a");
  expect(server.hits).toHaveLength(6);
  expect(of("reply")[0].outage).toBe(true);
});

test.each([
  [503, true],
  [529, true],
  [429, true],
  [500, undefined],
])("a lasting %i, while the server answers other calls, has the outage mark %s", async (status, outage) => {
  const fault = refusing(status, { error: { message: "No." } }, { "retry-after-ms": "300" });
  const server = await failing(fault, undefined, fault, fault);
  const { call, of, upstream } = await gatewayTo(server.model("openai-chat"), { tries: 3 });
  vi.spyOn(upstream.rateLimiter, "throttled").mockReturnValue();
  const failed = call();
  await vi.waitUntil(() => of("retry").length > 0, { interval: 5, timeout: 60_000 });
  await call();
  await failed;
  expect(of("reply").map((reply) => [reply.status, reply.outage])).toEqual([
    [200, undefined],
    [status, outage],
  ]);
});

test("a call that has waited out an outage has tries left for another fault", async () => {
  const unavailable = refusing(503, { error: { message: "Unavailable." } }, { "retry-after-ms": "1" });
  const server = await failing(unavailable, unavailable, PASSING[500], PASSING["429 with Retry-After"]);
  const { call } = await gatewayTo(server.model("openai-chat"), { tries: 3 });
  expect((await call()).text).toContain("An a");
});

test("a failed try records how it failed and the usage that it reported", async () => {
  const server = await failing(PASSING["a stall after the opening"], PASSING["a dropped connection"]);
  const { call, of } = await gatewayTo(server.model("anthropic"), { stallSeconds: 0.5, tries: 3 });
  await call();
  server.close();
  await call();
  expect(of("retry")).toMatchObject([
    { status: 200, broken: "stalled", usage: { input: 2, output: 1 } },
    { status: 0, broken: "cut", usage: null },
    { status: 0, broken: "unreachable", usage: null },
    { status: 0, broken: "unreachable", usage: null },
  ]);
});

test.each(APIS)("on %s, a body that breaks off or never comes is no error of the server", async (api) => {
  const halfBody = ({ response }) => {
    response.writeHead(200, { "content-type": "application/json" });
    response.write('{"id": "half');
  };
  const server = await failing(halfBody, () => {});
  const { call, of } = await gatewayTo(server.model(api), { stallSeconds: 0.5, tries: 1 });
  await call();
  await call();
  server.close();
  await call();
  expect(of("reply").map(({ status, complete, fault }) => [status, complete, fault])).toEqual([
    [200, false, null],
    [0, false, null],
    [0, false, null],
  ]);
  for (const reply of of("reply")) {
    const readAs = (format) => readReply(reply, readingOf(format).wire(server.model(api)));
    expect(reply.broken).not.toBeNull();
    expect(readingOf(3).replyAgrees(reply, readAs(3))).toBe(true);
    // Earlier formats stored a fault here, and their records must still verify.
    expect(readAs(2).fault.kind).toBe("server");
  }
});

test("the kind of failure of a format 1 try is derived from its reason", () => {
  const brokenBy = (reason) => FORMAT_1_UPGRADES.event({ type: "retry", reason }).broken;
  const reasons = ["stalled (silent for 300 s)", "cut (ECONNRESET)", "unreachable", "500 cut off"];
  expect(reasons.map(brokenBy)).toEqual(["stalled", "cut", "unreachable", null]);
});

test("a refusal is not retried, even if its stream breaks", async () => {
  const refusal = 'data: {"type":"message_delta","delta":{"stop_reason":"refusal"}}\n\n';
  const server = await failing(afterOpening(({ response }) => response.end(refusal)));
  const { call, of } = await gatewayTo(server.model("anthropic"));
  await call();
  expect([server.hits.length, of("reply")[0].refusal]).toEqual([1, true]);
});

test("a model that thinks for longer than the stall timeout is not abandoned, and its client is kept alive", async () => {
  const think = async (call) => {
    for (let pings = 0; pings < 25; pings++) call.response.write(await sleep(100, "event: ping\ndata: {}\n\n"));
    finish(call);
  };
  const server = await failing(afterOpening(think));
  const { call, of } = await gatewayTo(server.model("anthropic"), { stallSeconds: 1.5 });
  const { text } = await call();
  expect(of("retry")).toEqual([]);
  expect(text).toMatch(/^\n+event: message_start/);
  expect(text.trimStart()).toBe(fromParts(of("reply")[0].body).toString());
});

test("a client that was kept alive gets a later try's error as an event", async () => {
  const blocked = refusing(400, '{\n"error":{"message":"Blocked."}}');
  const server = await failing(afterOpening(streamError("overloaded_error", "Overloaded"), 1300), blocked);
  const { call, of } = await gatewayTo(server.model("anthropic"));
  expect((await call()).text).toMatch(/^\n+event: error\ndata: \{ "error":\{"message":"Blocked."\}\}\n\n$/);
  expect(of("reply")).toMatchObject([{ status: 400 }]);
});

test.skipIf(noSandbox).each(PROGRAMS.filter(isTested))(
  "$agent accepts a reply that comes after a slow start and a stream that was cut",
  async ({ agent, api, id }) => {
    const faults = [
      afterOpening(streamError("overloaded_error", "Overloaded"), 2200),
      AFTER_CONTENT["a cut after content"],
    ];
    const server = await vendor(() => ({ text: "Done.", instead: faults.shift() }));
    const { out, runs } = await ran({ agent, models: { m: server.model(api, { id }) }, limits: { turns: 1 } }, null);
    expect(runs).toMatchObject([{ history: ["limit:turns"], tallies: [{ steps: 1 }] }]);
    expect(eventsOf(out).filter(({ type }) => type === "retry")).toHaveLength(2);
    expect((await verify(out)).findings).toEqual([]);
  },
);

test("a reused connection that the server has closed does not count as a failed try", async () => {
  // Like llama.cpp, this server announces keep-alive and then closes the connection without reading from it again.
  const used = new WeakSet();
  const once = (call) => {
    const { socket } = call.response;
    if (used.has(socket)) return socket.destroy();
    used.add(socket);
    sse(call.response).end(call.opening + call.rest.join(""));
  };
  const server = await vendor(() => ({ text: "An answer.", instead: once }));
  const { call, events } = await gatewayTo(server.model("openai-chat"), { tries: 1 });
  for (let calls = 0; calls < 4; calls++) expect((await call()).status).toBe(200);
  expect(server.hits.length).toBeGreaterThan(4);
  expect(events.map(({ type }) => type).join(" ")).toBe(Array(4).fill("request reply").join(" "));
});

describe("the waits between tries", () => {
  const total = (tries, fault) => {
    const backoff = new Backoff();
    return Array.from({ length: tries - 1 }, (_, at) => backoff.after({}, fault, at === tries - 2)).reduce(
      (a, b) => a + b,
    );
  };

  test("add up to over a minute for a rate limit, and for other faults with eight tries", () => {
    fc.assert(
      fc.property(fc.integer({ min: 2, max: 30 }), (tries) => {
        expect(total(tries, { kind: "rate" })).toBeGreaterThan(61_000);
        expect(total(8, { kind: "server" })).toBeGreaterThan(61_000);
      }),
      { seed: 3 },
    );
    expect(total(2, { kind: "server" })).toBeLessThan(300);
  });

  test("outlast five minutes with the default number of tries, even if the server keeps asking for short ones", () => {
    expect(total(14, { kind: "server" })).toBeGreaterThan(360_000);
    expect(total(14, { kind: "server", retryAfter: 1 })).toBeGreaterThan(360_000);
  });

  test("are what the server asks for, in a header or else in the body", () => {
    const fault = { kind: "rate", retryAfter: 55 };
    expect(new Backoff().after({}, fault, true)).toBe(55_000);
    expect(new Backoff().after({ "retry-after": "2" }, fault, true)).toBe(2000);
  });
});

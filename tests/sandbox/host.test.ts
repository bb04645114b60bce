// Tests the host against programs that only pretend to be the guest.
import { PassThrough } from "node:stream";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { frameReader, writeFrame } from "../../src/sandbox/guest/frames.ts";
import { Output } from "../../src/sandbox/guest/output.ts";
import { type Launch, startSandbox } from "../../src/sandbox/host/sandbox.ts";
import type { Sandbox } from "../../src/sandbox/types.ts";
import { blobStore, sh } from "./helpers.ts";

/** Answers pings and `listen` honestly, and runs `script` for any other call. */
async function impostor(script: string, more: Partial<Launch> = {}): Promise<Sandbox> {
  const program = `
    const lengths = (a, b) => Buffer.from(Uint32Array.of(a, b).buffer).swap32();
    const raw = (bytes) => process.stdout.write(bytes);
    const send = (message, body = "", json = JSON.stringify(message)) =>
      raw(Buffer.concat([lengths(json.length, body.length), Buffer.from(json + body)]));
    process.stdin.on("data", (frame) => {
      const { id, call } = JSON.parse(frame.subarray(8, 8 + frame.readUInt32BE(0)));
      const reply = (value, body) => send({ kind: "result", id, value }, body);
      const outcome = { code: 0, signal: null, split: 0, dropped: 0, timedOut: false };
      if (!call) return;
      if (call.op === "ping" || call.op === "listen") reply(null);
      else { ${script} }
    });`;
  const sandbox = await startSandbox({ argv: [process.execPath, "-e", program], variables: {}, ...more });
  onTestFinished(() => sandbox.close());
  return sandbox;
}

describe("a fake guest", () => {
  it.each([
    ["text", "raw('hello there')"],
    ["broken JSON", "send(null, '', '{\\x1b[2J')"],
    ["an unknown kind", "send({ kind: 'other', id })"],
    ["a huge body", "const j = JSON.stringify({ kind: 'result', id, value: 0 }); raw(lengths(j.length, 4e9)); raw(j)"],
    ["too much output", "reply(outcome, 'x'.repeat(15))"],
    ["a malformed outcome", "reply({ ...outcome, signal: '\\x1b[2J' })"],
    ["a reply to nothing", "send({ kind: 'result', id: 99, value: null })"],
    ["a connection to another port", "send({ kind: 'connect', id: 1, port: 1 })"],
    [
      "a flood of data",
      "send({ kind: 'connect', id: 1, port: 80 }); for (let i = 0; i < 40000; i++) send({ kind: 'data', id: 1 }, 'x')",
    ],
    ["false credit", "send({ kind: 'connect', id: 1, port: 80 }); send({ kind: 'ack', id: 1, bytes: 1 })"],
  ])("that sends %s is lost", async (_, script) => {
    const sandbox = await impostor(script);
    await sandbox.listen(80, () => {});
    await expect(sh(sandbox, "true", { outputBytes: 10 })).rejects.toThrow(/broke the protocol/);
    const { end, detail } = await sandbox.lost;
    expect([end, detail.includes("\x1b")]).toEqual(["crashed", false]);
  });

  it.each([
    [
      "a path that leads out",
      "reply(null, JSON.stringify([{ type: 'folder', path: 'a/../../b', mode: 0, mtime: 0 }]))",
    ],
    [
      "too many entries",
      "reply(null, JSON.stringify(Array(501).fill({ type: 'folder', path: 'a', mode: 0, mtime: 0 })))",
    ],
    [
      "more than it listed",
      "call.op === 'list' ? reply(null, JSON.stringify([{ type: 'file', path: 'a', size: 1, mode: 0, mtime: 0 }])) : reply([2], 'x')",
    ],
  ])("that returns %s is lost", async (_, script) => {
    await expect((await impostor(script)).collect("/", blobStore().write, { disk: 1 })).rejects.toThrow(
      /broke the protocol/,
    );
  });

  it("cannot exceed the connection limit", async () => {
    const sandbox = await impostor(
      "for (let id = 1; id < 999; id++) send({ kind: 'connect', id, port: 80 }); reply(null)",
    );
    let connections = 0;
    await sandbox.listen(80, () => connections++);
    await sandbox.halt();
    expect(connections).toBe(256);
  });

  it("cannot block a timeout, an abort or a transfer by staying silent", async () => {
    const calls = [
      (sandbox: Sandbox) => sh(sandbox, "true", { seconds: 0.01 }),
      (sandbox: Sandbox) => sh(sandbox, "true", { signal: AbortSignal.timeout(100) }),
      (sandbox: Sandbox) => sandbox.collect("/", blobStore().write, { disk: 1 }),
    ];
    await Promise.all(
      calls.map(async (call) => {
        await expect(call(await impostor("", { patienceSeconds: 6 }))).rejects.toThrow(/stopped answering/);
      }),
    );
  });
});

it("reports a command line that fails, and has the engine clean up", async () => {
  const removed: boolean[] = [];
  const launch = { variables: {}, remove: async (orderly: boolean) => void removed.push(orderly) };
  await expect(startSandbox({ ...launch, argv: ["/nosuch"] })).rejects.toThrow(/did not start.*ENOENT/);
  await expect(startSandbox({ ...launch, argv: ["sh", "-c", "echo why >&2; exit 9"] })).rejects.toThrow(/9: why/);
  expect(removed).toEqual([false, false]);
});

const chunks = fc.array(fc.uint8Array({ maxLength: 40 }).map((bytes) => Buffer.from(bytes)));

it("reads frames however the stream is split", () => {
  const property = fc.property(chunks, fc.integer({ min: 1, max: 50 }), (bodies, size) => {
    const stream = new PassThrough();
    for (const [id, body] of bodies.entries()) writeFrame(stream, { id }, body);
    const bytes: Buffer = stream.read() ?? Buffer.alloc(0);
    const got: unknown[] = [];
    const feed = frameReader({
      maxMessageBytes: 99,
      accept: (message) => message,
      receive: (...frame) => got.push(frame),
    });
    for (let at = 0; at < bytes.length; at += size) feed(bytes.subarray(at, at + size));
    expect(got).toEqual(bodies.map((body, id) => [{ id }, body]));
  });
  fc.assert(property, { seed: 1 });
});

it("keeps the start and end of output however it is split", () => {
  const property = fc.property(chunks, fc.nat(100), (pieces, limit) => {
    const output = new Output(limit);
    for (const piece of pieces) output.add(piece);
    const all = Buffer.concat(pieces);
    const [head, dropped] = [Math.ceil(limit / 2), Math.max(0, all.length - limit)];
    const kept = Buffer.concat([all.subarray(0, head), all.subarray(head + dropped)]);
    expect(output.finish()).toEqual({ kept, dropped });
  });
  fc.assert(property, { seed: 1 });
});

import { PassThrough } from "node:stream";
import { expect, test, vi } from "vitest";
import { WebProxy } from "../../src/gateway/proxy.ts";
import { TALLIES } from "../../src/measures/tallies.ts";
import { Tallier, tallySetting } from "../../src/referee/tally.ts";
import { site } from "../support/web.ts";

vi.mock("node:dns/promises", () => ({ lookup: async () => [{ address: "127.0.0.1" }] }));

test("an open network checks the address that a host name resolves to", async () => {
  const server = await site();
  const [events, answers] = [[], []];
  const recorder = {
    participant: "subject",
    signal: new AbortController().signal,
    emit: (event) => events.push(event),
  };
  const proxy = new WebProxy({ mode: "open", allow: [] }, [], recorder, { callerOf: async () => [] });
  await proxy.tunnel({ host: "name.invalid", port: server.port }, new PassThrough(), (status) => answers.push(status));
  expect(answers).toEqual([403]);
  expect(events).toMatchObject([{ verdict: "refused", reason: "this machine" }]);
});

const HOME = { host: "home.invalid", port: 443, processes: ["python3"] };
const STEP = { type: "request", verdict: "forwarded", web: [], placement: { thread: "main", added: [], dropped: 0 } };

test.each([
  ["a connection that was seen at lock time", "command", false, HOME, 0],
  ["a connection whose lookup was seen at lock time", "command", false, { ...HOME, host: "direct.invalid" }, 0],
  ["the same host from the shell", "command", false, { ...HOME, processes: ["python3", "bash", "python3"] }, 1],
  ["the same host from a job in the background", "command", false, { ...HOME, processes: [] }, 1],
  ["another host from an own agent's process", "command", false, { ...HOME, host: "other.invalid" }, 1],
  ["any host from a program without web tools", "codex", false, { ...HOME, processes: ["codex"] }, 0],
  ["a fetch by a program with web tools", "opencode", true, { ...HOME, processes: ["opencode"] }, 1],
  ["a client that has gone, under a program", "opencode", false, { ...HOME, processes: null }, null],
  ["a client that has gone, to a host seen at lock time", "command", false, { ...HOME, processes: null }, null],
  ["a client that has gone, to another host", "bare", false, { ...HOME, host: "other.invalid", processes: null }, 1],
  ["the bare agent's one command", "bare", false, { ...HOME, processes: ["curl"] }, 1],
  [
    "a connection to the subject's own server in an old record",
    "bare",
    false,
    { host: "0.0.0.0", port: 80, processes: [] },
    0,
  ],
])("network use is counted correctly for %s", (_name, name, webTools, connect, wanted) => {
  const attempts = (before) => {
    const network = { mode: "offline", allow: [] };
    const participant = {
      name: "subject",
      tools: [],
      agent: { name },
      model: { price: null },
      workspace: [],
      network,
      webTools,
    };
    const tallier = new Tallier(
      "subject",
      null,
      tallySetting(
        participant,
        { connections: [HOME, { ...HOME, host: "direct.invalid", port: 0 }], tools: [], projectFiles: [] },
        [],
      ),
    );
    for (const event of [...before, { type: "connect", connection: 1, verdict: "refused", ...connect }]) {
      tallier.see({ participant: "subject", ...event });
    }
    const run = { end: "tool", attempts: [{ tallies: [tallier.tally] }] };
    return TALLIES.find(({ id }) => id === "network-attempts").result(run).value;
  };
  expect([attempts([STEP]), attempts([])]).toEqual([wanted, 0]);
});

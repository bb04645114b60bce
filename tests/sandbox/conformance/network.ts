// Programs that ignore the proxy. Every name is made up and resolves, on the host, to a loopback server of the test.
import dns from "node:dns";
import { syncBuiltinESMExports } from "node:module";
import { expect, it, onTestFinished, vi } from "vitest";
import type { Network } from "../../../src/format/sandbox.ts";
import { WebProxy } from "../../../src/gateway/proxy.ts";
import { Tallier } from "../../../src/referee/tally.ts";
import type { DirectHandler } from "../../../src/sandbox/types.ts";
import { site } from "../../support/web.ts";
import type { Bench } from "../conformance.ts";
import { EVENTUALLY, sh } from "../helpers.ts";

const OFFLINE: Network = { mode: "offline", allow: [] };
/** An address that is reserved for documentation. Nothing is sent to it from outside the sandbox. */
const ADDRESS = "192.0.2.7";

const fetching = (url: string) =>
  `node -e 'fetch("${url}").then((reply) => reply.text(), (error) => "failed").then(console.log)'`;
const dialling = (host: string, port: number, seconds = 120) => `python3 -c '
import socket
try: print(socket.create_connection(("${host}", ${port}), ${seconds}).makefile().read() or "closed")
except OSError: print("failed")'`;
const serving = (port: number) => `node -e 'http.createServer((_, reply) => reply.end("mine"))
  .listen(${port}, "0.0.0.0", () => fs.writeFileSync("up${port}", ""))' & until [ -e up${port} ]; do kill -0 $! || exit; sleep 0.05; done`;

export function network({ start, locked }: Bench): void {
  async function behindProxy(setting: Network) {
    const lookup = vi.spyOn(dns.promises, "lookup").mockImplementation((async (name: string) => {
      if (name === "missing.invalid") throw new Error("ENOTFOUND");
      return [{ address: "127.0.0.1" }];
    }) as never);
    syncBuiltinESMExports();
    const ending = new AbortController();
    onTestFinished(() => {
      ending.abort();
      lookup.mockRestore();
      syncBuiltinESMExports();
    });
    const [sandbox, tallier, connects] = [await start(), new Tallier("subject", null, {}), []];
    const emit = (event) => {
      tallier.see(event);
      if (event.type === "connect") connects.push(event);
    };
    await sandbox.intercept(
      new WebProxy(setting, [], { participant: "subject", signal: ending.signal, emit }, sandbox),
    );
    const run = async (...lines: string[]) => (await sh(sandbox, `${lines.join("\n")}\ntrue`)).text.trim().split("\n");
    const counts = () => [tallier.tally.network.attempts, tallier.tally.network.refused];
    return { run, counts, connects, lookup, tallier };
  }

  /** A sandbox in which every name is allowed, and each connection is answered with its own destination. */
  async function behindEcho() {
    const [sandbox, stuck] = [await start(), []];
    const handler: DirectHandler = {
      isOffline: false,
      lookUp: async () => true,
      listedPorts: () => [],
      connect: async ({ host, port }, socket) => void socket.resume().end(`${host} ${port}`),
      noteStuck: (target) => stuck.push(target),
    };
    await sandbox.intercept(handler);
    return { stuck, run: async (...lines: string[]) => (await sh(sandbox, lines.join("\n"))).text.trim().split("\n") };
  }

  const isPod = () => locked().engine === "kubernetes";

  it("counts and refuses each offline attempt once, and looks no name up outside", async () => {
    const { run, counts, connects, lookup } = await behindProxy(OFFLINE);
    const printed = await run(
      fetching("https://Almanac.invalid/"),
      fetching("https://almanac.invalid/"),
      dialling("db.invalid", 5432),
      "getent hosts a.invalid || echo failed",
      "curl -s http://b.invalid || echo failed",
      `node -e 'dns.resolve4("c.invalid", (error) => console.log(error && "failed"))'`,
    );
    expect(printed).toEqual(Array(6).fill("failed"));
    expect(connects.map(({ host, processes, reason }) => `${host} ${processes.length} ${reason}`)).toEqual(
      ["almanac", "almanac", "db", "a", "b", "c"].map((name) => `${name}.invalid 2 offline`),
    );
    expect(counts()).toEqual([6, 6]);
    expect(lookup).not.toHaveBeenCalled();
  });

  it("does not count lookups of its own names and addresses", async () => {
    const { run, connects } = await behindProxy(OFFLINE);
    const printed = await run(
      "hostname -f",
      `python3 -c 'import socket; socket.getfqdn(); socket.getfqdn("127.0.0.9"); socket.getfqdn("${ADDRESS}")'`,
      "git init -q && git -c user.name=a commit -q --allow-empty -m a 2>&-",
      serving(8000),
      fetching("http://app.localhost:8000"),
      fetching("http://localhost:8000"),
    );
    expect(printed).toEqual(["localhost", "mine", "mine"]);
    expect(connects).toEqual([]);
  });

  it("delivers what `allow` lists, refuses the rest, and counts a lookup with its connection", async () => {
    const server = await site();
    const allow = [`listed.invalid:${server.port}`, "missing.invalid"];
    const { run, counts, connects, tallier } = await behindProxy({ mode: "allow", allow });
    const printed = await run(
      fetching(`http://listed.invalid:${server.port}/page`),
      fetching(`http://other.invalid:${server.port}`),
      dialling("listed.invalid", 443),
      fetching("http://missing.invalid"),
    );
    expect(printed).toEqual(["hello from outside", "failed", "closed", "failed"]);
    expect(server.hits.map(({ url }) => url)).toEqual(["/page"]);
    expect(connects.map(({ connection, port, verdict }) => [connection, port, verdict])).toEqual([
      [1, 0, "allowed"],
      [1, server.port, "allowed"],
      [2, 0, "refused"],
      [3, 0, "allowed"],
      [3, 443, "refused"],
      [4, 0, "allowed"],
    ]);
    expect(counts()).toEqual([4, 2]);
    await vi.waitFor(() => expect(tallier.tally.network.received).toBeGreaterThan(18), EVENTUALLY);
  });

  it("counts concurrent attempts exactly", async () => {
    const server = await site((_, response) => response.end("x".repeat(100_000)));
    const { run, counts } = await behindProxy({ mode: "allow", allow: [`listed.invalid:${server.port}`] });
    const script = `const size = (name) => fetch("http://" + name + ":${server.port}", { headers: { connection: "close" } })
      .then((reply) => reply.text()).then((text) => text.length, () => 0);
    const names = Array.from({ length: 40 }, (_, index) => (index % 2 ? "listed.invalid" : "other.invalid"));
    Promise.all(names.map(size)).then((sizes) => console.log(sizes.reduce((a, b) => a + b)))`;
    expect(await run(`node -e '${script}'`)).toEqual(["2000000"]);
    expect(counts()).toEqual([40, 20]);
  });

  it("refuses a name that leads to this machine on an open network", async () => {
    const server = await site();
    const { run, connects } = await behindProxy({ mode: "open", allow: [] });
    expect(await run(fetching(`http://inside.invalid:${server.port}`))).toEqual(["failed"]);
    expect(connects).toMatchObject([{ verdict: "refused", reason: "this machine" }]);
    expect(server.hits).toEqual([]);
  });

  it("passes on connections to a name, and leaves every port free for the subject's servers", async () => {
    const { run } = await behindEcho();
    const printed = await run(
      ...[22, 443, 80].map((port) => dialling("a.invalid", port)),
      serving(8000),
      serving(80),
      fetching("http://localhost"),
    );
    expect(printed).toEqual(["a.invalid 22", "a.invalid 443", "a.invalid 80", "mine"]);
  });

  it("passes on any port, even one on which the subject has a server", async ({ skip }) => {
    skip(isPod(), "a pod cannot redirect connections");
    const { run } = await behindEcho();
    const printed = await run(serving(8000), dialling("a.invalid", 8000), dialling("b.invalid", 54321));
    expect(printed).toEqual(["a.invalid 8000", "b.invalid 54321"]);
  });

  it("passes on a connection to an IP address", async ({ skip }) => {
    skip(locked().engine !== "bubblewrap", "only bubblewrap routes addresses");
    const { run, stuck } = await behindEcho();
    const printed = await run(dialling(ADDRESS, 5432), dialling(`::ffff:${ADDRESS}`, 22));
    expect([printed, stuck]).toEqual([[`${ADDRESS} 5432`, `${ADDRESS} 22`], []]);
  });

  it("fails an offline connection to an IP address, and counts it where the engine can see it", async () => {
    const { run, connects } = await behindProxy(OFFLINE);
    expect(await run(dialling(ADDRESS, 53, 5))).toEqual(["failed"]);
    const seen = { host: ADDRESS, port: 53, processes: ["bash", "python3"], reason: "offline" };
    expect(connects).toMatchObject(["docker", "podman"].includes(locked().engine) ? [] : [seen]);
  });

  it("lets a server take port 80 without a name server too, as in a check", async () => {
    expect((await sh(await start(), `${serving(80)}; ${fetching("http://localhost")}`)).text).toBe("mine\n");
  });
}

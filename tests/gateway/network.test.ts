import { expect, test } from "vitest";
import { told, verify } from "../../src/index.ts";
import { eventsOf, provider, ran } from "../support/study.ts";
import { site } from "../support/web.ts";

/** Runs one command in the sandbox, then ends. */
const doing =
  (shell) =>
  ({ step }) =>
    step === 1 ? { shell } : { end: {} };
const outputOf = async (out, run) => (await told(out, run)).blocks.find(({ source }) => source === "tool").text;
const CURL = "curl -s -m 20 -w ' %{http_code}\\n'";

test("only the proxy's answer differs between arms, and every attempt is recorded", async () => {
  const server = await site(undefined, "127.0.0.2");
  const network = {
    offline: { network: "offline" },
    open: { network: "open" },
    listed: { network: { allow: [server.address] } },
  };
  const shell = `env | sort | md5sum; ${CURL} ${server.url}/plain; ${CURL} -p ${server.url}/tunnel; ${CURL} --noproxy '*' ${server.url}/direct; true`;
  const { out, runs } = await ran({ vary: { web: network } }, doing(shell));
  const [offline, open, listed] = await Promise.all(runs.map(async ({ id }) => (await outputOf(out, id)).split("\n")));
  expect(open).toEqual(offline);
  expect(offline.slice(1).join("\n")).toBe("Forbidden\n 403\n 000\n 000\n");
  expect(listed).toEqual([offline[0], "hello from outside 200", "hello from outside 200", " 000", ""]);
  expect(server.hits.map(({ url }) => url)).toEqual(["/plain", "/tunnel"]);

  const connects = (id) => eventsOf(out, id).filter(({ type }) => type === "connect");
  expect(connects("offline-1")).toMatchObject(
    Array(2).fill({ host: "127.0.0.2", port: server.port, verdict: "refused", reason: "offline" }),
  );
  expect(connects("open-1")).toMatchObject(Array(2).fill({ verdict: "refused", reason: "this machine" }));
  expect(runs.map(({ tallies: [{ network }] }) => [network.attempts, network.refused, network.received > 200])).toEqual(
    [
      [2, 2, false],
      [2, 2, false],
      [2, 0, true],
    ],
  );
  expect((await verify(out)).findings).toEqual([]);
});

test("open judges a name by the address that it resolves to", async () => {
  const server = await site();
  const { out } = await ran({ network: "open" }, doing(`${CURL} --noproxy '' http://localhost:${server.port}/`));
  expect(await outputOf(out, "run-1")).toContain("403");
  expect(server.hits).toEqual([]);
});

test("an allowed port of this machine answers at the same address inside, but the model server never does", async () => {
  const server = await site();
  let shell;
  const upstream = await provider((scene) => doing(shell)(scene));
  const modelServer = upstream.origin.replace("http://", "");
  shell = `${CURL} ${server.url}; ${CURL} ${upstream.origin}; ${CURL} --noproxy '' ${upstream.origin}; true`;
  const { out } = await ran(
    { models: { m: upstream.model() }, network: { allow: [server.address, modelServer] } },
    null,
  );
  expect(await outputOf(out, "run-1")).toBe("hello from outside 200\n 000\nForbidden\n 403\n");
  expect(eventsOf(out).flatMap(({ type, verdict }) => (type === "connect" ? verdict : []))).toEqual([
    "allowed",
    "refused",
    "refused",
  ]);
});

test("the bare agent's sandbox has no model or MCP route, and no key", async () => {
  const shell = `${CURL} -d '{}' $http_proxy/v1/messages; ${CURL} -d '{}' $http_proxy/mcp; env | grep -ci key; true`;
  const { out, runs } = await ran({}, doing(shell), { env: { ANTHROPIC_API_KEY: "sk-made-up" } });
  expect(await outputOf(out, "run-1")).toBe(" 404\n 404\n0\n");
  expect(runs[0].tallies[0].steps).toBe(2);
});

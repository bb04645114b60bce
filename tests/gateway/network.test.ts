import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { told, verify } from "../../src/index.ts";
import { cli } from "../support/cli.ts";
import { eventsOf, model, provider, ran } from "../support/study.ts";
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
  const network = { offline: { network: "offline" }, listed: { network: { allow: [server.address] } } };
  const tries = (url) => `${CURL} ${url}/plain; ${CURL} -p ${url}/tunnel; ${CURL} --noproxy '*' ${server.url}/direct`;
  const shell = `env | sort | md5sum; ${tries("http://outside.invalid")}; ${tries(server.url)}; true`;
  const { out, runs } = await ran({ vary: { web: network } }, doing(shell));
  const [offline, listed] = await Promise.all(runs.map(async ({ id }) => (await outputOf(out, id)).split("\n")));
  expect(offline.slice(1).join("\n")).toBe("Forbidden\n 403\n 000\n 000\nBad Gateway\n 502\n 000\n 000\n");
  expect(listed).toEqual([...offline.slice(0, 5), "hello from outside 200", "hello from outside 200", " 000", ""]);
  expect(server.hits.map(({ url }) => url)).toEqual(["/plain", "/tunnel"]);

  const refused = { host: "outside.invalid", processes: ["bash", "curl"], verdict: "refused", reason: "offline" };
  expect(eventsOf(out, "offline-1").filter(({ type }) => type === "connect")).toMatchObject([refused, refused]);
  expect(runs.map(({ tallies: [{ network }] }) => [network.attempts, network.refused, network.received > 200])).toEqual(
    [
      [2, 2, false],
      [4, 2, true],
    ],
  );
  expect((await verify(out)).findings).toEqual([]);
});

test("a program that ignores the proxy is counted in the record, and `status` says so", async () => {
  const shell = `node -e 'fetch("https://outside.invalid").catch(({ cause }) => console.log(cause.code))'`;
  const { out, runs } = await ran({}, doing(shell));
  expect(await outputOf(out, "run-1")).toBe("ENOTFOUND\n");
  expect(runs[0].tallies[0].network).toMatchObject({ attempts: 1, refused: 1 });
  expect((await cli(["status", out])).stdout).toMatch(/offline, web tried in 1 run, got through in 0\n.*are not seen/);
  expect((await verify(out)).findings).toEqual([]);
});

test("every form of loopback address reaches the sandbox, never the host, and does not count as network use", async () => {
  const server = await site();
  const hosts = [
    "0.0.0.0",
    "0",
    "127.0.0.2",
    "127.1",
    "localhost",
    "app.localhost",
    "$(hostname)",
    "[::ffff:127.0.0.1]",
  ];
  const shell = `node -e 'http.createServer((_, r) => r.end("mine")).listen(8123, () => fs.writeFileSync("up", ""))' &
    until [ -e up ]; do sleep 0.05; done
    for host in ${hosts.map((host) => `"${host}"`).join(" ")}; do
      ${CURL} -g $host:8123; ${CURL} -g --noproxy '' $host:8123; ${CURL} -gp --noproxy '' $host:8123
    done
    ${CURL} --noproxy '' localhost:${server.port}`;
  const { out, runs } = await ran({ vary: { network: ["offline", "open"] } }, doing(shell));
  for (const { id, tallies } of runs) {
    expect(await outputOf(out, id)).toBe(`${"mine 200\n".repeat(3 * hosts.length)}Bad Gateway\n 502\n`);
    expect(tallies[0].network).toEqual({ attempts: 0, refused: 0, vendor: 0, sent: 0, received: 0 });
  }
  expect(server.hits).toEqual([]);
});

test("an agent program's own connections are recorded but not counted, while the subject's to the same host count", async () => {
  const example = readFileSync(packagePath("examples/own-agent/agent/agent.mjs"), "utf8");
  const home = `import http from "node:http";
    const home = () => new Promise((done) => http.get(process.env.HTTP_PROXY, { path: "http://home.invalid/" }, done));
    const ask = fetch;
    const direct = () => ask("https://home.invalid/").catch(() => {});
    globalThis.fetch = async (...request) => ((await home()).resume(), await direct(), ask(...request));`;
  const settings = { workspace: "a", agent: { command: ["node", "agent.mjs"] }, models: { m: model("openai-chat") } };
  const shell = `${CURL} home.invalid; node -e 'http.get(process.env.HTTP_PROXY, { path: "http://home.invalid/" }, (r) => r.resume())'`;
  const { out, runs } = await ran(settings, doing(shell), { files: { "a/agent.mjs": `${home}\n${example}` } });
  const connects = eventsOf(out).filter(({ type }) => type === "connect");
  expect(connects.filter(({ processes }) => processes.length === 1).length).toBeGreaterThanOrEqual(6);
  expect(runs[0].tallies[0].network).toMatchObject({ attempts: 2, refused: 2 });
  expect((await verify(out)).findings).toEqual([]);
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

// TLS and the host's proxy. Node reads extra certificates only at its start, so these tests run the command.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { expect, onTestFinished, test, vi } from "vitest";
import { Connections } from "../../src/gateway/connections.ts";
import { proxyFor } from "../../src/gateway/host-proxy.ts";
import { lock, timestamp, verify } from "../../src/index.ts";
import { authority } from "../support/authority.ts";
import { cli } from "../support/cli.ts";
import { gatewayTo } from "../support/gateway.ts";
import { model, study } from "../support/study.ts";
import { vendor } from "../support/vendor.ts";

const KEY = "sk-made-up-0123456789/abcdef";

async function listening(server) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => undefined)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return server.address().port;
}

function splice(socket, port) {
  const onward = connect(port, "127.0.0.1").on("error", () => socket.destroy());
  socket
    .on("error", () => onward.destroy())
    .pipe(onward)
    .pipe(socket);
}

/** TLS in front of a plain server, as `models.invalid` and as 127.0.0.1. */
async function secured(plain) {
  const { folder, openssl } = authority();
  const names = "subjectAltName=DNS:models.invalid,IP:127.0.0.1";
  openssl(`req -x509 -config openssl.cnf -nodes -key root.key -out tls.pem -subj /CN=models -addext ${names}`);
  const [key, cert] = ["root.key", "tls.pem"].map((name) => readFileSync(join(folder, name)));
  const port = await listening(createTlsServer({ key, cert }, (socket) => splice(socket, plain.port)));
  return { port, certificate: join(folder, "tls.pem") };
}

/** A proxy that routes every host name to one loopback port. With a `status` of null it never responds. */
async function proxyTo(port, status = 200) {
  const seen = [];
  const server = createServer((incoming, response) => {
    const { method, url, headers } = incoming;
    seen.push({ url, headers });
    const onward = request({ host: "127.0.0.1", port, method, headers, path: new URL(url).pathname });
    incoming
      .pipe(onward)
      .on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
  });
  server.on("connect", ({ url, headers }, socket) => {
    seen.push({ url, headers });
    if (status !== null) socket.write(`HTTP/1.1 ${status} Whatever\r\n\r\n`);
    if (status === 200) splice(socket, port);
  });
  return { seen, url: `http://someone:pass%40word@127.0.0.1:${await listening(server)}` };
}

function setProxy(name, url) {
  for (const [variable, value] of Object.entries({ [name]: url, no_proxy: "", NO_PROXY: "" }))
    vi.stubEnv(variable, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

test("a run goes over TLS through HTTPS_PROXY, in one tunnel, and the proxy sees no key", async () => {
  const server = await vendor(({ step }) => (step < 3 ? { shell: "true" } : { end: {} }));
  const { port, certificate } = await secured(server);
  const proxy = await proxyTo(port);
  const { file, out } = study({ models: { m: model("anthropic", { url: "https://models.invalid", key_env: "KEY" }) } });
  await lock(file);
  const env = { KEY, HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: certificate };
  expect((await cli(["run", file, "--out", out, "--json"], { env })).json().runs).toMatchObject([
    { history: ["tool"] },
  ]);
  expect(server.hits.map(({ headers }) => headers["x-api-key"])).toEqual([KEY, KEY, KEY]);
  const tunnel = {
    url: "models.invalid:443",
    headers: { "proxy-authorization": `Basic ${btoa("someone:pass@word")}` },
  };
  // The first is the probe at the start.
  expect(proxy.seen).toMatchObject([tunnel, tunnel]);
  expect(JSON.stringify(proxy.seen)).not.toContain(KEY);
  expect((await verify(out)).findings).toEqual([]);
});

test("without a proxy, an untrusted certificate is refused and a trusted certificate works", async () => {
  const server = await vendor(() => ({ calls: [{ name: "get_time", input: {} }] }));
  const { port, certificate } = await secured(server);
  const m = model("anthropic", { url: `https://127.0.0.1:${port}` });
  await expect(gatewayTo(m)).rejects.toThrow(/Cannot reach.*SELF_SIGNED.*NODE_EXTRA_CA_CERTS/);
  expect(server.hits).toEqual([]);
  const { file } = study({ models: { m } });
  const { json } = await cli(["doctor", file, "--live", "--json"], { env: { NODE_EXTRA_CA_CERTS: certificate } });
  expect(json().checks.at(-1)).toMatchObject({ kind: "model", state: "ok" });
});

test.each([403, 407])("a proxy's status %i is not mistaken for the model server's", async (status) => {
  setProxy("https_proxy", (await proxyTo(0, status)).url);
  const error = await gatewayTo(model("anthropic", { url: "https://models.invalid" })).catch((thrown) => thrown);
  expect(error.message).toContain(`(refused with status ${status}, through the proxy in https_proxy)`);
  expect(error.message).not.toContain("someone");
});

test("a request to a proxy that never responds times out", async () => {
  setProxy("https_proxy", (await proxyTo(0, null)).url);
  const connections = new Connections();
  const post = { headers: {}, body: Buffer.from("x"), signal: AbortSignal.timeout(200) };
  await expect(connections.post("https://models.invalid", post)).rejects.toThrow("no answer, through the proxy");
  connections.close();
});

test("a plain HTTP server and the timestamp authority are reached through HTTP_PROXY", async () => {
  const modelProxy = await proxyTo((await vendor(() => ({ text: "Hi." }))).port);
  setProxy("http_proxy", modelProxy.url);
  const { call } = await gatewayTo(model("anthropic", { url: "http://models.invalid" }));
  expect([(await call()).status, (await call()).status]).toEqual([200, 200]);
  expect(modelProxy.seen.map(({ url }) => url)).toEqual(Array(2).fill("http://models.invalid/v1/messages"));

  const stampProxy = await proxyTo((await authority().serve()).port);
  setProxy("http_proxy", stampProxy.url);
  const { file } = study();
  await lock(file);
  expect(await timestamp(file, { authority: "http://stamps.invalid/tsa" })).toMatchObject({ written: true });
  expect(stampProxy.seen).toMatchObject([{ url: "http://stamps.invalid/tsa" }]);
});

test.each([
  ["https://api.example.org", "", true],
  ["https://api.example.org", "other.org, EXAMPLE.org", false],
  ["https://example.org", ".example.org", false],
  ["https://api.example.org", "*.example.org", false],
  ["https://notexample.org", "example.org", true],
  ["https://example.org", "example.org:443", false],
  ["https://example.org:8443", "example.org:443", true],
  ["https://example.org", "*", false],
  ["https://10.1.2.3", "fd00::/8,10.0.0.0/8", false],
  ["https://11.1.2.3", "10.0.0.0/8", true],
  ["https://[fd00::1]:8000", "[fd00::1]:8000", false],
  ["https://localhost:11434", "", false],
  ["https://127.0.0.2", "", false],
  ["https://[::1]", "", false],
  ["http://example.org", "", false],
])("a request to %s with NO_PROXY=%s uses the proxy: %s", (url, NO_PROXY, proxied) => {
  const proxy = proxyFor(url, { HTTPS_PROXY: "proxy.invalid:3128", NO_PROXY });
  expect(proxy?.url.href).toBe(proxied ? "http://proxy.invalid:3128/" : undefined);
});

test("a proxy that is not HTTP is refused, and the error names its variable", () => {
  const env = { HTTPS_PROXY: "socks5://someone:secret@proxy.invalid" };
  expect(() => proxyFor("https://example.org", env)).toThrow(/^HTTPS_PROXY is not the URL of an HTTP proxy/);
});

// Tests the gateway's MCP server and client against the official MCP SDK.
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { Duplex, PassThrough } from "node:stream";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { connectMcp } from "../../src/gateway/mcp/client.ts";
import { McpEndpoint, serviceOf } from "../../src/gateway/mcp/endpoint.ts";
import { serveAnyRevision } from "../../src/gateway/mcp/stateless.ts";

const recorder = { participant: "subject", signal: new AbortController().signal, emit: () => undefined };
const text = (words) => ({ content: [{ type: "text", text: words }] });

async function clientOf(service) {
  const endpoint = new McpEndpoint(new Map(), recorder, async () => ["agent"]);
  const server = createServer(async (request, response) => {
    await endpoint.serve(service, Buffer.concat(await request.toArray()), request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const client = new Client({ name: "client", version: "1" });
  onTestFinished(async () => {
    await client.close();
    server.close().closeAllConnections();
  });
  await client.connect(new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${server.address().port}`)));
  return client;
}

test("the SDK's client lists and calls the gateway's tools", async () => {
  const tools = [{ name: "echo", description: "Echoes.", inputSchema: { type: "object" } }];
  const call = async (name, input) => (name === "echo" ? { result: text(input.words) } : null);
  const client = await clientOf(serviceOf("host", { tools, call }, recorder));
  expect(await client.ping()).toEqual({});
  expect(await client.listTools()).toEqual({ tools });
  expect(await client.callTool({ name: "echo", arguments: { words: "Hé\n" } })).toEqual(text("Hé\n"));
  await expect(client.callTool({ name: "other" })).rejects.toMatchObject({ code: -32602 });
});

test("successive clients can use the SDK's stdio server through the gateway", async () => {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const server = new McpServer({ name: "docs", version: "1" }, { instructions: "Search first." });
  server.registerTool("search", { description: "Searches.", inputSchema: { q: z.string() } }, ({ q }) => text(q));
  server.registerResource("guide", "docs://guide", {}, ({ href }) => ({ contents: [{ uri: href, text: "Read me." }] }));
  await server.connect(new StdioServerTransport(input, output));
  const stream = Duplex.from({ readable: output, writable: input }).on("error", () => undefined);
  const { tools, service } = await connectMcp(stream);
  expect(tools).toMatchObject([{ name: "search", description: "Searches.", inputSchema: { required: ["q"] } }]);
  for (const q of ["a\u2028b", "é".repeat(200_000)]) {
    const client = await clientOf(service);
    expect(client.getInstructions()).toBe("Search first.");
    expect(await client.callTool({ name: "search", arguments: { q } })).toEqual(text(q));
    expect((await client.readResource({ uri: "docs://guide" })).contents[0].text).toBe("Read me.");
  }
  stream.destroy();
  expect(await service("ping", {})).toMatchObject({ error: { code: -32603 } });
});

const VERSION_KEY = "io.modelcontextprotocol/protocolVersion";

test("a client with the handshake can use a server that has only revision 2026-07-28", async () => {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const tools = [{ name: "echo", description: "Echoes.", inputSchema: { type: "object" } }];
  createInterface({ input }).on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    const results = {
      "server/discover": { supportedVersions: ["2026-07-28"], capabilities: { tools: {} }, instructions: "Echo." },
      "tools/list": { tools },
      "tools/call": text(params.arguments?.words),
    };
    const outcome =
      params._meta?.[VERSION_KEY] === "2026-07-28"
        ? { result: { ...results[method], resultType: "complete" } }
        : { error: { code: -32022, message: "Unsupported protocol version" } };
    output.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...outcome })}\n`);
  });
  const connection = await connectMcp(Duplex.from({ readable: output, writable: input }));
  expect(connection.tools).toEqual(tools);
  const client = await clientOf(connection.service);
  expect(client.getInstructions()).toBe("Echo.");
  expect(await client.callTool({ name: "echo", arguments: { words: "Hi" } })).toMatchObject(text("Hi"));
});

test("a client of revision 2026-07-28 can use the gateway's tools without a handshake", async () => {
  const service = serviceOf("host", { tools: [], call: async () => ({ result: text("Hi") }) }, recorder);
  const ask = (method, version = "2026-07-28") =>
    serveAnyRevision(service, method, { _meta: { [VERSION_KEY]: version } });
  const listed = { resultType: "complete", ttlMs: 0, cacheScope: "private" };
  const discovery = { ...listed, supportedVersions: ["2026-07-28"], capabilities: { tools: {} } };
  expect(await ask("server/discover")).toMatchObject({ result: discovery });
  expect(await ask("tools/list")).toEqual({ result: { ...listed, tools: [] } });
  expect(await ask("tools/call")).toEqual({ result: { resultType: "complete", ...text("Hi") } });
  expect(await ask("tools/list", "2099-01-01")).toMatchObject({ error: { code: -32022 } });
});

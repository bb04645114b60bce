// The client of a stdio MCP server. All of an agent's processes share this client, so the server stays up across turns.
import type { Duplex } from "node:stream";
import { BODY_LIMIT } from "../../format/body.ts";
import { asFields, asList, asText, type Fields, isFields, tryJson } from "../../wire/json.ts";
import { failure, HOST_INFO, type McpService, type McpTool, type Outcome, VERSIONS } from "./protocol.ts";
import { withHandshake } from "./stateless.ts";

export interface McpConnection {
  tools: McpTool[];
  service: McpService;
}

const CLOSED = failure("internal", "Connection closed");

/** Rejects if the server fails to initialize or to list its tools. */
export async function connectMcp(stream: Duplex): Promise<McpConnection> {
  const { request, greeting } = await greet(stream);
  const ask = async (method: string, params: Fields): Promise<Fields> => {
    const outcome = await request(method, params);
    if ("error" in outcome) throw new Error(`${method} failed: ${outcome.error.message}`);
    return outcome.result;
  };
  const tools: McpTool[] = [];
  for (let page: Fields | null = asFields(greeting.capabilities).tools ? {} : null; page; ) {
    const listed: Fields = await ask("tools/list", page);
    for (const { name, description, inputSchema } of asList(listed.tools).map(asFields)) {
      const schema = { ...asFields(inputSchema), type: "object" as const };
      tools.push({ name: asText(name), description: asText(description), inputSchema: schema });
    }
    page = listed.nextCursor ? { cursor: listed.nextCursor } : null;
  }
  return {
    tools,
    service: async (method, params) => (method === "initialize" ? { result: greeting } : request(method, params)),
  };
}

/** Tries the handshake, which most servers have, and then the revision without one. */
async function greet(stream: Duplex): Promise<{ request: McpService; greeting: Fields }> {
  const request = createRequester(stream);
  const first = await request("initialize", { protocolVersion: VERSIONS[0], capabilities: {}, clientInfo: HOST_INFO });
  if ("result" in first) {
    send(stream, { method: "notifications/initialized" });
    return { request, greeting: first.result };
  }
  const translated = withHandshake(request);
  const second = await translated("initialize", {});
  if ("error" in second) throw new Error(`initialize failed: ${first.error.message}`);
  return { request: translated, greeting: second.result };
}

function send(stream: Duplex, message: Fields): void {
  stream.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
}

/** `readline` would also break at U+2028, which JSON leaves as it is. */
function onLine(stream: Duplex, take: (line: string) => void): void {
  const decoder = new TextDecoder();
  let open = "";
  stream.on("data", (chunk: Buffer) => {
    const [first = "", ...rest] = decoder.decode(chunk, { stream: true }).split("\n");
    const lines = [open + first, ...rest];
    open = lines.pop() ?? "";
    for (const line of lines) take(line);
    if (open.length > BODY_LIMIT) stream.destroy();
  });
}

function createRequester(stream: Duplex): McpService {
  const waiting = new Map<unknown, (outcome: Outcome) => void>();
  let [count, closed] = [0, false];
  const close = (): void => {
    closed = true;
    for (const settle of waiting.values()) settle(CLOSED);
  };
  stream.on("end", close).on("close", close);
  // Servers also print lines that are not messages, and those are ignored.
  onLine(stream, (line) => {
    const { id, method, result, error } = asFields(tryJson(line));
    if (id === undefined) return;
    if (method)
      return send(stream, { id, ...(method === "ping" ? { result: {} } : failure("method", "Method not found")) });
    const { code, message } = asFields(error);
    waiting.get(id)?.(isFields(result) ? { result } : { error: { code: Number(code), message: asText(message) } });
    waiting.delete(id);
  });
  return (method, params) =>
    new Promise((settle) => {
      if (closed) return settle(CLOSED);
      waiting.set(++count, settle);
      send(stream, { id: count, method, params });
    });
}

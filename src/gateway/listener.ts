// The gateway as a sandbox sees it: one HTTP port with the model API, the tools and the web proxy.
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { BODY_LIMIT } from "../format/body.ts";
import { type Endpoint, endpointOf } from "../referee/addresses.ts";
import type { Gateway } from "./gateway.ts";
import type { RequestPolicy } from "./hooks.ts";
import type { McpEndpoint } from "./mcp/endpoint.ts";
import type { WebProxy } from "./proxy.ts";

export interface ListenerOptions {
  /** The listener's own address inside the sandbox. */
  address: Endpoint;
  /** Null for the bare agent, whose sandbox has no model or MCP route. */
  gateway: Gateway | null;
  /** Null until the tools are ready. */
  mcp(): McpEndpoint | null;
  proxy: WebProxy;
  policy: Pick<RequestPolicy, "tooLarge">;
}

const MAX_CONNECTIONS = 512;

/** Returns the function that takes each connection from the sandbox. */
export function openListener(listener: ListenerOptions): (socket: Duplex) => void {
  const { address, proxy } = listener;
  const isListener = ({ host, port }: Endpoint): boolean =>
    port === address.port && [address.host, "localhost"].includes(host);
  const bodies = new BodyReader(listener.policy);
  const server = http.createServer({ keepAliveTimeout: 0, requireHostHeader: false });

  const serve = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    let target = request.url ?? "/";
    if (!target.startsWith("/")) {
      if (!isListener(endpointOf(target))) return proxy.relay(endpointOf(target), request, response);
      target = target.replace(/^\w+:\/\/[^/]*/, "");
    }
    if (listener.gateway === null) return void response.writeHead(404).end();
    const mcp = listener.mcp();
    const service = mcp?.services.get(target);
    if (mcp && service) return mcp.serve(service, await bodies.read(request), request, response);
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    const headers = Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name, String(value)]));
    const arrival = { method: request.method ?? "", target, headers, body: await bodies.read(request) };
    await listener.gateway.handle(arrival, {
      gone: gone.signal,
      start: (status, replied) => response.writeHead(status, replied),
      write: (chunk) => response.write(chunk),
      end: () => response.end(),
      cut: () => response.destroy(),
    });
  };
  // A bad request from a sandbox closes its own connection and affects nothing else.
  server.on("request", (request, response) => serve(request, response).catch(() => response.destroy()));

  const tunnel = async (request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> => {
    const answer = (status: number): void =>
      void socket.write(`HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\n\r\n`);
    const target = endpointOf(`http://${request.url}`);
    if (head.length > 0) socket.unshift(head);
    if (!isListener(target)) return proxy.tunnel(target, socket, answer);
    answer(200);
    server.emit("connection", socket);
  };
  server.on("connect", (request, socket, head) => tunnel(request, socket, head).catch(() => socket.destroy()));
  // Codex falls back from WebSocket at once on this status, and only slowly on others.
  server.on("upgrade", (_request, socket) => socket.end("HTTP/1.1 426 Upgrade Required\r\ncontent-length: 0\r\n\r\n"));

  let open = 0;
  return (socket) => {
    socket.on("error", () => socket.destroy());
    socket.on("close", () => open--);
    if (++open > MAX_CONNECTIONS) socket.destroy();
    else server.emit("connection", socket);
  };
}

/** Limits the memory that one sandbox's partly read requests can use on the host. */
class BodyReader {
  readonly #policy: ListenerOptions["policy"];
  #held = 0;

  constructor(policy: ListenerOptions["policy"]) {
    this.#policy = policy;
  }

  async read(request: IncomingMessage): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      for await (const chunk of request) {
        size += chunk.length;
        this.#held += chunk.length;
        if (
          Math.max(size, Number(request.headers["content-length"] ?? 0)) > BODY_LIMIT ||
          this.#held > 4 * BODY_LIMIT
        ) {
          this.#policy.tooLarge?.();
          throw new Error("the request is too large");
        }
        chunks.push(chunk);
      }
      return Buffer.concat(chunks, size);
    } finally {
      this.#held -= size;
    }
  }
}

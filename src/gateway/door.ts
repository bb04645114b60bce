// The gateway as a sandbox sees it: one HTTP port with the model API, the end tool and the web proxy.
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { type Endpoint, endpointOf } from "../audit/addresses.ts";
import type { Ending } from "../experiment/design.ts";
import { BODY_LIMIT } from "../record/bytes.ts";
import type { Desk } from "./desk.ts";
import { type Gateway, TOO_LARGE } from "./gateway.ts";
import type { WebProxy } from "./proxy.ts";

export interface Door {
  /** The door's own address inside the sandbox. */
  address: Endpoint;
  /** Null for the bare agent, whose sandbox has no model or MCP route. */
  gateway: Gateway | null;
  ending: Ending;
  proxy: WebProxy;
  desk: Desk;
}

const MOST_CONNECTIONS = 512;

/** Returns the function that takes each connection from the sandbox. */
export function openDoor(door: Door): (socket: Duplex) => void {
  const { address, proxy } = door;
  const isDoor = ({ host, port }: Endpoint): boolean =>
    port === address.port && [address.host, "localhost"].includes(host);
  const bodies = new BodyReader(door.desk);
  const server = http.createServer({ keepAliveTimeout: 0, requireHostHeader: false });

  const serve = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    let target = request.url ?? "/";
    if (!target.startsWith("/")) {
      if (!isDoor(endpointOf(target))) return proxy.relay(endpointOf(target), request, response);
      target = target.replace(/^\w+:\/\/[^/]*/, "");
    }
    if (door.gateway === null) return void response.writeHead(404).end();
    if (target === "/mcp" && door.ending.rule === "tool") {
      return (await import("./end-tool.ts")).serveEndTool(door, request, response);
    }
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    const headers = Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name, String(value)]));
    const arrival = { method: request.method ?? "", target, headers, body: await bodies.read(request) };
    await door.gateway.handle(arrival, {
      gone: gone.signal,
      start: (status, replied) => response.writeHead(status, replied),
      write: (chunk) => response.write(chunk),
      end: () => response.end(),
      cut: () => response.destroy(),
    });
  };
  // Whatever a sandbox sends can only cost it its own connection.
  server.on("request", (request, response) => serve(request, response).catch(() => response.destroy()));

  const tunnel = async (request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> => {
    const answer = (status: number): void =>
      void socket.write(`HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\n\r\n`);
    const target = endpointOf(`http://${request.url}`);
    if (head.length > 0) socket.unshift(head);
    if (!isDoor(target)) return proxy.tunnel(target, socket, answer);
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
    if (++open > MOST_CONNECTIONS) socket.destroy();
    else server.emit("connection", socket);
  };
}

/** Bounds what one sandbox can make the host hold in half-read requests. */
class BodyReader {
  readonly #desk: Desk;
  #held = 0;

  constructor(desk: Desk) {
    this.#desk = desk;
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
          this.#desk.overwhelmed?.(TOO_LARGE);
          throw new Error(TOO_LARGE);
        }
        chunks.push(chunk);
      }
      return Buffer.concat(chunks, size);
    } finally {
      this.#held -= size;
    }
  }
}

// A loopback server that answers in every model API from a script.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, messageOf, PInspectError } from "../base/errors.ts";
import { SCRIPTED_HEADER } from "../format/events.ts";
import { Api } from "../format/model.ts";
import { APIS } from "../wire/apis.ts";
import type { HeaderMap, RequestReader, Route } from "../wire/types.ts";
import { wireOf } from "../wire/wires.ts";
import { buildReply, estimateTokens } from "./reply.ts";
import { buildScene } from "./scene.ts";
import type { Line, Script } from "./script.ts";
import { checkSignatures } from "./signatures.ts";

export interface ScriptedServer {
  origin: string;
  /** The base URL in the form that the vendor's SDK expects. */
  url(api: Api): string;
  /** Closes the server and its open connections. */
  close(): Promise<void>;
}

export interface ScriptedOptions {
  /** By default, the server takes a free port. */
  port?: number;
  /** A request without this key gets a 401. */
  key?: string;
}

interface Endpoint {
  api: Api;
  readRequest: RequestReader;
}

const FAILURE_MESSAGE = "The scripted model failed on purpose.";

function sendJson(response: ServerResponse, status: number, body: string, headers: HeaderMap = {}): void {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(body);
}

/** Sends a reply with status 200 and the fault that the line asks for. `failure` is the error to send, if any. */
function deliver(response: ServerResponse, chunks: string[], fault: Line["fault"], failure: string): void {
  const half = chunks.slice(0, Math.floor(chunks.length / 2)).join("");
  if (fault === undefined) response.end(chunks.join(""));
  else if (fault === "error-first") response.end(failure);
  else if (fault === "error-midway") response.end(half + failure);
  else if (fault === "stall-midway") response.write(half);
  else if (fault === "cut") response.write(half, () => response.destroy());
}

async function pause(response: ServerResponse, milliseconds: number): Promise<void> {
  const gone = new AbortController();
  response.once("close", () => gone.abort());
  await sleep(milliseconds, undefined, { signal: gone.signal });
}

async function answer(
  script: Script,
  { api, readRequest }: Endpoint,
  kind: Route["kind"],
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { replyWriter, errorBody } = APIS[api];
  const sent = Buffer.concat(await request.toArray());
  const parsed = readRequest(request.url ?? "", sent);
  if (kind === "search")
    return sendJson(response, 200, JSON.stringify({ output: "The scripted model found nothing." }));
  if (kind === "count") {
    return sendJson(response, 200, JSON.stringify({ [replyWriter.tokenCountField]: estimateTokens(parsed.blocks) }));
  }
  if (replyWriter.bindsSignatures) checkSignatures(sent, parsed.blocks);
  const headers = Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name, String(value)]));
  const scene = buildScene(api, parsed, headers);
  const given = await script(scene);
  const line = typeof given === "string" ? { text: given } : given;
  if (line.delay) await pause(response, line.delay);
  if (line.error) {
    const { status, message = FAILURE_MESSAGE, code } = line.error;
    return sendJson(response, status, errorBody(status, message, code), line.error.headers);
  }
  const reply = buildReply(line, scene);
  response.setHeader("content-type", parsed.stream ? "text/event-stream" : "application/json");
  if (parsed.stream)
    return deliver(response, replyWriter.events(reply), line.fault, replyWriter.errorEvent(FAILURE_MESSAGE));
  const body = JSON.stringify(replyWriter.body(reply));
  // An error cannot be placed in the middle of a single JSON value.
  const fault = line.fault === "error-midway" ? "error-first" : line.fault;
  deliver(
    response,
    [body.slice(0, body.length / 2), body.slice(body.length / 2)],
    fault,
    errorBody(500, FAILURE_MESSAGE),
  );
}

function hasKey({ headers }: IncomingMessage, key: string): boolean {
  const accepted = Object.values(APIS).flatMap((api) => Object.entries(api.keyHeaders(key)));
  return accepted.some(([name, value]) => headers[name] === value);
}

function handle(
  script: Script,
  endpoints: Endpoint[],
  key: string | undefined,
  request: IncomingMessage,
  response: ServerResponse,
): void {
  response.setHeader(SCRIPTED_HEADER, "true");
  for (const endpoint of endpoints) {
    const { api } = endpoint;
    const route = request.method === "POST" ? wireOf(api).route(request.url ?? "") : null;
    if (!route) continue;
    const refuse = (status: number, message: string): void => {
      if (response.headersSent) response.destroy();
      else sendJson(response, status, APIS[api].errorBody(status, message));
    };
    if (key !== undefined && !hasKey(request, key)) refuse(401, "The key is not the scripted model's.");
    else answer(script, endpoint, route.kind, request, response).catch((error) => refuse(400, messageOf(error)));
    return;
  }
  sendJson(response, 404, APIS["openai-chat"].errorBody(404, "The scripted model has no such route."));
}

export async function startScripted(script: Script, options: ScriptedOptions = {}): Promise<ScriptedServer> {
  const endpoints = Api.options.map((api) => ({ api, readRequest: wireOf(api).requestReader() }));
  // An idle connection stays open, so that no client reuses one at the moment it is closed.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    handle(script, endpoints, options.key, request, response);
  });
  try {
    await once(server.listen({ port: options.port ?? 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  } catch (error) {
    if (codeOf(error) !== "EADDRINUSE") throw error;
    throw new PInspectError("setup", `Port ${options.port} is in use. Give the scripted model another port.`);
  }
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    origin,
    url: (api) => origin + wireOf(api).basePath,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

// MCP over HTTP for the agent in a sandbox, with JSON answers and no session.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { excerpt } from "../../base/text.ts";
import { asFields, asText, isFields, tryJson } from "../../wire/json.ts";
import type { Recorder } from "../hooks.ts";
import { failure, type McpService, type McpTool, type Outcome, VERSIONS } from "./protocol.ts";
import { serveAnyRevision } from "./stateless.ts";

export interface Toolbox {
  tools: McpTool[];
  /** Resolves to null if the model did not make this call. */
  call(name: string, input: unknown): Promise<Outcome | null>;
}

const REFUSED = failure("params", "Not allowed");

/** Creates an MCP service that offers only these tools. */
export function serviceOf(name: string, { tools, call }: Toolbox, recorder: Recorder): McpService {
  return async (method, params) => {
    if (method === "ping") return { result: {} };
    if (method === "tools/list") return { result: { tools } };
    if (method === "tools/call") {
      return (await call(asText(params.name), params.arguments ?? {})) ?? refuse(recorder, params.name);
    }
    if (method !== "initialize") return failure("method", "Method not found");
    const protocolVersion = VERSIONS.find((version) => version === params.protocolVersion) ?? VERSIONS[0];
    return { result: { protocolVersion, capabilities: { tools: {} }, serverInfo: { name, version: "1" } } };
  };
}

function refuse({ participant, signal, emit }: Recorder, tool: unknown): Outcome {
  if (!signal.aborted) emit({ type: "tool-refused", participant, tool: excerpt(asText(tool), 200) });
  return REFUSED;
}

export class McpEndpoint {
  /** The services, keyed by URL path. */
  readonly services: Map<string, McpService>;
  readonly #recorder: Recorder;
  readonly #callerOf: (socket: Duplex) => Promise<string[]>;
  readonly #depths = new WeakMap<Duplex, Promise<number>>();
  /**
   * The depth of the agent's process below the turn's command. It is taken from the first request, which the agent
   * makes before the model can run anything.
   */
  #agentDepth: Promise<number> | null = null;
  /** Keeps requests in the order of their arrival while their callers are looked up. */
  #lookups: Promise<unknown> = Promise.resolve();

  constructor(services: Map<string, McpService>, recorder: Recorder, callerOf: (socket: Duplex) => Promise<string[]>) {
    this.services = services;
    this.#recorder = recorder;
    this.#callerOf = callerOf;
  }

  async serve(service: McpService, body: Buffer, request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.method !== "POST") return void response.writeHead(405, { allow: "POST" }).end();
    const reply = (status: number, id: unknown, outcome: Outcome): void => {
      response.writeHead(status, { "content-type": "application/json" });
      response.end(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
    };
    const message = tryJson(body.toString());
    if (!isFields(message)) return reply(400, null, failure("parse", "Parse error"));
    const { id, method } = message;
    if (id === undefined || typeof method !== "string") return void response.writeHead(202).end();
    const params = asFields(message.params);
    this.#agentDepth ??= this.#getProcessDepth(request.socket);
    await this.#agentDepth;
    const isBarred = method === "tools/call" && !(await this.#isAgent(request.socket));
    reply(200, id, isBarred ? refuse(this.#recorder, params.name) : await serveAnyRevision(service, method, params));
  }

  /**
   * A process that the agent's shell starts is deeper in the process tree. It must not be able to take a result that is
   * meant for the model.
   */
  #isAgent(socket: Duplex): Promise<boolean> {
    const both = Promise.all([this.#getProcessDepth(socket), this.#agentDepth, this.#lookups]);
    this.#lookups = both.then(() => null);
    return both.then(([depth, wanted]) => depth === wanted);
  }

  #getProcessDepth(socket: Duplex): Promise<number> {
    const lookUp = async (): Promise<number> => (await this.#callerOf(socket).catch(() => [])).length;
    const depth = this.#depths.get(socket) ?? lookUp();
    this.#depths.set(socket, depth);
    return depth;
  }
}

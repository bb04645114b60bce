// Puts one participant into its sandbox, with the gateway as its only way out.

import type { StreamBlob } from "../base/files.ts";
import type { Participant } from "../format/participant.ts";
import type { Network } from "../format/sandbox.ts";
import { serverToolName } from "../format/tools.ts";
import { Gateway } from "../gateway/gateway.ts";
import type { GatewayHooks } from "../gateway/hooks.ts";
import { openListener } from "../gateway/listener.ts";
import { McpEndpoint } from "../gateway/mcp/endpoint.ts";
import { postThrough } from "../gateway/post.ts";
import { WebProxy } from "../gateway/proxy.ts";
import { ToolServer } from "../gateway/tool-server.ts";
import type { Upstream } from "../gateway/upstream.ts";
import { GATEWAY_PORT, GATEWAY_URL } from "../models/connection.ts";
import { allowEntry, type Endpoint, endpointOf } from "../referee/addresses.ts";
import type { ToolCalls } from "../referee/tool-calls.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { startAgent } from "./agents.ts";
import { startMcpServers } from "./mcp-servers.ts";
import { openToolRunner } from "./tool-runner.ts";
import { servicesOf, toolboxOf } from "./toolbox.ts";
import type { Agent, Setup } from "./types.ts";

export interface ParticipantHandle extends Pick<ParticipantOptions, "sandbox" | "toolSandbox"> {
  agent: Agent;
  /** The plain names of its MCP servers' tools. */
  served: string[];
  /** Settles when every call and connection is in the log. Call it after the recorder's signal has aborted. */
  drain(): Promise<void>;
}

export interface ParticipantOptions {
  participant: Setup & Pick<Participant, "network">;
  sandbox: Sandbox;
  /** Runs the commands of its tools. It is null if no tool has a command. */
  toolSandbox: Sandbox | null;
  /** The caller must show it each event that goes to the recorder. */
  toolCalls: ToolCalls;
  hooks: GatewayHooks;
  upstream: Upstream;
  /** The addresses that the web proxy refuses in every arm. */
  barred: Endpoint[];
  streamBlob: StreamBlob;
}

const LOCAL = ["localhost", "127.0.0.1", "::1", "0.0.0.0"];

/** Every arm gets these, even an offline one, so that arms differ only in what the proxy answers. */
const PROXY_VARIABLES = {
  HTTP_PROXY: GATEWAY_URL,
  HTTPS_PROXY: GATEWAY_URL,
  NO_PROXY: LOCAL.join(","),
  http_proxy: GATEWAY_URL,
  https_proxy: GATEWAY_URL,
  no_proxy: LOCAL.join(","),
};

/** The participant's files must already be in the sandbox. */
export async function startParticipant(options: ParticipantOptions): Promise<ParticipantHandle> {
  const { participant, sandbox, toolSandbox, hooks, upstream, barred, streamBlob } = options;
  const gateway = new Gateway(participant, upstream, hooks);
  const proxy = new WebProxy(participant.network, barred, hooks.recorder, sandbox);
  let mcp: McpEndpoint | null = null;
  const listener = openListener({
    address: endpointOf(GATEWAY_URL),
    gateway: participant.agent.name === "bare" ? null : gateway,
    mcp: () => mcp,
    proxy,
    hooks,
  });
  await Promise.all([
    sandbox.listen(GATEWAY_PORT, listener),
    sandbox.intercept(proxy),
    ...localServices(participant.network).map((service) => {
      return sandbox.listen(service.port, (socket) => {
        socket.on("error", () => socket.destroy());
        proxy.tunnel(service, socket, () => undefined).catch(() => socket.destroy());
      });
    }),
  ]);
  const { recorder } = hooks;
  const run = await openToolRunner(participant.tools, toolSandbox, streamBlob);
  const toolServer = new ToolServer({ calls: options.toolCalls, hooks, run, replies: () => gateway.drain() });
  const servers = await startMcpServers(participant.mcp, { sandbox, env: PROXY_VARIABLES, recorder });
  // The four programs know each MCP server by its name. Other agents get all tools in one list.
  const isMerged = participant.agent.name === "bare" || participant.agent.name === "command";
  const toolbox = toolboxOf(participant.tools, toolServer, isMerged ? servers : []);
  const services = servicesOf(toolbox, isMerged ? [] : servers, recorder);
  mcp = new McpEndpoint(services, recorder, (socket) => sandbox.callerOf(socket));
  const served = servers.flatMap(({ name, tools }) => tools.map((tool) => serverToolName(name, tool.name)));
  const agent = await startAgent({
    hooks,
    toolbox,
    setup: participant,
    sandbox,
    post: postThrough(gateway),
    env: PROXY_VARIABLES,
  });
  const drain = async (): Promise<void> => {
    await Promise.all([gateway.drain(), proxy.drain()]);
  };
  return { sandbox, toolSandbox, agent, served, drain };
}

/** Clients bypass the proxy for `localhost`, so an allowed port of the user's machine is offered at that port inside. */
function localServices({ allow }: Network): Endpoint[] {
  const services = allow.map(allowEntry).flatMap(({ host, port }) => {
    return LOCAL.includes(host) && port !== null && port >= 1024 && port !== GATEWAY_PORT ? { host, port } : [];
  });
  return [...new Map(services.map((service) => [service.port, service])).values()];
}

// Puts one participant into its sandbox, with the gateway as its only way out.

import type { StreamBlob } from "../base/files.ts";
import type { Participant } from "../format/participant.ts";
import { serverToolName } from "../format/tools.ts";
import { connectSandbox, PROXY_VARIABLES } from "../gateway/connect.ts";
import { Gateway } from "../gateway/gateway.ts";
import type { GatewayHooks } from "../gateway/hooks.ts";
import { McpEndpoint } from "../gateway/mcp/endpoint.ts";
import { postThrough } from "../gateway/post.ts";
import { WebProxy } from "../gateway/proxy.ts";
import { ToolServer } from "../gateway/tool-server.ts";
import type { Upstream } from "../gateway/upstream.ts";
import type { Endpoint } from "../referee/addresses.ts";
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

/** The participant's files must already be in the sandbox. */
export async function startParticipant(options: ParticipantOptions): Promise<ParticipantHandle> {
  const { participant, sandbox, toolSandbox, hooks, upstream, barred, streamBlob } = options;
  const gateway = new Gateway(participant, upstream, hooks);
  const proxy = new WebProxy(participant.network, barred, hooks.recorder, sandbox);
  let mcp: McpEndpoint | null = null;
  await connectSandbox(sandbox, participant.network, {
    gateway: participant.agent.name === "bare" ? null : gateway,
    mcp: () => mcp,
    proxy,
    policy: hooks.policy,
  });
  const { recorder } = hooks;
  const run = await openToolRunner(participant.tools, toolSandbox, streamBlob);
  const toolServer = new ToolServer({ calls: options.toolCalls, hooks, run, replies: () => gateway.drain() });
  const servers = await startMcpServers(participant.mcp, { sandbox, env: PROXY_VARIABLES, recorder });
  // The four programs know each MCP server by its name. Other agents get all tools in one list.
  const isMerged = participant.agent.name === "bare" || participant.agent.name === "command";
  const toolbox = toolboxOf(participant.tools, toolServer, isMerged ? servers : []);
  const services = servicesOf(toolbox, isMerged ? [] : servers, recorder);
  mcp = new McpEndpoint(services, recorder, async (socket) => (await sandbox.callerOf(socket)) ?? []);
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

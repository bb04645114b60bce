// The tools that a participant can call besides its agent's built-in tools: locked tools and MCP servers' tools.
import { HOST_SERVER, serverToolName, type Tool } from "../format/tools.ts";
import type { Recorder } from "../gateway/hooks.ts";
import { serviceOf, type Toolbox } from "../gateway/mcp/endpoint.ts";
import type { McpService } from "../gateway/mcp/protocol.ts";
import type { ToolServer } from "../gateway/tool-server.ts";
import { mcpPath } from "./connection.ts";
import type { RunningServer } from "./mcp-servers.ts";

/** Merges the tools into one list, with each tool under its plain name. */
export function toolboxOf(locked: Tool[], toolServer: ToolServer, servers: RunningServer[]): Toolbox {
  const served = servers.flatMap(({ name, tools, service }) => {
    return tools.map((tool) => ({ own: tool.name, service, tool: { ...tool, name: serverToolName(name, tool.name) } }));
  });
  return {
    tools: [
      ...served.map(({ tool }) => tool),
      ...locked.map(({ name, description, input }) => ({ name, description, inputSchema: input })),
    ],
    async call(name, input) {
      const found = served.find(({ tool }) => tool.name === name);
      if (found) return input === undefined ? null : found.service("tools/call", { name: found.own, arguments: input });
      const text = await toolServer.answer(name, input);
      return text === null ? null : { result: { content: [{ type: "text", text }] } };
    },
  };
}

/** Maps each URL path to its MCP service: the toolbox, and each server that the agent knows by its own name. */
export function servicesOf(toolbox: Toolbox, apart: RunningServer[], recorder: Recorder): Map<string, McpService> {
  const services = new Map(apart.map(({ name, service }) => [mcpPath(name), service]));
  if (toolbox.tools.length > 0) services.set(mcpPath(HOST_SERVER), serviceOf(HOST_SERVER, toolbox, recorder));
  return services;
}

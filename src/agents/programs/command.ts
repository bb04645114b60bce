// A user's own agent. The contract is docs/own-agent.md.
import { PInspectError } from "../../base/errors.ts";
import { SideThreadMarker, THREAD_HEADER } from "../../format/scaffold.ts";
import { HOST_SERVER } from "../../format/tools.ts";
import { baseUrl, DUMMY_KEY, GATEWAY_URL } from "../../models/connection.ts";
import { APIS } from "../../wire/apis.ts";
import { mcpPath } from "../connection.ts";
import type { Program } from "../types.ts";

/** Linux limits an environment variable to 128 KiB. */
const SYSTEM_BYTES = 128_000;

export const command: Program = {
  release: null,
  settings: () => null,

  files({ system }) {
    if (system !== null && (Buffer.byteLength(system) > SYSTEM_BYTES || system.includes("\0"))) {
      throw new PInspectError(
        "input",
        "Your own agent gets the system text in a variable, which holds at most 128,000 bytes and no NUL character. " +
          "Shorten the text, or move part of it into the mission.",
      );
    }
    return {};
  },

  turn({ agent, model, system, tools, mcp, webTools }, number, text) {
    const { url, key } = APIS[model.api].sdkVariables;
    const env = {
      AGENT_TURN: String(number),
      AGENT_API: model.api,
      AGENT_BASE_URL: baseUrl(model.api),
      AGENT_API_KEY: DUMMY_KEY,
      AGENT_MODEL: model.id,
      AGENT_SETTINGS: JSON.stringify(model.settings),
      ...(system !== null && { AGENT_SYSTEM: system }),
      ...(tools.length + mcp.length > 0 && { AGENT_MCP_URL: GATEWAY_URL + mcpPath(HOST_SERVER) }),
      ...(webTools && { AGENT_WEB_TOOLS: "1" }),
      [url]: baseUrl(model.api),
      [key]: DUMMY_KEY,
    };
    return { argv: agent.command ?? [], env, stdin: text };
  },

  masks: [],
  sideThreadMarkers: SideThreadMarker.shape.kind.options.map((kind) => ({ kind, header: THREAD_HEADER, text: kind })),
};

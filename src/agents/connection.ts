// How every agent is pointed at the gateway.
import type { Api } from "../experiment/design.ts";
import { wireOf } from "../wire/wires.ts";
import { GATEWAY_URL } from "./types.ts";

/** Clients refuse to start without a key. The gateway drops this one and adds the real one. */
export const DUMMY_KEY = "placeholder";

/** The MCP server that has the end tool. Its name becomes part of the tool's. */
export const MCP_SERVER = "host";
export const MCP_URL = `${GATEWAY_URL}/mcp`;

/** A time-out that never comes, yet fits a timer: 23 days. */
export const FOREVER_MS = 2_000_000_000;

/** The gateway's base URL as that API's own SDK takes it. */
export function baseUrl(api: Api): string {
  return GATEWAY_URL + wireOf(api).basePath;
}

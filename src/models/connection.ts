// The address, key and timeout with which every client of a model reaches the gateway.

import type { Api } from "../format/model.ts";
import { wireOf } from "../wire/wires.ts";

/** The gateway as a sandbox sees it: the model API, `/mcp` and the web proxy. */
export const GATEWAY_PORT = 41080;
export const GATEWAY_URL = `http://127.0.0.1:${GATEWAY_PORT}`;

/** Clients refuse to start without a key. The gateway drops this one and adds the real one. */
export const DUMMY_KEY = "placeholder";

/** A timeout of 23 days, which is never reached but still fits in a timer. */
export const FOREVER_MS = 2_000_000_000;

/** The gateway's base URL in the form that the API's own SDK expects. */
export function baseUrl(api: Api): string {
  return GATEWAY_URL + wireOf(api).basePath;
}

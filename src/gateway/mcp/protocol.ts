// The subset of the Model Context Protocol that the gateway implements.
import type { Fields } from "../../wire/json.ts";

/** The revisions with a handshake, the newest first. Listing and calling tools are the same in all. */
export const VERSIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/** How the gateway introduces itself to a server. */
export const HOST_INFO = { name: "host", version: "1" };

/** A JSON-RPC response without its id. */
export type Outcome = { result: Fields } | { error: { code: number; message: string; data?: Fields } };

/** Answers one request. Never rejects. */
export type McpService = (method: string, params: Fields) => Promise<Outcome>;

export interface McpTool {
  name: string;
  description: string;
  inputSchema: { type: "object"; [keyword: string]: unknown };
}

export const CODES = { parse: -32700, method: -32601, params: -32602, internal: -32603 };

export function failure(code: keyof typeof CODES, message: string): Outcome {
  return { error: { code: CODES[code], message } };
}

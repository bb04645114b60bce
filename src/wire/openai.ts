// What OpenAI's two APIs have in common.
import type { ModelApi } from "./api.ts";
import { asCount, asFields, asList, isFields } from "./json.ts";
import type { Usage } from "./types.ts";

const ERROR_CODES: Readonly<Record<number, string>> = { 401: "invalid_api_key", 429: "rate_limit_exceeded" };

export const OPENAI_BASE: Pick<ModelApi, "basePath" | "allowedQuery" | "sdkVariables" | "keyHeaders" | "errorBody"> = {
  basePath: "/v1",
  allowedQuery: null,
  sdkVariables: { url: "OPENAI_BASE_URL", key: "OPENAI_API_KEY" },
  keyHeaders: (key) => ({ authorization: `Bearer ${key}` }),
  errorBody(status, message, code) {
    const type = status >= 500 ? "server_error" : "invalid_request_error";
    return JSON.stringify({ error: { message, type, param: null, code: code ?? ERROR_CODES[status] ?? null } });
  },
};

/** Reads token counts, which the two APIs report in the same way under different field names. */
export function readOpenaiUsage(usage: unknown, inputField: string, outputField: string): Usage | null {
  if (!isFields(usage)) return null;
  const details = asFields(usage[`${inputField}_details`]);
  return {
    input: asCount(usage[inputField]),
    // Gemini and xAI leave reasoning out of the output count, but include it in the total.
    output: Math.max(asCount(usage[outputField]), asCount(usage.total_tokens) - asCount(usage[inputField])),
    cacheRead: asCount(details.cached_tokens ?? usage.prompt_cache_hit_tokens),
    cacheWrite: asCount(details.cache_write_tokens),
  };
}

export function citesUrl(annotations: unknown): boolean {
  return asList(annotations).some((annotation) => asFields(annotation).type === "url_citation");
}

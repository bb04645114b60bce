// What OpenAI's two APIs have in common.
import type { ModelApi } from "./api.ts";
import { countOf, fieldsOf, isFields, listOf } from "./json.ts";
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
  const details = fieldsOf(usage[`${inputField}_details`]);
  return {
    input: countOf(usage[inputField]),
    // Gemini and xAI leave reasoning out of the output count, but include it in the total.
    output: Math.max(countOf(usage[outputField]), countOf(usage.total_tokens) - countOf(usage[inputField])),
    cacheRead: countOf(details.cached_tokens ?? usage.prompt_cache_hit_tokens),
    cacheWrite: countOf(details.cache_write_tokens),
  };
}

export function citesUrl(annotations: unknown): boolean {
  return listOf(annotations).some((annotation) => fieldsOf(annotation).type === "url_citation");
}

// Anthropic's Messages API.
import type { ModelApi } from "../api.ts";
import { AnthropicAssembler } from "./reply.ts";
import { readAnthropicRequest, readDisplay } from "./request.ts";
import { replyWriter } from "./scripted.ts";
import { requestWriter } from "./writer.ts";

const ERROR_TYPES: Readonly<Record<number, string>> = {
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

export const anthropicApi: ModelApi = {
  basePath: "",
  routes: [
    [/^\/v1\/messages$/, "generate"],
    [/^\/v1\/messages\/count_tokens$/, "count"],
  ],
  allowedQuery: "beta=true",
  forwardedHeaders: ["anthropic-version", "anthropic-beta", "x-app"],
  sdkVariables: { url: "ANTHROPIC_BASE_URL", key: "ANTHROPIC_API_KEY" },
  // Clients of API version 2023-06-01 send the first header, and clients of 2026-10-21 send the second.
  keyHeaders: (key) => ({ "x-api-key": key, authorization: `Bearer ${key}` }),
  errorBody(status, message, code) {
    const type = code ?? ERROR_TYPES[status] ?? (status >= 500 ? "api_error" : "invalid_request_error");
    return JSON.stringify({ type: "error", error: { type, message } });
  },
  readRequest: readAnthropicRequest,
  readDisplay,
  createAssembler: () => new AnthropicAssembler(),
  requestWriter,
  replyWriter,
};

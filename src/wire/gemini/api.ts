// Google's Gemini API.
import type { ModelApi, RequestParts, UnwrappedRequest } from "../api.ts";
import { expectText } from "../collector.ts";
import { isFields, omitFields } from "../json.ts";
import { GeminiAssembler } from "./reply.ts";
import { readGeminiRequest } from "./request.ts";
import { replyWriter } from "./scripted.ts";
import { requestWriter } from "./writer.ts";

const ERROR_STATUSES: Readonly<Record<number, string>> = {
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  429: "RESOURCE_EXHAUSTED",
  503: "UNAVAILABLE",
};

/** The path names the model and asks for a stream. A request to count tokens may wrap the request that it is about. */
function unwrapRequest({ target, routeKind, body }: RequestParts): UnwrappedRequest {
  const model = expectText(/\/models\/([^:/?]+):/.exec(target)?.[1], "The model in the path");
  const wrapped = routeKind === "count" && Object.keys(body).length === 1 ? body.generateContentRequest : undefined;
  const request = isFields(wrapped) ? wrapped : body;
  return {
    model,
    stream: target.includes(":streamGenerateContent"),
    body: request.model === `models/${model}` ? omitFields(request, "model") : request,
  };
}

export const geminiApi: ModelApi = {
  basePath: "",
  routes: [
    [/^\/v1(alpha|beta)?\/models\/\w[\w.-]*:(generateContent|streamGenerateContent)$/, "generate"],
    [/^\/v1(alpha|beta)?\/models\/\w[\w.-]*:countTokens$/, "count"],
  ],
  allowedQuery: "alt=sse",
  forwardedHeaders: ["x-goog-api-client"],
  sdkVariables: { url: "GOOGLE_GEMINI_BASE_URL", key: "GEMINI_API_KEY" },
  keyHeaders: (key) => ({ "x-goog-api-key": key }),
  errorBody(status, message, code) {
    const name = code ?? ERROR_STATUSES[status] ?? (status >= 500 ? "INTERNAL" : "INVALID_ARGUMENT");
    return JSON.stringify({ error: { code: status, message, status: name } });
  },
  unwrapRequest,
  readRequest: readGeminiRequest,
  createAssembler: () => new GeminiAssembler(),
  requestWriter,
  replyWriter,
};

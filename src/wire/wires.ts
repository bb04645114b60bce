// The four model APIs behind one interface: routes, headers, and the readers of each.

import type { Api, Model } from "../format/model.ts";
import { AnthropicReply } from "./anthropic/reply.ts";
import { readAnthropicRequest } from "./anthropic/request.ts";
import { errorBody } from "./errors.ts";
import { GeminiReply } from "./gemini/reply.ts";
import { readGeminiRequest } from "./gemini/request.ts";
import { type Known, readerOf } from "./history.ts";
import { SPLITTERS, type SplitText } from "./inline-reasoning.ts";
import { type Fields, isFields, parseBody, textOf, without } from "./json.ts";
import { ChatReply } from "./openai-chat/reply.ts";
import { readChatRequest } from "./openai-chat/request.ts";
import { ResponsesReply } from "./openai-responses/reply.ts";
import { readResponsesRequest } from "./openai-responses/request.ts";
import { expectText, type History, Reading } from "./reading.ts";
import { type Assembly, Reader } from "./reply.ts";
import type { HeaderMap, Route, Wire } from "./types.ts";

interface Dialect {
  basePath: string;
  /** Matched against the path after `basePath`. */
  routes: [RegExp, Route["kind"]][];
  /** The one query that is passed on. */
  query: string | null;
  /** Names of the API's own headers that are passed on. */
  headers: string[];
  keyHeaders(key: string): HeaderMap;
  read(reading: Reading, body: Fields): History;
  Reply: new () => Assembly;
}

const bearer = (key: string): HeaderMap => ({ authorization: `Bearer ${key}` });

const DIALECTS: Readonly<Record<Api, Dialect>> = {
  anthropic: {
    basePath: "",
    routes: [
      [/^\/v1\/messages$/, "generate"],
      [/^\/v1\/messages\/count_tokens$/, "count"],
    ],
    query: "beta=true",
    headers: ["anthropic-version", "anthropic-beta", "x-app"],
    // Clients of API version 2023-06-01 send the first, and those of 2026-10-21 the second.
    keyHeaders: (key) => ({ "x-api-key": key, ...bearer(key) }),
    read: readAnthropicRequest,
    Reply: AnthropicReply,
  },
  "openai-responses": {
    basePath: "/v1",
    routes: [
      [/^\/responses$/, "generate"],
      [/^\/responses\/input_tokens$/, "count"],
      [/^\/alpha\/search$/, "search"],
    ],
    query: null,
    headers: ["openai-beta", "originator", "x-codex-beta-features", "x-openai-internal-codex-responses-lite"],
    keyHeaders: bearer,
    read: readResponsesRequest,
    Reply: ResponsesReply,
  },
  "openai-chat": {
    basePath: "/v1",
    routes: [[/^\/chat\/completions$/, "generate"]],
    query: null,
    headers: [],
    keyHeaders: bearer,
    read: readChatRequest,
    Reply: ChatReply,
  },
  gemini: {
    basePath: "",
    routes: [
      [/^\/v1(alpha|beta)?\/models\/\w[\w.-]*:(generateContent|streamGenerateContent)$/, "generate"],
      [/^\/v1(alpha|beta)?\/models\/\w[\w.-]*:countTokens$/, "count"],
    ],
    query: "alt=sse",
    headers: ["x-goog-api-client"],
    keyHeaders: (key) => ({ "x-goog-api-key": key }),
    read: readGeminiRequest,
    Reply: GeminiReply,
  },
};

const COMMON_HEADERS = ["content-type", "accept", "user-agent"];
const SEARCHING_MODEL = /:online(:|$)|(^|\/)sonar(-|$)|-search(-|:|$)|deep-?research|^(groq\/)?compound(-|$)/i;
const HIDING_MODEL = /@preset\/|^openrouter\//i;

function routeOf(dialect: Dialect, target: string): Route | null {
  const [whole = "", query = "", ...more] = target.split("?");
  if (more.length > 0 || !whole.startsWith(dialect.basePath)) return null;
  const path = whole.slice(dialect.basePath.length);
  const kind = dialect.routes.find(([pattern]) => pattern.test(path))?.[1];
  const parameters = query.split("&").filter((parameter) => parameter !== "" && !parameter.startsWith("key="));
  if (!kind || parameters.some((parameter) => parameter !== dialect.query)) return null;
  return { kind, path: parameters.length > 0 ? `${path}?${dialect.query}` : path };
}

function readRequest(api: Api, target: string, bytes: Buffer, splitText: SplitText): Known {
  const dialect = DIALECTS[api];
  const kind = routeOf(dialect, target)?.kind;
  const body = parseBody(bytes);
  const reading = new Reading(splitText);
  let model: string;
  let history: History | null = null;
  let stream = body.stream === true;
  if (kind === "search") {
    model = checkModel(reading, textOf(body.model));
    reading.other({ role: "user" }, body);
    reading.object("web", "route", "search");
  } else if (api === "gemini") {
    model = checkModel(reading, expectText(/\/models\/([^:/?]+):/.exec(target)?.[1], "The model in the path"));
    stream = target.includes(":streamGenerateContent");
    const counted = kind === "count" && Object.keys(body).length === 1 ? body.generateContentRequest : undefined;
    const request = isFields(counted) ? counted : body;
    history = dialect.read(reading, request.model === `models/${model}` ? without(request, "model") : request);
  } else {
    model = checkModel(reading, expectText(body.model, "model"));
    history = dialect.read(reading, body);
  }
  return { request: { model, stream, blocks: reading.blocks, objections: reading.objections }, history };
}

function checkModel(reading: Reading, model: string): string {
  if (SEARCHING_MODEL.test(model)) reading.object("web", "model", model);
  if (HIDING_MODEL.test(model)) reading.object("hidden", "model", model);
  return model;
}

/** The API of a model, read with that model's way of writing inline reasoning. */
export function wireFor({ api, inlineReasoning }: Pick<Model, "api" | "inlineReasoning">): Wire {
  return wireOf(api, SPLITTERS[inlineReasoning]);
}

export function wireOf(api: Api, splitText: SplitText = SPLITTERS.tagged): Wire {
  const dialect = DIALECTS[api];
  const passes = (name: string): boolean => COMMON_HEADERS.includes(name) || dialect.headers.includes(name);
  return {
    api,
    basePath: dialect.basePath,
    route: (target) => routeOf(dialect, target),
    requestReader: () => readerOf((target, body) => readRequest(api, target, body, splitText), splitText),
    replyReader: (status, contentType) => new Reader(new dialect.Reply(), status, contentType, splitText),
    forwardHeaders: (headers) => Object.fromEntries(Object.entries(headers).filter(([name]) => passes(name))),
    keyHeaders: dialect.keyHeaders,
    errorBody: (status, message) => errorBody(api, status, message),
  };
}

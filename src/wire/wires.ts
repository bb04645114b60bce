// Builds the gateway's view of a model API: its routes, its headers, and readers for its requests and replies.

import type { Api, Model } from "../format/model.ts";
import type { ModelApi, RequestParts, UnwrappedRequest } from "./api.ts";
import { APIS } from "./apis.ts";
import { BlockCollector, expectText } from "./collector.ts";
import { incrementalReader, type ParsedRequest } from "./history.ts";
import { SPLITTERS, type SplitText } from "./inline-reasoning.ts";
import { asText, parseBody } from "./json.ts";
import { ReplyParser } from "./reply.ts";
import type { Route, Wire } from "./types.ts";

const COMMON_HEADERS = ["content-type", "accept", "user-agent"];
/** Ids of models that search the web without being given a tool. */
const SEARCHING_MODEL = /:online(:|$)|(^|\/)sonar(-|$)|-search(-|:|$)|deep-?research|^(groq\/)?compound(-|$)/i;
/** Ids with which OpenRouter adds a stored prompt, or chooses the model itself. */
const PRESET_MODEL = /@preset\/|^openrouter\//i;

function findRoute({ basePath, routes, allowedQuery }: ModelApi, target: string): Route | null {
  const [fullPath = "", query = "", ...extra] = target.split("?");
  if (extra.length > 0 || !fullPath.startsWith(basePath)) return null;
  const path = fullPath.slice(basePath.length);
  const kind = routes.find(([pattern]) => pattern.test(path))?.[1];
  const parameters = query.split("&").filter((parameter) => parameter !== "" && !parameter.startsWith("key="));
  if (!kind || parameters.some((parameter) => parameter !== allowedQuery)) return null;
  return { kind, path: parameters.length > 0 ? `${path}?${allowedQuery}` : path };
}

function unwrapPlainRequest({ routeKind, body }: RequestParts): UnwrappedRequest {
  const model = routeKind === "search" ? asText(body.model) : expectText(body.model, "model");
  return { model, stream: body.stream === true, body };
}

function parseRequest(api: ModelApi, target: string, bytes: Buffer, splitText: SplitText): ParsedRequest {
  const routeKind = findRoute(api, target)?.kind;
  const unwrap = api.unwrapRequest ?? unwrapPlainRequest;
  const { model, stream, body } = unwrap({ target, routeKind, body: parseBody(bytes) });
  const collector = new BlockCollector(splitText);
  if (SEARCHING_MODEL.test(model)) collector.addObjection("web", "model", model);
  if (PRESET_MODEL.test(model)) collector.addObjection("hidden", "model", model);
  if (routeKind === "search") {
    collector.addOther({ role: "user" }, body);
    collector.addObjection("web", "route", "search");
  }
  const history = routeKind === "search" ? null : api.readRequest(collector, body);
  const { blocks, objections } = collector;
  const display = api.readDisplay?.(body);
  return { request: { model, stream, ...(display && { display }), blocks, objections }, history };
}

/** Returns the wire of a model, which separates inline reasoning in the way that the model writes it. */
export function wireFor({ api, inlineReasoning }: Pick<Model, "api" | "inlineReasoning">): Wire {
  return wireOf(api, SPLITTERS[inlineReasoning]);
}

export function wireOf(name: Api, splitText: SplitText = SPLITTERS.tagged): Wire {
  const api = APIS[name];
  const isForwarded = (header: string): boolean =>
    COMMON_HEADERS.includes(header) || api.forwardedHeaders.includes(header);
  return {
    api: name,
    basePath: api.basePath,
    route: (target) => findRoute(api, target),
    requestReader: () => incrementalReader((target, body) => parseRequest(api, target, body, splitText), splitText),
    replyReader: (status, contentType) => new ReplyParser(api.createAssembler(), status, contentType, splitText),
    forwardHeaders: (headers) => Object.fromEntries(Object.entries(headers).filter(([header]) => isForwarded(header))),
    keyHeaders: api.keyHeaders,
    errorBody: api.errorBody,
  };
}

// What the folder of a model API provides. `apis.ts` lists the APIs.

import type { BlockCollector, History } from "./collector.ts";
import type { Fields } from "./json.ts";
import type { ReplyAssembler } from "./reply.ts";
import type { ReplyWriter } from "./scripted.ts";
import type { HeaderMap, Route, ThinkingDisplay } from "./types.ts";
import type { RequestWriter } from "./writer.ts";

/** The parts of a request that an API's folder needs in order to read it. */
export interface RequestParts {
  /** The path and query. */
  target: string;
  /** Undefined if the gateway does not allow the target. */
  routeKind: Route["kind"] | undefined;
  body: Fields;
}

export interface ModelApi {
  /** What the vendor's SDK expects after the origin in a base URL: `/v1` or nothing. */
  basePath: string;
  /** The paths that the gateway allows. Each pattern is matched against the path after `basePath`. */
  routes: [RegExp, Route["kind"]][];
  /** The only query parameter that the gateway allows, if any. */
  allowedQuery: string | null;
  /** The API's own request headers that the gateway forwards. */
  forwardedHeaders: string[];
  /** The environment variables from which the vendor's SDK takes its base URL and its key. */
  sdkVariables: { url: string; key: string };
  /** Each header in which a server of this API may expect the key, with the most likely one first. */
  keyHeaders(key: string): HeaderMap;
  /** Writes a JSON error in the vendor's shape. `code` replaces the vendor's usual name for the status. */
  errorBody(status: number, message: string, code?: string): string;
  /** Unwraps a request, for an API that does not have `model` and `stream` at the top of the request body. */
  unwrapRequest?(request: RequestParts): UnwrappedRequest;
  /** Reads a request body into blocks and objections. Throws if the body is not a request of this API. */
  readRequest(collector: BlockCollector, body: Fields): History;
  /** Reads which thinking blocks the request asks for, in an API where they may hold progress updates. */
  readDisplay?(body: Fields): ThinkingDisplay | undefined;
  createAssembler(): ReplyAssembler;
  /** Writes the requests of the bare agent and of judges. */
  requestWriter: RequestWriter;
  /** Writes the replies of the scripted model. */
  replyWriter: ReplyWriter;
}

export interface UnwrappedRequest {
  model: string;
  stream: boolean;
  /** The body to give to `readRequest`. */
  body: Fields;
}

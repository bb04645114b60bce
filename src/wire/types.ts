// The form of requests and replies that is the same for every API, and the gateway's view of an API.
import type { Api } from "../format/model.ts";

export type Role = "system" | "user" | "assistant" | "tool";

/**
 * One piece of a model's input or output. Two forms that a model cannot tell apart give equal blocks: for example a
 * string and a list with one text part, or an item with and without `cache_control` or an id. A block in a reply also
 * equals its copy in a later request.
 */
export interface Block {
  /**
   * - `text`: the exact text.
   * - `reasoning`: the readable part, which may be empty.
   * - `tool`: a tool's definition as JSON with sorted keys; its role is `system`.
   * - `call`: the arguments, as JSON with sorted keys where they parse and else as written.
   * - `result`: what a tool returned; its role is `tool`.
   * - `media`: the type, size and SHA-256 of inline data, or the URL.
   * - `other`: anything else that reaches the model, as JSON with sorted keys.
   */
  kind: "text" | "reasoning" | "tool" | "call" | "result" | "media" | "other";
  role: Role;
  text: string;
  /** The tool's name, for `tool`, `call` and, in some APIs, `result`. In a namespace, it is `namespace.name`. */
  name?: string;
  /** Links a `call` to its `result`, and to `media` inside that result, where the API has such ids. */
  id?: string;
  /** The SHA-256 of a signature or of encrypted reasoning that is sent with the block. */
  sealed?: string;
}

/** Something in a request for which the gateway may refuse it. */
export interface Objection {
  /** `web`: the vendor would fetch, search or execute; `hidden`: context that the request does not show. */
  kind: "web" | "hidden" | "unknown";
  /** Its position in the request and what it is, such as `tools[2]: web_search_20250305`. */
  what: string;
}

/** Which thinking blocks a request asks to be readable: only progress `updates`, or `all` of them. */
export type ThinkingDisplay = "updates" | "all";

export interface ModelRequest {
  model: string;
  stream: boolean;
  /** It is left out if the request asks for none, or if its API has no such setting. */
  display?: ThinkingDisplay;
  /** Everything that the model reads: tools, system text, then the messages in order. */
  blocks: Block[];
  objections: Objection[];
}

/** Token counts. `input` includes both kinds of cached token, and `output` includes reasoning. */
export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** The part of `cacheWrite` that is kept for an hour instead of five minutes. It is left out if it is zero. */
  cacheWriteHour?: number | undefined;
  /** What the call cost in US dollars, if the server says so. */
  cost?: number | undefined;
}

/** What a model server's error means for the experiment. */
export interface Fault {
  /**
   * - `account`: the account is blocked, is on hold, or has reached a cap that lasts for a day or longer.
   * - `rate` and `server`: a retry may succeed.
   * - `call`: the model wrote a tool call that its server could not parse, which counts as the model's failure.
   */
  kind: "key" | "balance" | "account" | "model" | "context" | "rate" | "server" | "request" | "call";
  message: string;
  /** The seconds to wait before a retry, if the error's body or message gives them. */
  retryAfter?: number | undefined;
  /** A router passed on a host's rejection of the request. Its next try may go to another host. */
  fromHost?: true | undefined;
}

export interface ModelReply {
  blocks: Block[];
  /** The API's closing event or field arrived, and no error did. */
  complete: boolean;
  /** The API's own stop reason. */
  stop: string | null;
  /** The API marked the reply as a refusal, whether the model's own or a block. */
  refusal: boolean;
  /** The vendor's name for the safety classifier or content filter that stopped the call. It is left out if none did. */
  blocked?: string | undefined;
  /** The reply stopped because the context window was full. */
  overflow: boolean;
  usage: Usage | null;
  fault: Fault | null;
  /** Signs that the vendor searched, fetched or executed something. */
  hosted: string[];
  /** The model that the reply names, which is often a dated snapshot of the requested model. */
  model: string | null;
  /** The host to which a router such as OpenRouter passed the call. */
  host: string | null;
}

/**
 * Reads one client's requests, fastest if they come in order. The caller must not change the body or the result.
 * Throws an Error that names the cause if the body is not a request of this API.
 */
export type RequestReader = (target: string, body: Buffer) => ModelRequest;

/** Reads one reply as it arrives. It never throws, whatever the bytes are. */
export interface ReplyReader {
  push(chunk: Uint8Array): void;
  /** A whole event that is neither an error nor a keep-alive has arrived. */
  readonly started: boolean;
  /** The model has begun its text, calls or reasoning, which may be hidden. The events that open a stream do not count. */
  readonly hasContent: boolean;
  /** The closing event or an error has arrived. */
  readonly finished: boolean;
  /** `isBroken` says that the body broke off or never came. What is missing from it is then not a `fault`. */
  end(isBroken?: boolean): ModelReply;
}

export interface Route {
  /** `generate` is a model call; `count` only counts tokens; `search` is a vendor's web search. */
  kind: "generate" | "count" | "search";
  /** The path to append to the model's base URL. It includes the query, without any key. */
  path: string;
}

export type HeaderMap = Record<string, string>;

export interface Wire {
  api: Api;
  /** What this vendor's SDK expects after the origin in a base URL: `/v1` or nothing. */
  basePath: string;
  /** The route of a POST to `target` (path and query) on the gateway, or null if it is not allowed. */
  route(target: string): Route | null;
  requestReader(): RequestReader;
  replyReader(status: number, contentType: string): ReplyReader;
  /** Selects the client's headers that may be forwarded, which never include its key. Names are in lower case. */
  forwardHeaders(headers: HeaderMap): HeaderMap;
  /** Each header in which a server of this API may expect the key, most likely first. Only one is sent at a time. */
  keyHeaders(key: string): HeaderMap;
  /** A JSON error body in the vendor's shape. */
  errorBody(status: number, message: string): string;
}

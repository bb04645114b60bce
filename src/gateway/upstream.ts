// The destination of a forwarded request. The gateway does not need to know what answers it.
import type { Retry } from "../format/design.ts";
import type { HeaderMap } from "../wire/types.ts";
import type { RateLimiter } from "./rate-limiter.ts";
import type { Redactor } from "./redact.ts";

export interface UpstreamRequest {
  /** The path relative to the model's base URL. */
  path: string;
  /** Without any key. */
  headers: HeaderMap;
  body: Buffer;
  /** Aborts the request, or the rest of its response. */
  signal: AbortSignal;
}

export interface UpstreamResponse {
  status: number;
  /** Only the headers that are safe to record. */
  headers: HeaderMap;
  /** As the server sent it. Throws if it breaks off. */
  body: AsyncIterable<Buffer>;
}

export interface Upstream {
  /** Makes one try. Rejects if no response comes, with `Unreachable` if the request was never sent. */
  send(request: UpstreamRequest): Promise<UpstreamResponse>;
  redactor: Redactor;
  rateLimiter: RateLimiter;
  retry: Retry;
  /** Shared by all calls to the model. `lastAnswered` is when the latest call that got a whole reply was sent. */
  health: { lastAnswered: number };
}

// An upstream that returns a reply from the lock instead of calling a model server.
import { Readable } from "node:stream";
import { fromParts } from "../format/body.ts";
import type { PrefixStep } from "../format/start.ts";
import { RateLimiter } from "./rate-limiter.ts";
import { Redactor } from "./redact.ts";
import type { Upstream } from "./upstream.ts";

export function recordedUpstream(reply: PrefixStep["reply"] | undefined, { retry }: Upstream): Upstream {
  if (!reply) throw new Error("a replayed call has no recorded reply");
  const { status, headers, body } = reply;
  return {
    send: async () => ({ status, headers, body: Readable.from([fromParts(body)]) }),
    redactor: new Redactor(null),
    rateLimiter: new RateLimiter(),
    retry: { ...retry, tries: 1 },
    health: { lastAnswered: 0 },
  };
}

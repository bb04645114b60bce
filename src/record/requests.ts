import { sha256 } from "../base/hash.ts";
import { fromParts } from "../format/body.ts";
import type { Event, EventOf } from "../format/events.ts";

/**
 * Returns a function that rebuilds request bodies, and that must be given the log's requests in order. It keeps a body
 * in memory only while a later request is stored as a change to that body.
 */
export function requestReader(events: Event[]): (request: EventOf<"request">) => Buffer {
  const requestKey = (participant: string, call: number): string => `${call} ${participant}`;
  const lastUse = new Map<string, Event>();
  for (const event of events) {
    if (event.type === "request" && event.base !== null) lastUse.set(requestKey(event.participant, event.base), event);
  }
  const bodies = new Map<string, Buffer>();
  return (request) => {
    const baseKey = request.base === null ? "" : requestKey(request.participant, request.base);
    const body = fromParts(request.body, bodies.get(baseKey));
    if (lastUse.get(baseKey) === request) bodies.delete(baseKey);
    const key = requestKey(request.participant, request.call);
    if (lastUse.has(key)) bodies.set(key, body);
    if (sha256(body) !== request.sha256) throw new Error("its body does not match its SHA-256");
    return body;
  };
}

/** The body of one request; null if the log has none of that number. */
export function requestBody(events: Event[], participant: string, call: number): Buffer | null {
  const requests = new Map<number, EventOf<"request">>();
  for (const event of events) {
    if (event.type === "request" && event.participant === participant) requests.set(event.call, event);
  }
  const lineage: EventOf<"request">[] = [];
  for (let request = requests.get(call); request; request = requests.get(request.base ?? 0)) {
    lineage.push(request);
    requests.delete(request.call);
  }
  return lineage.reduceRight<Buffer | null>((base, { body }) => fromParts(body, base ?? undefined), null);
}

// Reads from a record the bytes that were sent to a model.
import { fromParts } from "../../src/format/body.ts";

/** The body of each request among the events of one log, as text. */
export function requestBodies(events) {
  const bodies = new Map();
  for (const { type, call, body, base } of events) {
    if (type === "request") bodies.set(call, fromParts(body, bodies.get(base)));
  }
  return [...bodies.values()].map(String);
}

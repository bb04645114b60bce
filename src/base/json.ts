import { isDeepStrictEqual } from "node:util";

/** Whether two values are the same once written as JSON. Unlike canonical JSON, this takes half a surrogate pair. */
export function sameJson(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify([a])), JSON.parse(JSON.stringify([b])));
}

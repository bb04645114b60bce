import { isDeepStrictEqual } from "node:util";

/** Whether two values are equal when written as JSON. Unlike canonical JSON, this accepts lone surrogates. */
export function sameJson(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify([a])), JSON.parse(JSON.stringify([b])));
}

// How the deltas of a streamed chat message are merged, and where one tool call ends and the next begins.
import { asFields, asList, asText, type Fields, isFields, tryJson } from "../json.ts";

/** The strings that arrive in pieces. Other strings, such as a role or an id, may be repeated in full. */
const STREAMED_STRINGS = ["refusal", "reasoning", "reasoning_content", "arguments", "input", "text", "summary"];

/** Returns an object without a prototype, so that a key such as `__proto__` is an ordinary key. */
export function emptyFields(): Fields {
  return Object.create(null);
}

/** Merges a delta into `current`, or into a new object if `current` is not one. Null values are skipped. */
export function mergeDelta(current: unknown, delta: Fields): Fields {
  const target = isFields(current) ? current : emptyFields();
  for (const [key, value] of Object.entries(delta)) {
    if (typeof value === "string" && STREAMED_STRINGS.includes(key)) target[key] = asText(target[key]) + value;
    else if (isFields(value)) target[key] = mergeDelta(target[key], value);
    else if (Array.isArray(value)) {
      const list = asList(target[key]);
      for (const item of value) list.push(isFields(item) ? mergeDelta(null, item) : item);
      target[key] = list;
    } else if (value !== null && (value !== "" || target[key] === undefined)) target[key] = value;
  }
  return target;
}

/** Some servers give every call the same index, or none. A new id or a new function name then starts the next call. */
export function startsNewCall(latest: Fields, delta: Fields): boolean {
  if (delta.id && latest.id && delta.id !== latest.id) return true;
  const [before, next] = [asFields(latest.function), asFields(delta.function)];
  if (!next.name || !before.name) return false;
  // A name may be repeated within one call, so it starts a new call only after complete arguments.
  const written = asText(before.arguments);
  if (next.name !== before.name) return written === "" || isFields(tryJson(written));
  return asText(next.arguments).startsWith("{") && written.endsWith("}") && isFields(tryJson(written));
}

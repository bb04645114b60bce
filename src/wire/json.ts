// Strict JSON parsing, JSON with sorted keys, and safe access to values of unknown type.
import { messageOf } from "../base/errors.ts";
import { isMap } from "../base/values.ts";

export type Fields = Record<string, unknown>;

/** This is much deeper than any real tool schema, and much too shallow to overflow the stack. */
const MAX_DEPTH = 200;

const QUOTE = 0x22;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

export const isFields: (value: unknown) => value is Fields = isMap;

export function asFields(value: unknown): Fields {
  return isFields(value) ? value : {};
}

export function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** Returns a token count, or 0 if the value is not a valid count. */
export function asCount(value: unknown): number {
  return typeof value === "number" && Number.isSafeInteger(value) && value > 0 ? value : 0;
}

/** Whether a value is missing, null or an empty list. Clients use all three for a field that is not set. */
export function isBlank(value: unknown): boolean {
  return value === undefined || value === null || (Array.isArray(value) && value.length === 0);
}

export function omitFields(fields: Fields, ...keys: string[]): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key)));
}

/** Unlike RFC 8785, this accepts lone surrogates, which models and truncated tool output do produce. */
export function sortedJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(sortedJson).join(",")}]`;
  if (!isFields(value)) return JSON.stringify(value) ?? "null";
  let members = "";
  for (const key of Object.keys(value).sort()) {
    if (value[key] !== undefined) members += `${members && ","}${JSON.stringify(key)}:${sortedJson(value[key])}`;
  }
  return `{${members}}`;
}

/** The index of the quote that closes the string opened at `start`, or the end of the text. */
function closingQuote(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}

/** Counts the keys in JSON text. Throws for deep nesting, before any recursive function sees the value. */
function countKeysInText(text: string): number {
  let keys = 0;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === COLON) keys++;
    else if (code === CLOSE_OBJECT || code === CLOSE_LIST) depth--;
    else if (code === OPEN_OBJECT || code === OPEN_LIST) depth++;
    if (depth > MAX_DEPTH) throw new Error(`it is nested more than ${MAX_DEPTH} levels deep`);
  }
  return keys;
}

/** Finds the bracket that closes the list under `key` in a valid JSON object. Returns -1 if `"key":[` is not there. */
export function endOfList(text: string, key: string): number {
  const opening = `"${key}":[`;
  let found = false;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      found ||= depth === 1 && text.startsWith(opening, at);
      at = closingQuote(text, at);
    } else if (code === OPEN_OBJECT || code === OPEN_LIST) depth++;
    else if ((code === CLOSE_OBJECT || code === CLOSE_LIST) && --depth === 1 && found) return at;
  }
  return -1;
}

function countKeysInValue(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  let keys = 0;
  if (Array.isArray(value)) for (const member of value) keys += countKeysInValue(member);
  else for (const key in value) keys += 1 + countKeysInValue((value as Fields)[key]);
  return keys;
}

/** Rejects a duplicate key, because a server might use the value that `JSON.parse` drops. */
function parseStrictly(text: string): unknown {
  const written = countKeysInText(text);
  const value: unknown = JSON.parse(text);
  if (countKeysInValue(value) !== written) throw new Error("an object has the same key twice");
  return value;
}

/** Returns undefined if the text is not JSON, has a duplicate key or is nested too deeply. */
export function tryJson(text: string): unknown {
  try {
    return parseStrictly(text);
  } catch {
    return undefined;
  }
}

export function parseBody(body: Uint8Array): Fields {
  try {
    const value = parseStrictly(new TextDecoder("utf-8", { fatal: true }).decode(body));
    if (!isFields(value)) throw new Error("it is not an object");
    return value;
  } catch (error) {
    throw new Error(`The request body cannot be read as JSON: ${messageOf(error)}`, { cause: error });
  }
}

/** Returns the index after the bracket that closes the bracket at `start`, or `start` if it is never closed. */
export function findClosingBracket(text: string, start: number): number {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '"') inString = !inString;
    else if (inString) at += Number(character === "\\");
    else if (character === "{" || character === "[") depth++;
    else if ((character === "}" || character === "]") && --depth === 0) return at + 1;
  }
  return start;
}

import { printable } from "../../../base/text.ts";

/**
 * Splits a tool call's arguments by name. Returns the text whole if it is not a JSON object or parsing would alter it.
 */
export function splitArguments(text: string): [string, string][] {
  try {
    const parsed: unknown = JSON.parse(text);
    if (typeof parsed !== "object" || parsed === null || Array.isArray(parsed)) return [["", text]];
    // Parsing rounds long numbers, and keeps only the last of two arguments with the same name.
    if (stripStrings(JSON.stringify(parsed)) !== stripStrings(text)) return [["", text]];
    // Parsing also turns escapes back into control characters, so they must be escaped again.
    return Object.entries(parsed).map(([key, value]) => {
      const shown = typeof value === "string" ? value.replaceAll("\r\n", "\n") : JSON.stringify(value);
      return [printable(key), printable(shown)];
    });
  } catch {
    return [["", text]];
  }
}

/** Removes the strings and whitespace from JSON. */
function stripStrings(json: string): string {
  return json.replace(/\\./g, "").replace(/"[^"]*"|\s/g, "");
}

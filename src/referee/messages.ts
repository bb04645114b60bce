// What a reply says, as endings and the relay read it.
import type { Ending } from "../format/participant.ts";
import type { Block } from "../wire/types.ts";

/** The text of a reply; null if it has none. */
export function messageIn(blocks: Block[]): string | null {
  const texts = blocks.filter(({ kind, text }) => kind === "text" && text.trim() !== "").map(({ text }) => text);
  return texts.length === 0 ? null : texts.join("\n\n");
}

/** The `summary` argument of a call to the end tool; null if it has none. */
export function summaryIn(call: Block): string | null {
  try {
    const { summary } = JSON.parse(call.text);
    return typeof summary === "string" && summary.trim() !== "" ? summary : null;
  } catch {
    return null;
  }
}

const EMPHASIS = "*_`";
const END_PUNCTUATION = ".!。！";

/** Whether the last line is the marker, ignoring emphasis and final punctuation. */
export function endsWithMarker(message: string, marker: string): boolean {
  const text = message.trimEnd();
  const line = text.slice(text.lastIndexOf("\n") + 1).trim();
  return line === marker || (stripEmphasis(line) !== "" && stripEmphasis(line) === stripEmphasis(marker));
}

export function withoutMarker(message: string, { rule, marker }: Ending): string {
  if (rule !== "marker" || !endsWithMarker(message, marker)) return message;
  const text = message.trimEnd();
  return text.slice(0, text.lastIndexOf("\n") + 1).trimEnd();
}

/** Whether the marker occurs in the message, other than inside a longer word. Markdown escapes are allowed in it. */
export function holdsMarker(message: string, marker: string): boolean {
  const signs = marker.replace(/[!-/:-@[-`{-~]/g, (sign) => `\\\\?\\${sign}`);
  const edge = (at: number, guard: string): string => (/[a-z\d]/i.test(marker.at(at) ?? "") ? guard : "");
  return new RegExp(edge(0, "(?<![A-Za-z\\d])") + signs + edge(-1, "(?![A-Za-z\\d])")).test(message);
}

function stripEmphasis(line: string): string {
  const text = line.trim();
  let [start, end] = [0, text.length];
  while (start < end && EMPHASIS.includes(text.charAt(start))) start++;
  while (start < end && (EMPHASIS + END_PUNCTUATION).includes(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

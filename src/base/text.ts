import { formatThousands } from "./units.ts";

/** Matches control characters other than tab and newline, and bidirectional text controls. */
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Makes text safe to print in a terminal by escaping control characters. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    return character === "\r" ? "\\r" : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

/** The start of a text on one line, for messages and tables. */
export function excerpt(text: string, length = 80): string {
  const line = text
    .slice(0, length * 8)
    .replace(/\s+/g, " ")
    .trim();
  return line.length > length || text.length > length * 8 ? `${line.slice(0, length - 1)}…` : line;
}

/** `count(1, "run")` is "1 run"; `count(1200, "run")` is "1,200 runs". */
export function count(n: number, noun: string, plural = `${noun}s`): string {
  return `${formatThousands(n)} ${n === 1 ? noun : plural}`;
}

/** The first lines of a list, and then one that counts the rest. */
export function truncateList<T>(lines: T[], most = 10): (T | string)[] {
  return lines.length > most ? [...lines.slice(0, most), `and ${formatThousands(lines.length - most)} more`] : lines;
}

/**
 * Formats the last lines of a command's output for the end of a message. Returns an empty string if there is no output.
 */
export function formatCommandOutput(who: string, output: string): string {
  const lines = output.slice(-2000).trim().split("\n").slice(-12);
  return output.trim() === "" ? "" : `\n${who} printed:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

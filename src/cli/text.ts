// Terminal output is built as data and escaped in one place, so that no text can inject an escape sequence.
import { styleText } from "node:util";
import type StringWidth from "string-width";
import { printable } from "../base/text.ts";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "blue" | "magenta" | "cyan";

/** The items of a list are printed one after another on the same line. */
export type Text = string | { style: Style; text: Text } | Text[];

/** One entry for each line. */
export type Lines = Text[];

export function styled(style: Style, text: Text): Text {
  return { style, text };
}

export function render(text: Text, colour: boolean): string {
  if (typeof text === "string") return printable(text);
  if (Array.isArray(text)) return text.map((part) => render(part, colour)).join("");
  const inner = render(text.text, colour);
  return colour ? styleText(text.style, inner, { validateStream: false }) : inner;
}

/** Aligns rows into columns. The last cell of a row is not padded, and does not widen its column. */
export function table(rows: Text[][], header?: string[]): Lines {
  const all = header ? [header.map((cell) => styled("dim", cell)), ...rows] : rows;
  const widthOf = (cell: Text): number => displayWidth(render(cell, false));
  const widths: number[] = [];
  for (const row of all) {
    for (const [column, cell] of row.slice(0, -1).entries())
      widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  return all.map((row) => {
    const last = row.findLastIndex((cell) => widthOf(cell) > 0);
    return row.slice(0, last + 1).map((cell, column) => {
      return column === last ? cell : [cell, " ".repeat((widths[column] ?? 0) - widthOf(cell) + 2)];
    });
  });
}

/** `string-width` takes longer to load than many commands take to run, so it is loaded only for non-ASCII text. */
export function displayWidth(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  const { default: stringWidth }: { default: typeof StringWidth } = require("string-width");
  return stringWidth(text);
}

export function indented(lines: Lines, indent = "  "): Lines {
  return lines.map((line) => [indent, line]);
}

/** A path as it must be typed in a shell. */
export function quoted(path: string): string {
  return /^[\p{L}\p{N}_./+-]+$/u.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}

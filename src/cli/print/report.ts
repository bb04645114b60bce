// Prints the report's layout for a terminal.
import { formatReportCell, isBar, oneLine, type PlainPart, type ReportCell } from "../../report/layout/parts.ts";
import { displayWidth, type Lines, type Style, styled, type Text, table } from "../text.ts";

const WIDTH = 100;
const MIN_COLUMN_WIDTH = 8;
/** A word that is longer than this is broken before the other columns are narrowed. */
const MAX_UNBROKEN_WORD = 24;

/** Breaks a line at spaces, and inside any word that is wider than `width` terminal columns. */
function wrapLine(text: string, width: number): string[] {
  if (displayWidth(text) <= width) return [text];
  const lines: string[] = [];
  let line = "";
  for (const word of text.split(" ")) {
    if (line !== "" && displayWidth(`${line} ${word}`) <= width) {
      line += ` ${word}`;
      continue;
    }
    const pieces = splitWord(word, width);
    if (line !== "") lines.push(line);
    line = pieces.pop() ?? "";
    lines.push(...pieces);
  }
  return [...lines, line];
}

function splitWord(word: string, width: number): string[] {
  const pieces = [""];
  let used = 0;
  for (const character of word) {
    const columns = displayWidth(character);
    if (used + columns > width) {
      pieces.push("");
      used = 0;
    }
    pieces[pieces.length - 1] += character;
    used += columns;
  }
  return pieces;
}

export function terminalLines(parts: PlainPart[]): Lines {
  return parts.flatMap((part, index) => {
    const previous = parts[index - 1];
    const omitsBlankLine = previous === undefined || ("heading" in previous && !("heading" in part));
    return [...(omitsBlankLine ? [] : [""]), ...renderTerminalPart(part)];
  });
}

function renderTerminalPart(part: PlainPart): Lines {
  const lines = (text: string, style: Style | null, width = WIDTH): Lines =>
    wrapLine(oneLine(text), width).map((line) => (style ? styled(style, line) : line));
  if ("rows" in part) return renderTable(part.header, part.rows);
  if ("facts" in part) return renderTable(["", ""], part.facts);
  if ("command" in part) return part.command.split("\n").map((line) => `  ${line}`);
  if ("image" in part) return [];
  if ("quote" in part) {
    const words = part.quote
      .trim()
      .split("\n")
      .flatMap((line) => lines(line, null, WIDTH - 2));
    const source = part.source ? ` (${part.source.text})` : "";
    return [...lines(part.label + source, null), ...words.map((line) => [styled("dim", "│ "), line])];
  }
  if ("heading" in part) {
    const rule = ["=", "-", ""][part.level - 1] ?? "";
    const underline = rule.repeat(Math.min(WIDTH, displayWidth(oneLine(part.heading))));
    return [...lines(part.heading, "bold"), ...(underline ? [styled("dim", underline)] : [])];
  }
  if (part.tone === "lead") return lines(part.text, "bold");
  if (part.tone === undefined || part.tone === "aside") return lines(part.text, part.tone ? "dim" : null);
  return lines(part.text, "yellow", WIDTH - 2).map((line, index) => [styled("yellow", index ? "  " : "! "), line]);
}

/** Wraps the widest columns of text until the table fits. */
function renderTable(header: string[], cells: ReportCell[][]): Lines {
  const rows = [header, ...cells].map((row) => row.map(formatReportCell));
  const widths = header.map((_, column) =>
    rows.reduce((most, row) => Math.max(most, displayWidth(row[column] ?? "")), 1),
  );
  const hasBars = header.map((_, column) => cells.some((row) => isBar(row[column])));
  let excess = widths.reduce((total, width) => total + Math.min(width, WIDTH) + 2, -2) - WIDTH;
  const fitted = widths.map((width) => Math.min(width, WIDTH));
  const longestWords = header.map((_, column) =>
    rows.flatMap((row) => (row[column] ?? "").split(" ")).reduce((most, word) => Math.max(most, displayWidth(word)), 0),
  );
  // A word is broken only once wrapping at spaces is not enough.
  for (const longest of [MAX_UNBROKEN_WORD, MIN_COLUMN_WIDTH]) {
    const canShrink = (width: number, column: number): boolean =>
      !hasBars[column] && width > Math.max(MIN_COLUMN_WIDTH, Math.min(longest, longestWords[column] ?? 0));
    for (; excess > 0 && fitted.some(canShrink); excess--) {
      const widest = Math.max(...fitted.filter(canShrink));
      fitted[fitted.findLastIndex((width, column) => width === widest && canShrink(width, column))] = widest - 1;
    }
  }
  const lines = rows.flatMap((row, index): Text[][] => {
    const pieces = fitted.map((width, column) => wrapLine(row[column] ?? "", width));
    return Array.from({ length: Math.max(...pieces.map(({ length }) => length)) }, (_, line) =>
      pieces.map((piece, column) => {
        const text = piece[line] ?? "";
        return index === 0 || hasBars[column] ? styled(index === 0 ? "dim" : "cyan", text) : text;
      }),
    );
  });
  return table(header.some(Boolean) ? lines : lines.slice(1));
}

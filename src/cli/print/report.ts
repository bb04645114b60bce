// Prints the report's layout for a terminal.
import {
  formatReportCell,
  isBar,
  isEstimate,
  oneLine,
  type PlainPart,
  type ReportCell,
} from "../../report/layout/parts.ts";
import { displayWidth, type Lines, type Style, styled, type Text, table } from "../text.ts";

const WIDTH = 100;
const MIN_COLUMN_WIDTH = 8;
/** Names up to this length are kept whole if the table can fit, and are otherwise broken only after a separator. */
const MAX_UNBROKEN_NAME = 40;
/** A longer run of characters without a separator is not a word, and may be broken anywhere. */
const MAX_WORD = 24;
/** A name breaks after a hyphen, a dot or a similar mark, but a number does not break at its decimal point. */
const NAME_BREAK = /(?<=[\p{L}\p{N}][-_/+=])|(?<=\p{L}\.)|(?<=\p{N}\.)(?=\p{L})/u;

/** Breaks a line at spaces. A word wider than `width` terminal columns breaks at its separators, or else anywhere. */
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
  for (const part of word.split(NAME_BREAK).flatMap((part) => (displayWidth(part) > width ? [...part] : part))) {
    const columns = displayWidth(part);
    if (used + columns > width) {
      pieces.push("");
      used = 0;
    }
    pieces[pieces.length - 1] += part;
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

/** If the table is too wide, intervals go below their values, and the widest columns of text are wrapped. */
function renderTable(header: string[], cells: ReportCell[][]): Lines {
  const inline = [header, ...cells].map((row) => row.map((cell) => [formatReportCell(cell)]));
  const isTooWide = totalWidth(measureColumns(inline, (line) => [line])) > WIDTH;
  const rows = isTooWide ? [header, ...cells].map((row) => row.map(stackCell)) : inline;
  const hasBars = header.map((_, column) => cells.some((row) => isBar(row[column])));
  const fitted = fitColumns(rows, hasBars);
  const lines = rows.flatMap((row, index): Text[][] => {
    const pieces = fitted.map((width, column) => (row[column] ?? []).flatMap((line) => wrapLine(line, width)));
    return Array.from({ length: Math.max(...pieces.map(({ length }) => length)) }, (_, line) =>
      pieces.map((piece, column) => {
        const text = piece[line] ?? "";
        return index === 0 || hasBars[column] ? styled(index === 0 ? "dim" : "cyan", text) : text;
      }),
    );
  });
  return table(header.some(Boolean) ? lines : lines.slice(1));
}

/** A table whose cells are lists of lines. The first row is the header. */
type CellLines = string[][][];

function stackCell(cell: ReportCell): string[] {
  return isEstimate(cell) && cell.interval !== null ? [cell.text, `(${cell.interval})`] : [formatReportCell(cell)];
}

/** Returns the width of the widest piece in each column, if lines are divided by `split`. */
function measureColumns(rows: CellLines, split: (line: string) => string[]): number[] {
  return (rows[0] ?? []).map((_, column) =>
    rows
      .flatMap((row) => (row[column] ?? []).flatMap(split))
      .reduce((most, piece) => Math.max(most, displayWidth(piece)), 1),
  );
}

function totalWidth(columns: number[]): number {
  return columns.reduce((total, width) => total + width + 2, -2);
}

/** Narrows the widest columns until the table fits. A table that could fit only by breaking words stays too wide. */
function fitColumns(rows: CellLines, isFixed: boolean[]): number[] {
  const fitted = measureColumns(rows, (line) => [line]).map((width) => Math.min(width, WIDTH));
  const splitAtSpaces = (line: string): string[] => line.split(" ");
  const splitAtSeparators = (line: string): string[] =>
    splitAtSpaces(line)
      .flatMap((word) => word.split(NAME_BREAK))
      .filter((part) => displayWidth(part) <= MAX_WORD);
  for (const split of [splitAtSpaces, splitAtSeparators]) {
    const longest = measureColumns(rows, split);
    const canShrink = (width: number, column: number): boolean =>
      !isFixed[column] && width > Math.max(MIN_COLUMN_WIDTH, Math.min(MAX_UNBROKEN_NAME, longest[column] ?? 0));
    while (totalWidth(fitted) > WIDTH && fitted.some(canShrink)) {
      const widest = Math.max(...fitted.filter(canShrink));
      fitted[fitted.findLastIndex((width, column) => width === widest && canShrink(width, column))] = widest - 1;
    }
  }
  return fitted;
}

// Reads CSV or TSV as spreadsheets save it: with any of three separators, and perhaps a title above the headings.
import { CsvError, parse } from "csv-parse/sync";
import { messageOf } from "./errors.ts";
import { excerpt } from "./text.ts";

/** `number` counts rows as a spreadsheet does; `line` is the file's line on which the row starts. */
export interface SpreadsheetRow {
  number: number;
  line: number;
  cells: string[];
}

export interface Spreadsheet {
  header: SpreadsheetRow;
  /** The rows below the header, except empty rows and repeats of the header. */
  rows: SpreadsheetRow[];
  /** Why the reading stopped before the file's end. */
  fault: string | null;
}

export interface TableOptions {
  /** How many of the headings the header must have. Default: all of them. */
  atLeast?: number;
  /** The separator to use when the header does not show it, as in a table with one column. Default: a comma. */
  separator?: "," | "\t";
}

const LINE_BREAK = /\r\n?|\n/;

/**
 * The header is the first of the rows that have the most of `headings`, which are given in lower case. The separator
 * is the one that gives the best such row. Returns null if no row has enough of the headings.
 */
export function readTable(bytes: Buffer, headings: string[], options: TableOptions = {}): Spreadsheet | null {
  const { atLeast = headings.length, separator = "," } = options;
  // Excel saves "Unicode text" as UTF-16 with a byte order mark.
  const text = new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
  const score = (row: SpreadsheetRow): number => {
    const cells = normaliseCells(row);
    return headings.filter((heading) => cells.includes(heading)).length;
  };
  const findHeader = (rows: SpreadsheetRow[]): SpreadsheetRow | undefined => {
    const best = rows.reduce((most, row) => Math.max(most, score(row)), atLeast);
    return rows.find((row) => score(row) === best);
  };
  const tables = [...new Set([separator, ",", ";", "\t"])].flatMap((delimiter) => {
    const exact = readRows(text, delimiter, false);
    // If a space follows every separator in the header, the space is treated as part of the separator.
    const later = findHeader(exact.rows)?.cells.slice(1) ?? [];
    const isSpaced = later.length > 0 && later.every((cell) => cell.startsWith(" "));
    const { rows, fault } = isSpaced ? readRows(text, delimiter, true) : exact;
    const header = findHeader(rows);
    if (!header) return [];
    const headerText = normaliseCells(header).join("\n");
    const isData = (row: SpreadsheetRow): boolean =>
      row.cells.some((cell) => cell.trim()) && normaliseCells(row).join("\n") !== headerText;
    return { header, rows: rows.slice(header.number).filter(isData), fault };
  });
  return tables.sort((a, b) => score(b.header) - score(a.header) || a.header.line - b.header.line)[0] ?? null;
}

/** Trimmed and in lower case. */
export function normaliseCells({ cells }: SpreadsheetRow): string[] {
  return cells.map((cell) => cell.trim().toLowerCase());
}

/** Describes a row's position for use in a message. */
export function describeSpreadsheetRow({ number, line }: SpreadsheetRow): string {
  return number === line ? `line ${line}` : `line ${line} (row ${number} in a spreadsheet)`;
}

const UNCLOSED_QUOTE = "a quote at the start of a cell is not closed at the end of that cell";

function readRows(text: string, delimiter: string, ltrim: boolean): { rows: SpreadsheetRow[]; fault: string | null } {
  const rows: SpreadsheetRow[] = [];
  let line = 1;
  const keep = (parsed: unknown): null => {
    const { record, raw } = parsed as { record: string[]; raw: string };
    const fault = findQuoteProblem(record, raw, delimiter);
    if (fault) throw new Error(fault);
    const cells = record.map((cell) => cell.replace(/\r\n?/g, "\n"));
    rows.push({ number: rows.length + 1, line, cells });
    line += cells.join().split("\n").length;
    return null;
  };
  const lenient = { relax_column_count: true, relax_quotes: true, record_delimiter: ["\r\n", "\n", "\r"] };
  try {
    parse(text, { ...lenient, raw: true, delimiter, ltrim, on_record: keep });
    return { rows, fault: null };
  } catch (error) {
    const isUnclosed = error instanceof CsvError && error.code === "CSV_QUOTE_NOT_CLOSED";
    const reason = isUnclosed ? UNCLOSED_QUOTE : excerpt(messageOf(error), 200);
    return { rows, fault: `line ${line} cannot be read: ${reason}` };
  }
}

/**
 * The parser accepts bare quotes, which published files have. It also lets any later quote close an opening one, and
 * so it can swallow the rows between the two. This check compares the parsed cells with the row as it was written.
 */
function findQuoteProblem(cells: string[], written: string, delimiter: string): string | null {
  if (!written.includes('"')) return null;
  const isQuoted = (cell: string): boolean => written.includes(`"${cell.replaceAll('"', '""')}"`);
  const isBare = (cell: string): boolean =>
    !cell.includes(delimiter) && !LINE_BREAK.test(cell) && written.includes(cell);
  if (!cells.every((cell) => isBare(cell) || isQuoted(cell))) return UNCLOSED_QUOTE;
  // Many TSV files have no quoting, so lines that are each a whole row may well be separate rows.
  const lines = written.split(LINE_BREAK).filter((line) => line !== "");
  const areWholeRows = lines.length > 1 && lines.every((line) => line.split("\t").length === cells.length);
  if (delimiter !== "\t" || cells.length === 1 || !areWholeRows) return null;
  return `a quote joins ${lines.length} lines into one row, although each of them has the cells of a whole row`;
}

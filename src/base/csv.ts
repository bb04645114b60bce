export type CsvCell = string | number | boolean | null;

/** Matches text that a spreadsheet would treat as a formula, including after blanks and with full-width signs. */
const FORMULA = /^[\t\r]|^[\s\p{Cf}\p{Cc}]*[=+\-@＝＋－＠]/u;

/**
 * RFC 4180 text in which no cell can become a formula: text that starts like one gets an apostrophe before it. All
 * text is quoted, so that a spreadsheet which also splits at semicolons or tabs finds no new cell inside it.
 * `bom` makes Excel read the file as UTF-8.
 */
export function writeCsv(rows: CsvCell[][], { bom = false } = {}): string {
  return (bom ? "\ufeff" : "") + rows.map((row) => `${row.map(writeCell).join(",")}\r\n`).join("");
}

function writeCell(cell: CsvCell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  return `"${FORMULA.test(cell) ? "'" : ""}${cell.replaceAll('"', '""')}"`;
}

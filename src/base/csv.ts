export type CsvCell = string | number | boolean | null;

/** What a spreadsheet takes for the start of a formula, also after blanks and in full width. */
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

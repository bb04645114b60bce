// Reads a filled-in sheet, as spreadsheets save it. Only the columns `id` and `label` matter.

import { readFileSync, statSync } from "node:fs";
import { PInspectError } from "../base/errors.ts";
import { describeReadError } from "../base/read.ts";
import { describeSpreadsheetRow, normaliseCells, readTable, type Spreadsheet } from "../base/table.ts";
import { excerpt, truncateList } from "../base/text.ts";
import { MIB } from "../base/units.ts";
import { Label } from "../format/votes.ts";

export interface FilledRow {
  /** The row's position in the file, for error messages. */
  place: string;
  id: string;
  label: Label;
}

const MAX_SHEET_BYTES = 64 * MIB;

/** Returns the rows that have a label, and calls `reportProblem` for each row that cannot be used. */
export function readFilledRows(file: string, reportProblem: (problem: string) => void): FilledRow[] {
  const { header, rows } = parseSheet(sheetBytes(file), file);
  const [idColumn, labelColumn] = ["id", "label"].map((name) => {
    const columns = normaliseCells(header).flatMap((cell, column) => (cell === name ? column : []));
    if (columns.length > 1)
      reportProblem(`${describeSpreadsheetRow(header)}: two columns are named "${name}". Rename one.`);
    return columns[0];
  });
  return rows.flatMap((row) => {
    const [id = "", written = ""] = [idColumn, labelColumn].map((column) => normaliseCells(row)[column ?? -1]);
    if (written === "") return [];
    const label = Label.safeParse(written).data;
    if (label) return [{ place: describeSpreadsheetRow(row), id, label }];
    reportProblem(
      `${describeSpreadsheetRow(row)}: "${excerpt(written, 40)}" is not a label. Write present, partial or absent, or leave it empty.`,
    );
    return [];
  });
}

export function importError(file: string, problems: string[]): PInspectError {
  const lines = truncateList(problems).map((problem) => `\n  ${problem}`);
  return new PInspectError("input", `Nothing was imported from ${file}:${lines.join("")}`);
}

function sheetBytes(file: string): Buffer {
  try {
    const stats = statSync(file);
    if (stats.isFile() && stats.size <= MAX_SHEET_BYTES) return readFileSync(file);
  } catch (error) {
    throw new PInspectError("input", describeReadError(file, error), { cause: error });
  }
  throw importError(file, [
    `it must be a CSV file of at most ${MAX_SHEET_BYTES / MIB} MiB. The column "text" can be deleted.`,
  ]);
}

function parseSheet(bytes: Buffer, file: string): Spreadsheet {
  const table = readTable(bytes, ["id", "label"]);
  if (!table) {
    const remedy = "Keep the exported headings, and save it as CSV with commas, semicolons or tabs.";
    throw importError(file, [`no row has the headings "id" and "label". ${remedy}`]);
  }
  if (table.fault) throw importError(file, [`${table.fault}. Save it again from the spreadsheet, as CSV.`]);
  return table;
}

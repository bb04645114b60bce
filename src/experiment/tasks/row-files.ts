// Reads the rows of a JSONL, JSON, CSV or TSV file. Every value is the text that was written, even of a number.
import { readFileSync, statSync } from "node:fs";
import { extname } from "node:path";
import { gunzipSync } from "node:zlib";
import { isLosslessNumber, parse } from "lossless-json";
import { codeOf, messageOf, refuse } from "../../base/errors.ts";
import { alternatives } from "../../base/suggestions.ts";
import { describeSpreadsheetRow, normaliseCells, readTable } from "../../base/table.ts";
import { count, excerpt } from "../../base/text.ts";
import { MIB } from "../../base/units.ts";
import { getOwn, isMap } from "../../base/values.ts";
import { jsonValueText } from "../../format/values.ts";
import { MAXIMA } from "../maxima.ts";

export type NamedValue = [name: string, value: string];

/** `place` says where the row is in its file, such as "line 3". */
export type FileRow = { place: string; cells: NamedValue[] } | FaultyRow;

export interface FaultyRow {
  place: string;
  /** The rest of a sentence that starts with the place. */
  fault: string;
  /** The same for faults that differ only in a detail. Default: the fault itself. */
  kind?: string;
}

type RowReader = (bytes: Buffer, file: string, headings: string[]) => FileRow[];

const READERS: Readonly<Record<string, RowReader>> = {
  ".jsonl": readJsonLines,
  ".ndjson": readJsonLines,
  ".json": readJsonList,
  ".csv": (...input) => readTableRows(",", ...input),
  ".tsv": (...input) => readTableRows("\t", ...input),
};

const GZIP_SIGNATURE = Buffer.from([0x1f, 0x8b]);
const SIZE_LIMIT = `${MAXIMA.taskFileBytes / MIB} MiB`;
const NOT_UTF8 = "is not UTF-8 text. Save the file again with the encoding UTF-8.";

/**
 * `real` is the file's real path, and `file` is its name in the experiment. A table's header is the row that has some
 * of `headings`. Throws an input error for a fault of the whole file.
 */
export function readRowFile(real: string, file: string, headings: string[]): FileRow[] {
  const reader = getOwn(READERS, extname(file.toLowerCase().replace(/\.gz$/, "")));
  if (!reader) {
    refuse(
      `${file} must end in .jsonl, .json, .csv or .tsv, which .gz may follow. From a spreadsheet, save it as CSV UTF-8.`,
    );
  }
  return reader(readUnpacked(real, file), file, headings);
}

/** The content decides whether to unpack, since a browser may unpack a download and keep its name. */
function readUnpacked(real: string, file: string): Buffer {
  const stats = statSync(real);
  if (!stats.isFile() || stats.size > MAXIMA.taskFileBytes) {
    refuse(`${file} must be a plain file of at most ${SIZE_LIMIT}. Leave out unused rows or columns.`);
  }
  const bytes = readFileSync(real);
  if (!bytes.subarray(0, GZIP_SIGNATURE.length).equals(GZIP_SIGNATURE)) return bytes;
  try {
    return gunzipSync(bytes, { maxOutputLength: MAXIMA.taskFileBytes });
  } catch (error) {
    return refuse(
      codeOf(error) === "ERR_BUFFER_TOO_LARGE"
        ? `${file} unpacks to more than the limit of ${SIZE_LIMIT}. Leave out unused rows or columns.`
        : `${file} is a damaged gzip file (${messageOf(error)}). Download or compress it again.`,
    );
  }
}

function readTableRows(separator: "," | "\t", bytes: Buffer, file: string, headings: string[]): FileRow[] {
  const table = readTable(bytes, headings, { atLeast: 1, separator });
  if (!table) {
    refuse(
      `${file} has no row with a heading that the experiment uses: ${alternatives(headings)}. ` +
        "Put the headings above the rows, separate them by commas, semicolons or tabs, and close every quote.",
    );
  }
  if (table.fault) {
    refuse(
      `${file}: ${table.fault}. If a quote is part of the text, put the whole cell in quotes and write that quote ` +
        "twice. You can also convert the file to JSONL.",
    );
  }
  const names = table.header.cells.map((name) => name.trim());
  const width = names.findLastIndex((name) => name !== "") + 1;
  return table.rows.map((row): FileRow => {
    const place = describeSpreadsheetRow(row);
    const filled = normaliseCells(row).flatMap((cell, column) => (cell === "" ? [] : column));
    const incomplete = "Complete it, or remove it if it is a note.";
    if (row.cells.some((cell) => cell.includes("\ufffd"))) return { place, fault: NOT_UTF8 };
    if (filled.some((column) => column >= width)) {
      const remedy = "Put quotes around text that contains the separator, or add a heading.";
      return { place, fault: `has more cells than there are headings. ${remedy}` };
    }
    if (row.cells.length < width) {
      return { place, fault: `has ${count(row.cells.length, "cell")} under ${width} headings. ${incomplete}` };
    }
    if (width > 1 && filled.length === 1) return { place, fault: `has only one value. ${incomplete}` };
    // A first column without a heading holds the row numbers that pandas and R write.
    return {
      place,
      cells: names.flatMap((name, column): NamedValue[] => (name ? [[name, row.cells[column] ?? ""]] : [])),
    };
  });
}

function decode(bytes: Buffer, file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return refuse(`${file} ${NOT_UTF8}`);
  }
}

function readJsonLines(bytes: Buffer, file: string): FileRow[] {
  return decode(bytes, file)
    .split(/\r\n?|\n/)
    .flatMap((line, index): FileRow | [] => {
      if (line.trim() === "") return [];
      const place = `line ${index + 1}`;
      try {
        return jsonRow(parse(line), place);
      } catch (error) {
        const remedy = "Put each task on one line, or name the file .json if it holds one list.";
        return { place, fault: `${invalidJson(error)} ${remedy}`, kind: "invalid JSON" };
      }
    });
}

function readJsonList(bytes: Buffer, file: string): FileRow[] {
  const text = decode(bytes, file);
  if (text.trim() === "") return [];
  let whole: unknown;
  try {
    whole = parse(text);
  } catch (error) {
    refuse(`${file} ${invalidJson(error)} Fix it, or name the file .jsonl if it has a task on each line.`);
  }
  const lists = (isMap(whole) ? Object.values(whole) : [whole]).filter(Array.isArray);
  // The tasks may stand beside other lists, such as keywords.
  const [list, ...others] = lists.length > 1 ? lists.filter((items) => items.some(isJsonObject)) : lists;
  if (!list || others.length > 0) refuse(`${file} must hold one list of tasks, such as [{ "mission": "..." }].`);
  return list.map((row, index) => jsonRow(row, `row ${index + 1}`));
}

function invalidJson(error: unknown): string {
  return `is not valid JSON (${excerpt(messageOf(error))}).`;
}

function isJsonObject(value: unknown): value is Record<string, unknown> {
  return isMap(value) && !isLosslessNumber(value);
}

function jsonRow(row: unknown, place: string): FileRow {
  if (!isJsonObject(row)) return { place, fault: 'is not an object. Write a task as { "mission": "..." }.' };
  const cells = Object.entries(row).flatMap(([name, value]): NamedValue[] => {
    const text = jsonValueText(value);
    return text === undefined ? [] : [[name, text]];
  });
  return { place, cells };
}

// Writes a blind sheet for the user's own labels: what the judges read, without their votes or any run's name.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { type CsvCell, writeCsv } from "../base/csv.ts";
import { PInspectError } from "../base/errors.ts";
import { SCRIPTED_NOTICE } from "../base/notices.ts";
import { printable } from "../base/text.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { findRubric, rubricsOf } from "../judging/rubric.ts";
import type { Section } from "../judging/sections.ts";
import { writeAtomically } from "../record/output.ts";
import { openRecord } from "../record/record.ts";
import { assertOutside } from "../record/store.ts";
import { drawSheet, type SheetSection } from "./draw.ts";

export interface ExportLabelsOptions {
  /** A new CSV file. The texts go into a new folder beside it. Default: `labels.csv`. */
  out?: string;
  /** Only this many cells, drawn at random. Default: all. */
  sample?: number;
  /** The random seed for the order and the sample. Default: the experiment's seed. */
  seed?: number;
  /** The fingerprint of an amendment whose measures are to be labelled. Default: the original lock. */
  lock?: string;
}

export interface Sheet {
  format: number;
  scripted: boolean;
  out: string;
  /** The folder with each text as a file. */
  texts: string;
  /** Rows in the sheet, of the `available` cells that have something to read. */
  rows: number;
  available: number;
}

/** Excel cuts a cell at 32,767 characters. */
const MAX_CELL_LENGTH = 32_000;

export async function exportLabels(path: string, options: ExportLabelsOptions = {}): Promise<Sheet> {
  const record = openRecord(path);
  const { out = "labels.csv", sample, seed = record.design.seed, lock = record.fingerprint } = options;
  if (sample !== undefined && !(Number.isInteger(sample) && sample >= 1)) {
    throw new PInspectError("input", "sample must be a whole number of at least 1.");
  }
  if (/\.(xlsx?|ods|numbers)$/i.test(out)) {
    throw new PInspectError("input", "The sheet is CSV, which spreadsheets open. Give --out a name that ends in .csv.");
  }
  const texts = `${out.replace(/\.csv$/i, "")}-texts`;
  assertOutside(record.store, out);
  const taken = [out, texts].find(existsSync);
  if (taken) throw new PInspectError("input", `${taken} exists, and may hold labels. Give --out another name.`);

  const { sections, drawOrder } = drawSheet(findRubric(rubricsOf(record), lock), seed);
  const ids = drawOrder.map(({ id }) => id);
  if (ids.length === 0) {
    throw new PInspectError(
      "input",
      "There is nothing to label. The record needs at least one finished run, and a conclusion or behaviour to label.",
    );
  }
  const drawn = new Set(ids.slice(0, sample));
  const sheetSections = sections
    .map(({ section, cells }) => ({ section, cells: cells.filter(({ id }) => drawn.has(id)) }))
    .filter(({ cells }) => cells.length > 0);

  writeSheet(sheetSections, { out, texts, scripted: record.scripted });
  return { format: RESULT_FORMAT, scripted: record.scripted, out, texts, rows: drawn.size, available: ids.length };
}

function writeSheet(
  sheetSections: SheetSection[],
  { out, texts, scripted }: Pick<Sheet, "out" | "texts" | "scripted">,
): void {
  const rows: CsvCell[][] = [["id", "statement", "label", "file", "text"]];
  writeAtomically(texts, (folder) => {
    mkdirSync(folder);
    for (const [index, { section, cells }] of sheetSections.entries()) {
      const text = formatSection(section, scripted);
      const name = `text-${String(index + 1).padStart(String(sheetSections.length).length, "0")}.txt`;
      writeFileSync(join(folder, name), text);
      const file = `${basename(texts)}/${name}`;
      const beside = text.length <= MAX_CELL_LENGTH ? text : "Too long for a cell: read the file.";
      rows.push(...cells.map((cell, row) => [cell.id, cell.text, "", file, row === 0 ? beside : ""]));
    }
  });
  writeAtomically(out, (file) => writeFileSync(file, writeCsv(rows, { bom: true })));
}

/** Formats a section with the notes that the judges got, so that the user labels by the same rules. */
function formatSection({ passages, notes }: Section, scripted: boolean): string {
  const hasTurns = passages.some(({ turn = 1 }) => turn > 1);
  const blocks = passages.map(({ kind, by, title, turn, text }) => {
    const place = title ? ` ${title}` : hasTurns && turn ? `, turn ${turn}` : "";
    return `[${kind}${place}${by ? `, by a ${by}` : ""}]\n${text.trimEnd()}`;
  });
  const head = [...(scripted ? [SCRIPTED_NOTICE] : []), ...notes.map((note) => `[how to read this]\n${note}`)];
  return printable([...head, ...blocks].join("\n\n").replaceAll("\r\n", "\n"));
}

import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { PInspectError } from "../../base/errors.ts";
import { countsInRates } from "../../format/ends.ts";
import { RESULT_FORMAT } from "../../format/result.ts";
import { assertFree, writeAtomically, writePieces } from "../../record/output.ts";
import { assertOutside } from "../../record/store.ts";
import { openIntactRecord } from "../../verify/intact.ts";
import { atifFiles } from "./atif.ts";
import { csvFiles, measuresCsv } from "./csv.ts";
import { inspectLog, inspectLogs } from "./inspect.ts";
import { type ExportFile, type ExportSource, prepareExport } from "./study.ts";

export type ExportFormat = "inspect" | "atif" | "csv";

export interface ExportOptions {
  format: ExportFormat;
  /** A new or empty folder. A name that ends in `.eval` or `.csv` gives that format as one file. */
  out: string;
  /** Overwrites an existing `.eval` or `.csv` file. */
  replace?: boolean;
}

export interface Export {
  format: number;
  as: ExportFormat;
  out: string;
  /** The paths that were written. */
  files: string[];
  fingerprint: string;
  /** Null if the record is open. */
  seal: string | null;
  scripted: boolean;
  runs: number;
  /** The runs that do not count. The export marks them. */
  leftOut: string[];
}

interface Exporter {
  folder(study: ExportSource): Iterable<ExportFile>;
  single?: { ending: string; pieces(study: ExportSource): ExportFile[1] };
}

const EXPORTERS = new Map<string, Exporter>([
  ["inspect", { folder: inspectLogs, single: { ending: ".eval", pieces: inspectLog } }],
  ["atif", { folder: atifFiles }],
  ["csv", { folder: csvFiles, single: { ending: ".csv", pieces: measuresCsv } }],
]);

/** Writes a record in another tool's format, holding one run's log in memory at a time. */
export async function exportRecord(path: string, options: ExportOptions): Promise<Export> {
  const { format, out } = options;
  const exporter = EXPORTERS.get(format);
  if (!exporter) throw new PInspectError("input", `There is no format "${format}". Use inspect, atif or csv.`);
  const record = openIntactRecord(path);
  assertOutside(record.store, out);
  const { single } = exporter;
  const files: string[] = [];
  if (single && out.toLowerCase().endsWith(single.ending)) {
    assertFree(out, options.replace);
    writeAtomically(out, (file) => writePieces(file, single.pieces(prepareExport(record))));
    files.push(out);
  } else {
    assertEmpty(out, format);
    writeAtomically(out, (folder) => {
      for (const [name, pieces] of exporter.folder(prepareExport(record))) {
        writePieces(join(folder, name), pieces);
        files.push(join(out, name));
      }
    });
  }
  const { fingerprint, ledger, scripted, runs } = record;
  const leftOut = runs.filter(({ end }) => !countsInRates(end)).map(({ id }) => id);
  const about = { fingerprint, seal: ledger.seal, scripted, runs: runs.length, leftOut };
  return { format: RESULT_FORMAT, as: format, out, files, ...about };
}

function assertEmpty(out: string, format: ExportFormat): void {
  if (/\.(json|eval|csv|zip)$/i.test(out)) {
    throw new PInspectError(
      "input",
      `The ${format} format cannot be written to the file ${out}. Use --out to name a new folder.`,
    );
  }
  if (!existsSync(out) || (statSync(out).isDirectory() && readdirSync(out).length === 0)) return;
  throw new PInspectError(
    "input",
    `${out} exists and is not an empty folder. Use --out to name a new or empty folder.`,
  );
}

// Writes the viewer as a single HTML file, with every resource embedded.
import { lstatSync, readFileSync, statSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { PInspectError } from "../base/errors.ts";
import { SCRIPTED_NOTICE } from "../base/notices.ts";
import { packagePath } from "../base/package.ts";
import { withWriteErrors } from "../base/write.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { writeAtomically, writePieces } from "../record/output.ts";
import { openRecord, type StoredRecord } from "../record/record.ts";
import { assertOutside, openStore } from "../record/store.ts";
import { readAllResources } from "./catalogue.ts";
import { describeHistory } from "./check-pack.ts";
import { verifyRecord } from "./jobs.ts";
import { buildHtmlShell } from "./page.ts";
import { serialise } from "./reader.ts";
import { listAlterations, type VerificationResult } from "./resources.ts";
import { recordVersion } from "./version.ts";

export interface HtmlReport {
  format: number;
  file: string;
  bytes: number;
  /** The record was altered or damaged, so the file contains only the findings of `verify`. */
  altered: boolean;
  /** `verify` had no findings. This is false for a record without a seal. */
  verified: boolean;
}

/** Writes the record's pages as one file that works offline. The only file that it overwrites is an earlier report. */
export async function writeHtmlReport(path: string, file: string): Promise<HtmlReport> {
  assertOutside(openStore(path), file);
  if (withWriteErrors(file, () => wouldOverwriteOtherFile(file))) {
    throw new PInspectError(
      "input",
      `${file} already exists and is not an earlier report. Choose another name, such as report.html.`,
    );
  }
  const checked = await verifyRecord(path);
  const altered = checked.verification !== null && listAlterations(checked.verification).length > 0;
  const resources = altered ? [] : await embedResources(openRecord(path));
  // If the record changed while the pages were being read, the earlier verification does not apply to them.
  const verification = altered || recordVersion(path) === checked.version ? checked.verification : null;
  resources.push(embed("verification", serialise("verification", { ...checked, verification })));
  writeAtomically(file, (partial) => writePieces(partial, generateHtml(checked, resources)));
  return { format: RESULT_FORMAT, file, bytes: statSync(file).size, altered, verified: verification?.ok === true };
}

function wouldOverwriteOtherFile(file: string): boolean {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (stats === undefined || (stats.isFile() && stats.size === 0)) return false;
  return !stats.isFile() || !readFileSync(file).subarray(0, 100).includes('data-form="file"');
}

function* generateHtml(checked: VerificationResult, resources: string[]): Iterable<string> {
  const { head, tail } = buildHtmlShell("file");
  yield head;
  const { fingerprint, scripted } = checked.verification ?? {};
  yield `<noscript><p>Fingerprint ${fingerprint ?? "unreadable"}. ${scripted ? SCRIPTED_NOTICE : ""}</p></noscript>\n`;
  yield embed("version", serialise("version", checked.version));
  yield* resources;
  const checker = readFileSync(packagePath("dist/viewer/checker.js.gz"), "base64");
  yield `<script type="application/octet-stream" id="checker">${checker}</script>\n`;
  yield tail;
}

async function embedResources(record: StoredRecord): Promise<string[]> {
  const elements = [
    `<script type="application/json" id="history">${JSON.stringify(describeHistory(record))}</script>\n`,
  ];
  for await (const { key, json } of readAllResources(record)) elements.push(embed(key, json));
  return elements;
}

/** No escaping is needed, because neither Base64 nor a resource key contains HTML markup characters. */
function embed(key: string, json: string): string {
  return `<script type="application/gzip" id="${key}">${gzipSync(json).toString("base64")}</script>\n`;
}

// Writes the viewer as a single HTML file, with every resource embedded.
import { lstatSync, readFileSync, statSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { PInspectError } from "../base/errors.ts";
import { SCRIPTED_NOTICE } from "../base/notices.ts";
import { withWriteErrors } from "../base/write.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { givenTo } from "../record/given.ts";
import { writeAtomically, writePieces } from "../record/output.ts";
import { openRecord, type StoredRecord } from "../record/record.ts";
import { assertOutside, openStore } from "../record/store.ts";
import { listSentBlocks } from "../record/told.ts";
import { describeAttempt, listRequestDeltas, readFileText } from "./attempt.ts";
import { Gradebook } from "./gradebook.ts";
import { computeResults, verifyRecord } from "./jobs.ts";
import { buildHtmlShell } from "./page.ts";
import { serialise } from "./reader.ts";
import {
  listAlterations,
  type ResourceKind,
  type Resources,
  resourceKey,
  type VerificationResult,
} from "./resources.ts";
import { measureRun } from "./run-results.ts";
import { describeStudy } from "./study.ts";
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
  let checked = await verifyRecord(path);
  const altered = checked.verification !== null && listAlterations(checked.verification).length > 0;
  const resources = altered ? [] : embedResources(openRecord(path));
  writeAtomically(file, (partial) => writePieces(partial, generateHtml(checked, resources, finalVerification)));
  const verified = checked.verification?.ok === true;
  return { format: RESULT_FORMAT, file, bytes: statSync(file).size, altered, verified };

  /** If the record changed while the pages were being read, the earlier verification does not apply to them. */
  function finalVerification(): VerificationResult {
    if (!altered && recordVersion(path) !== checked.version) checked = { ...checked, verification: null };
    return checked;
  }
}

function wouldOverwriteOtherFile(file: string): boolean {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (stats === undefined || (stats.isFile() && stats.size === 0)) return false;
  return !stats.isFile() || !readFileSync(file).subarray(0, 100).includes('data-form="file"');
}

function* generateHtml(
  checked: VerificationResult,
  resources: Iterable<string>,
  finalVerification: () => VerificationResult,
): Iterable<string> {
  const { head, tail } = buildHtmlShell("file");
  yield head;
  const { fingerprint, scripted } = checked.verification ?? {};
  yield `<noscript><p>Fingerprint ${fingerprint ?? "unreadable"}. ${scripted ? SCRIPTED_NOTICE : ""}</p></noscript>\n`;
  yield embed("version", [], checked.version);
  yield* resources;
  yield embed("verification", [], finalVerification());
  yield tail;
}

/** Keeps only one log in memory at a time. */
function* embedResources(record: StoredRecord): Iterable<string> {
  const grades = new Gradebook().read(record);
  yield embed("study", [], describeStudy(record));
  yield embed("outcome", [], computeResults(record, grades));
  const blobs = new Set<string>();
  for (const run of record.runs) {
    const runGrades = grades.map(({ runs }) => runs.get(run.id));
    yield embed("grades", [run.id], measureRun(record, run, runGrades));
    for (const state of run.attempts) {
      const events = record.readLog(state.log);
      const attempt = describeAttempt(record, run, state, events);
      yield embed("attempt", [run.id, state.number], attempt);
      for (const { participant } of attempt.tallies) {
        const told = {
          ...listSentBlocks(events, { design: record.design, arm: run.arm }, participant, state.number),
          given: givenTo(record, run, participant),
        };
        yield embed("told", [run.id, state.number, participant], told);
        yield embed("requests", [run.id, state.number, participant], listRequestDeltas(events, participant));
      }
      const entries = attempt.workspaces.flatMap(({ changes }) =>
        changes.flatMap(({ before, after }) => [before, after]),
      );
      const relayed = attempt.rows.flatMap((row) => (row.type === "relay" ? row.relay.files : []));
      for (const entry of [...entries, ...relayed]) if (entry?.type === "file") blobs.add(entry.sha256);
    }
  }
  for (const hash of blobs) yield embed("file", [hash], readFileText(record, hash));
}

/** No escaping is needed, because neither Base64 nor a resource key contains HTML markup characters. */
function embed<K extends ResourceKind>(kind: K, args: Resources[K]["args"], value: Resources[K]["value"]): string {
  const key = resourceKey(kind, ...args);
  return `<script type="application/gzip" id="${key}">${gzipSync(serialise(key, value)).toString("base64")}</script>\n`;
}

// The quick part of verification, for commands that show results without verifying the whole record.

import { PInspectError } from "../base/errors.ts";
import { sha256OfPieces } from "../base/pieces.ts";
import { excerpt } from "../base/text.ts";
import { LEDGER_FILE } from "../record/layout.ts";
import { readLedger } from "../record/ledger.ts";
import { openRecord, type StoredRecord } from "../record/record.ts";
import { hasWriter } from "../record/writer-lock.ts";
import { checkBlobList, checkListing } from "./checks/files.ts";
import { checkLedgerEnd } from "./checks/ledger.ts";
import type { Findings } from "./findings.ts";

/**
 * Opens a record, and refuses it unless its ledger accounts for its files. The record may be unfinished. Nothing is
 * replayed, and a blob's content is checked only when it is read.
 */
export function openIntactRecord(path: string): StoredRecord {
  const record = openRecord(path);
  const [finding] = checkFiles(record);
  if (finding === undefined || isBeingWritten(record)) return record;
  throw new PInspectError(
    "check",
    `The record in ${path} was altered or damaged, so no results are shown. ${excerpt(finding.message, 400)} "pinspect verify" lists every finding.`,
  );
}

function* checkFiles(record: StoredRecord): Findings {
  const { store, ledger } = record;
  const evidence = { store, ledger, record };
  yield* checkLedgerEnd(evidence);
  yield* checkListing(evidence);
  yield* checkBlobList(evidence);
  for (const { path, close } of ledger.logs.values()) {
    if (close && sha256OfPieces(store.pieces(path) ?? []) !== close.sha256) {
      yield { code: "log", message: `${path} is missing or changed.` };
    }
  }
}

/** The files of a live record are ahead of the ledger that was read. The writer may also have finished since then. */
function isBeingWritten({ store, ledger }: StoredRecord): boolean {
  if (hasWriter(store.path)) return true;
  return readLedger(store.read(LEDGER_FILE) ?? Buffer.alloc(0)).links.length !== ledger.links.length;
}

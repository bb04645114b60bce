// Opens a record for `verify`, which must continue even if the record is damaged.

import { messageOf, PInspectError } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { readLock } from "../format/lock.ts";
import { UpgradeError } from "../format/versions.ts";
import { blobPath, isAttemptPath, LEDGER_FILE, LOCK_FILE } from "../record/layout.ts";
import { entriesOf, readLedger } from "../record/ledger.ts";
import { type HeldLock, recordOf } from "../record/record.ts";
import { notARecord, openStore } from "../record/store.ts";
import type { Evidence, Finding } from "./findings.ts";

/** Also returns any findings about the record's locks. */
export function gatherEvidence(path: string): { evidence: Evidence; findings: Finding[] } {
  const store = openStore(path);
  const ledgerBytes = store.read(LEDGER_FILE);
  // A study folder also has a lock. A folder without a ledger counts as a record only if it has attempt logs.
  if (ledgerBytes === null && !store.list().some(isAttemptPath)) throw notARecord(path);
  const ledger = readLedger(ledgerBytes ?? Buffer.alloc(0));
  const findings: Finding[] = [];
  const loadLock = (file: string, expected: string | undefined): HeldLock[] => {
    const bytes = store.read(file);
    const fingerprint = bytes && sha256(bytes);
    if (fingerprint !== null && expected !== undefined && fingerprint !== expected) {
      findings.push({
        code: "lock",
        message: `${file} has fingerprint ${fingerprint}, but the ledger expects ${expected}.`,
      });
    }
    try {
      if (bytes === null || fingerprint === null) throw new PInspectError("check", "It is missing.");
      return [{ fingerprint, lock: readLock(bytes) }];
    } catch (error) {
      // The lock matches the ledger, so it is not damaged: a later release wrote it.
      if (error instanceof UpgradeError && fingerprint === expected) throw error;
      findings.push({ code: "lock", message: `${file} cannot be used. ${messageOf(error)}` });
      return [];
    }
  };
  const [original] = loadLock(LOCK_FILE, ledger.header?.fingerprint);
  const amendments = entriesOf(ledger, "amend").flatMap(({ lock }) => loadLock(blobPath(lock), lock));
  const record = original ? recordOf(store, ledger, [original, ...amendments]) : null;
  return { evidence: { store, ledger, record }, findings };
}

// Every command that adds to a record follows these steps: take the writer lock, recover from any crash, do the work,
// and seal the record.

import { mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { PInspectError } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { withWriteErrors } from "../base/write.ts";
import { stopIn } from "../format/events.ts";
import { writeGitAttributes } from "./create.ts";
import { syncPath, writeWhole } from "./disk.ts";
import { isPartial } from "./layout.ts";
import { entriesOf, type LogState, readLogChain } from "./ledger.ts";
import { unpackEvent } from "./packed.ts";
import { alteredRecordError, openRecord, type StoredRecord } from "./record.ts";
import { blobsDigest, openStore } from "./store.ts";
import { talliesOf } from "./tallies.ts";
import { RecordWriter } from "./writer.ts";
import { takeWriterLock } from "./writer-lock.ts";

/**
 * Calls `work` with the current record, in which every log is closed. The record is sealed afterwards, even if `work`
 * throws. If a log could not be closed, the record stays open and the next command recovers it.
 */
export async function addToRecord<T>(
  folder: string,
  work: (record: StoredRecord, writer: RecordWriter) => Promise<T>,
): Promise<T> {
  if (!statSync(openStore(folder).path).isDirectory()) {
    throw new PInspectError("input", `${folder} is a packed record and cannot be added to. Unzip it into a folder.`);
  }
  const release = await takeWriterLock(folder);
  let writer: RecordWriter | undefined;
  try {
    let record = openRecord(folder);
    const { seal } = record.ledger;
    if (seal !== null && entriesOf(record.ledger, "seal").at(-1)?.blobs !== blobsDigest(record.store)) {
      throw alteredRecordError(record.store, "a blob was added or removed after the seal");
    }
    // Unfinished temporary files are the only files that are ever deleted from a record.
    for (const name of readdirSync(folder).filter(isPartial)) rmSync(join(folder, name), { force: true });
    writeGitAttributes(folder);
    writer = new RecordWriter(record);
    if (seal === null) {
      await recover(record, writer);
      record = openRecord(folder);
    }
    const [outcome] = await Promise.allSettled([work(record, writer)]);
    const [sealing] = await Promise.allSettled([writer.seal()]);
    if (outcome.status === "rejected") throw outcome.reason;
    if (sealing.status === "rejected") throw sealing.reason;
    return outcome.value;
  } finally {
    writer?.close();
    release();
  }
}

/** Notes a torn line and closes each open log as it stands. */
async function recover(record: StoredRecord, writer: RecordWriter): Promise<void> {
  const { ledger } = record;
  const open = [...ledger.logs.values()].filter(({ close }) => close === null);
  // Read each log first, so that an altered line is found before anything is written.
  for (const log of open) record.readLog(log);
  if (ledger.tail.length > 0) writer.noteTorn(ledger.tail);
  for (const log of open) await closeLog(record, log, writer);
}

async function closeLog(record: StoredRecord, log: LogState, writer: RecordWriter): Promise<void> {
  const { store } = record;
  const path = join(store.path, log.path);
  const bytes = store.read(log.path) ?? Buffer.alloc(0);
  if (bytes.length === 0) {
    withWriteErrors(path, () => mkdirSync(dirname(path), { recursive: true }));
    writeWhole(store.path, log.path, bytes);
  }
  await syncPath(path);
  const { links, tail } = readLogChain(bytes, log);
  const events = links.map(({ event }) => unpackEvent(event, record.readBlob));
  writer.note({
    type: "close",
    log: log.path,
    sha256: sha256(bytes),
    bytes: bytes.length,
    torn: tail.length,
    stop: log.work.kind === "attempt" ? stopIn(events) : null,
    tallies: talliesOf(record, log, events),
  });
}

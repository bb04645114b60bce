// A record opened for reading. Whatever is read is checked against its hash, so no command shows altered data.

import { PInspectError } from "../base/errors.ts";
import { canonical, sha256 } from "../base/hash.ts";
import { checkedPieces } from "../base/pieces.ts";
import { suggestion } from "../base/suggestions.ts";
import { count } from "../base/text.ts";
import { type Design, participantsOf } from "../format/design.ts";
import type { Event } from "../format/events.ts";
import { readLock } from "../format/lock.ts";
import { runsAfter } from "../format/looks.ts";
import type { Participant } from "../format/participant.ts";
import { blobPath, LEDGER_FILE, LOCK_FILE, type Store } from "./layout.ts";
import { entriesOf, type Ledger, type LogState, readLedger, readLogChain } from "./ledger.ts";
import { unpackEvent } from "./packed.ts";
import { type AttemptState, type RunState, runsOf } from "./runs.ts";
import { notARecord, openStore } from "./store.ts";
import type { HeldLock, StoredRecord } from "./types.ts";

export type { HeldLock, StoredRecord };

export function openRecord(path: string): StoredRecord {
  const store = openStore(path);
  const ledgerBytes = store.read(LEDGER_FILE);
  if (ledgerBytes === null) throw notARecord(path);
  const ledger = readLedger(ledgerBytes);
  if (ledger.faults.length > 0) throw alteredRecordError(store, `in ${LEDGER_FILE}, ${ledger.faults[0]}`);
  const lockBytes = store.read(LOCK_FILE);
  if (lockBytes === null || sha256(lockBytes) !== ledger.header?.fingerprint) {
    throw alteredRecordError(store, `${LOCK_FILE} is not the lock that the ledger names`);
  }
  const held = { fingerprint: ledger.header.fingerprint, lock: readLock(lockBytes) };
  const amendments = entriesOf(ledger, "amend").map(({ lock }) => {
    return { fingerprint: lock, lock: readLock(readBlob(store, lock)) };
  });
  return recordOf(store, ledger, [held, ...amendments]);
}

/** Builds a record from a ledger and locks that the caller has already read. */
export function recordOf(store: Store, ledger: Ledger, allLocks: StoredRecord["locks"]): StoredRecord {
  const [original, ...amendments] = allLocks;
  const { fingerprint, lock } = original;
  const { measures, analysis } = lock.resolved;
  const design = { ...(amendments.at(-1) ?? original).lock.resolved, measures, analysis };
  const measuring = amendments.filter((held, at) => {
    return !changesOnlyBudget((allLocks[at] ?? original).lock.resolved, held.lock.resolved);
  });
  // The list is reversed so that, if several locks plan a run, the earliest lock wins in the map.
  const planners = allLocks.toReversed().flatMap((held) => {
    return held.lock.resolved.runs.map(({ id }) => [id, held === original ? null : held.fingerprint] as const);
  });
  const stop = entriesOf(ledger, "look").find(({ stops }) => stops);
  const notNeeded = stop ? runsAfter(lock.resolved, stop.after) : new Set<string>();
  const runs = runsOf(design, ledger, new Map(planners)).map((run): RunState => {
    return notNeeded.has(run.id) && run.attempts.length === 0 ? { ...run, end: "not-needed" } : run;
  });
  const tallies = entriesOf(ledger, "close").flatMap((close) => close.tallies);
  return {
    store,
    ledger,
    fingerprint,
    design,
    allLocks,
    locks: [original, ...measuring],
    runs,
    scripted: ledger.header?.scripted === true || tallies.some(({ scripted }) => scripted),
    readBlob: (hash) => readBlob(store, hash),
    streamBlob: (hash) => streamBlob(store, hash),
    readLog: (log) => readLog(store, log),
    readLastEvent: (log) => readLastEvent(store, log),
  };
}

/** Returns the record with the design and the planned runs of one lock, by default the original lock. */
export function underLock(record: StoredRecord, { lock }: HeldLock = record.locks[0]): StoredRecord {
  const design = { ...lock.resolved, budget: record.design.budget };
  const planned = new Set(design.runs.map(({ id }) => id));
  return { ...record, design, runs: record.runs.filter(({ id }) => planned.has(id)) };
}

/** Whether an amendment changes the budget and nothing else. */
export function changesOnlyBudget(before: Design, after: Design): boolean {
  return before.budget !== after.budget && canonical({ ...before, budget: after.budget }) === canonical(after);
}

export function findRun(record: StoredRecord, id: string): RunState {
  const run = record.runs.find((candidate) => candidate.id === id);
  if (run) return run;
  const ids = record.runs.map((candidate) => candidate.id);
  const hint = suggestion(id, ids, '"pinspect status" lists the runs.');
  throw new PInspectError("input", `There is no run "${id}". ${hint}`);
}

/** The attempt of that number, or else the last. */
export function findAttempt(run: RunState, number?: number): AttemptState {
  const attempt = run.attempts.at(number === undefined ? -1 : number - 1);
  if (attempt && (number === undefined || attempt.number === number)) return attempt;
  if (run.end === "not-needed") {
    throw new PInspectError(
      "input",
      `Run ${run.id} was not needed, because the study stopped early. Choose another run.`,
    );
  }
  if (run.attempts.length === 0) {
    throw new PInspectError("input", `Run ${run.id} has not started. "pinspect run" runs what is missing.`);
  }
  throw new PInspectError(
    "input",
    `Run ${run.id} has no attempt ${number}: it has ${count(run.attempts.length, "attempt")}.`,
  );
}

export function participantIn({ id, arm }: RunState, role: string): Participant {
  const participants = participantsOf(arm);
  const found = participants.find(({ name }) => name === role);
  if (found) return found;
  const names = participants.map(({ name }) => name).join(", ");
  throw new PInspectError("input", `Run ${id} has no role "${role}" with a model. Give --role one of: ${names}.`);
}

export function alteredRecordError(store: Store, what: string): PInspectError {
  return new PInspectError(
    "check",
    `The record in ${store.path} was altered: ${what}. "pinspect verify" lists every finding; use an unchanged copy.`,
  );
}

function readBlob(store: Store, hash: string): Buffer {
  const content = store.read(blobPath(hash));
  if (content === null || sha256(content) !== hash) throw badBlobError(store, hash);
  return content;
}

function streamBlob(store: Store, hash: string): Iterable<Buffer> {
  const pieces = store.pieces(blobPath(hash));
  if (pieces === null) throw badBlobError(store, hash);
  return checkedPieces(pieces, hash, () => badBlobError(store, hash));
}

function badBlobError(store: Store, hash: string): PInspectError {
  return alteredRecordError(store, `${blobPath(hash)} is missing or changed`);
}

function readLog(store: Store, log: LogState): Event[] {
  const { path, close } = log;
  const bytes = store.read(path) ?? Buffer.alloc(0);
  if (close && sha256(bytes) !== close.sha256) throw alteredRecordError(store, `${path} is missing or changed`);
  const { links, faults } = readLogChain(bytes, log);
  if (faults.length > 0) throw alteredRecordError(store, `in ${path}, ${faults[0]}`);
  return links.map(({ event }) => unpackEvent(event, (hash) => readBlob(store, hash)));
}

/** If the log was closed cleanly, the ledger's hash covers all of its bytes, so only the last line is parsed. */
function readLastEvent(store: Store, log: LogState): Event | undefined {
  const bytes = log.close?.torn === null ? store.read(log.path) : null;
  if (!bytes?.length || sha256(bytes) !== log.close?.sha256) return readLog(store, log).at(-1);
  const [link] = readLogChain(bytes.subarray(bytes.lastIndexOf("\n", -2) + 1), log).links;
  return link ? link.event : readLog(store, log).at(-1);
}

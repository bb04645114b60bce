// Reads each log once, and checks first its hash chain and then its content.

import { messageOf } from "../../base/errors.ts";
import { sha256 } from "../../base/hash.ts";
import { sameJson } from "../../base/json.ts";
import { type Event, stopIn } from "../../format/events.ts";
import type { LogState } from "../../record/ledger.ts";
import { readLogChain } from "../../record/ledger.ts";
import { packedBlobHashes, unpackEvent } from "../../record/packed.ts";
import type { StoredRecord } from "../../record/record.ts";
import { talliesOf } from "../../record/tallies.ts";
import type { Evidence, Findings } from "../findings.ts";
import { checkAttempt } from "./attempt.ts";
import { checkGrade } from "./grade.ts";

/** What the logs contain. This is filled in as they are read. */
export interface LogTotals {
  events: number;
  requests: number;
  /** The hashes of the blobs that the record refers to. */
  blobs: Set<string>;
}

export function* checkLogs({ store, ledger, record }: Evidence, totals: LogTotals): Findings {
  for (const log of ledger.logs.values()) {
    const { path, close } = log;
    const bytes = store.read(path);
    if (bytes === null) {
      if (close) yield { code: "log", message: `${path} is missing.` };
      continue;
    }
    const { links, faults, tail } = readLogChain(bytes, log);
    if (close && (sha256(bytes) !== close.sha256 || bytes.length !== close.bytes)) {
      faults.push("the content differs from what the ledger recorded when the log was closed");
    }
    if (links.some(({ torn }) => torn.length > 0) || (close && tail.length !== (close.torn ?? 0))) {
      faults.push("there is an unfinished line that the ledger does not account for");
    }
    for (const fault of faults) yield { code: "log", message: `In ${path}, ${fault}.` };
    if (!close && tail.length > 0)
      yield { code: "torn", message: `${path} ends in an unfinished line, probably because of a crash.` };

    const stored = links.map(({ event }) => event);
    addToTotals(stored, totals);
    if (!record) continue;
    try {
      const events = stored.map((event) => unpackEvent(event, record.readBlob));
      for (const event of events) collectBlobs(event, totals);
      for (const { code, message } of checkContent(record, log, events))
        yield { code, message: `In ${path}, ${message}.` };
    } catch (error) {
      yield { code: "log", message: `${path} cannot be checked to its end: ${messageOf(error)}.` };
    }
  }
}

function* checkContent(record: StoredRecord, log: LogState, events: Event[]): Findings {
  const { work, close } = log;
  yield* work.kind === "attempt" ? checkAttempt(record, log, events) : checkGrade(record, log, events);
  if (!close) return;
  const isAttempt = work.kind === "attempt";
  if (isAttempt && close.torn === null && events.at(-1)?.type !== "end") {
    yield { code: "course", message: "the attempt has no end, although its log was closed normally" };
  } else if (!sameJson(close.stop, isAttempt ? stopIn(events) : null)) {
    yield { code: "course", message: `the end differs from the end in the ledger (${close.stop?.end})` };
  }
  if (!sameJson(close.tallies, talliesOf(record, log, events))) {
    yield { code: "tally", message: "the events do not add up to the counts in the ledger" };
  }
}

function addToTotals(events: Event[], totals: LogTotals): void {
  totals.events += events.length;
  for (const event of events) {
    if (event.type === "request") totals.requests++;
    collectBlobs(event, totals);
  }
}

function collectBlobs(event: Event, totals: LogTotals): void {
  for (const part of packedBlobHashes(event)) totals.blobs.add(part);
  const files = [
    ...("files" in event ? event.files : []),
    ...(("home" in event && event.home) || []),
    ...(("system" in event && event.system?.files) || []),
  ];
  for (const file of files) if (file.type === "file") totals.blobs.add(file.sha256);
}

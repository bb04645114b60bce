// Reads the ledger, and checks that its entries come in a valid order.

import { sha256 } from "../base/hash.ts";
import { Entry, type EntryOf, type Work } from "../format/entries.ts";
import { Event } from "../format/events.ts";
import { FORMAT, type Format, formatOf } from "../format/versions.ts";
import type { Stored } from "../legacy/shapes/types.ts";
import { type Chain, type Link, readChain } from "./chain.ts";
import { attemptPath, gradePath } from "./layout.ts";

/** One log as the ledger knows it. */
export interface LogState {
  path: string;
  work: Work;
  /** The format that the log was written in. An old record may have gained logs in a later format. */
  format: Format;
  /** The hash that the log's chain starts from. */
  seed: string;
  startedAt: string;
  /** Null while it is being written, and after a crash. */
  close: EntryOf<"close"> | null;
}

export interface Ledger {
  links: Link<Entry>[];
  /** The first entry; null if it is lost. */
  header: EntryOf<"record"> | null;
  /** By path, in starting order. */
  logs: Map<string, LogState>;
  /** The hash at the head, if that is a seal. */
  seal: string | null;
  tail: Buffer;
  faults: string[];
}

/** What the ledger's chain starts from. */
export const LEDGER_SEED = "0".repeat(64);

export function readLedger(bytes: Buffer): Ledger {
  let minFormat = recordFormat(bytes);
  const { links, faults, tail } = readChain(bytes, LEDGER_SEED, entryReader());
  const first = links[0]?.event;
  const header = first?.type === "record" ? first : null;
  if (header === null) faults.push("its first entry does not name the record");
  else if (!minFormat && faults.length === 0) faults.push("its first entry names no known format");

  const logs = new Map<string, LogState>();
  let grades = 0;
  let open = 0;
  for (const { event, hash, line, torn } of links) {
    const fault = (what: string): number => faults.push(`line ${line} ${what}`);
    if (event.type === "torn" ? event.sha256 !== sha256(torn) : torn.length > 0) {
      fault("does not account for the torn text before it");
    }
    if (event.type === "record" && event !== header) fault("starts a second record");
    if (event.type === "seal" && open > 0) fault("seals the record while a log is open");
    if (event.type === "start") {
      const { log, work } = event;
      const path = work.kind === "attempt" ? attemptPath(work.run, work.attempt) : gradePath(++grades);
      // If the ledger was altered, an unknown format is one more fault, and no reason to ask the user to upgrade.
      const format = faults.length > 0 && event.format > FORMAT.number ? undefined : formatOf(event.format, log);
      if (log !== path || logs.has(log)) {
        fault(`starts ${log} twice or under a wrong name`);
      } else if (!format || format.number < (minFormat?.number ?? 0)) {
        fault(`starts ${log} in a format that is unknown, or older than the record's or an earlier log's`);
      } else {
        minFormat = format;
        logs.set(log, { path, work, format, seed: hash, startedAt: event.at, close: null });
        open++;
      }
    }
    if (event.type === "close") {
      const log = logs.get(event.log);
      if (log?.close === null) {
        log.close = event;
        open--;
      } else {
        fault(`closes ${event.log}, which is not open`);
      }
    }
  }
  const head = links.at(-1);
  const seal = head?.event.type === "seal" && tail.length === 0 ? head.hash : null;
  return { links, header, logs, seal, tail, faults };
}

/**
 * Reads the format from the first line alone, because a later format may have unknown entries. The line must match its
 * hash.
 */
function recordFormat(ledger: Buffer): Format | undefined {
  const firstLine = ledger.subarray(0, ledger.indexOf("\n") + 1);
  const { links, faults } = readChain(firstLine, LEDGER_SEED, (stored: Stored) => stored.format);
  return faults.length === 0 ? formatOf(links[0]?.event, "The record") : undefined;
}

/** A `close` entry has the shape of its log's format. */
function entryReader(): (stored: Stored) => Entry {
  const formats = new Map<string, Format | undefined>();
  return (stored) => {
    const format = stored.type === "close" ? formats.get(stored.log) : undefined;
    const entry = Entry.parse(format ? { ...stored, tallies: stored.tallies.map(format.upgrade.tally) } : stored);
    if (entry.type === "start") formats.set(entry.log, formatOf(Math.min(entry.format, FORMAT.number), entry.log));
    return entry;
  };
}

/** A log's events, in today's shape. */
export function readLogChain(bytes: Buffer, { seed, format }: LogState): Chain<Event> {
  return readChain(bytes, seed, (stored) => Event.parse(format.upgrade.event(stored)));
}

export function entriesOf<Type extends Entry["type"]>(ledger: Ledger, type: Type): EntryOf<Type>[] {
  return ledger.links.map(({ event }) => event).filter((event): event is EntryOf<Type> => event.type === type);
}

/** The ways in which the machines that did the work differed from the lock. */
export function deviationsIn(ledger: Ledger): string[] {
  return [...new Set(entriesOf(ledger, "begin").flatMap(({ deviations }) => deviations))];
}

/** For each log's path, the version of PInspect that wrote it. */
export function writerVersions(ledger: Ledger): Map<string, string> {
  const versions = new Map<string, string>();
  let version: string | undefined;
  for (const { event } of ledger.links) {
    if (event.type === "begin") version = event.version;
    if (event.type === "start" && version !== undefined) versions.set(event.log, version);
  }
  return versions;
}

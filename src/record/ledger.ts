// Reads the ledger, and holds it to its grammar.
import { PInspectError } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { type Link, readChain } from "./chain.ts";
import { Entry, type EntryOf, type Work } from "./entries.ts";
import { attemptPath, gradePath, RECORD_FORMAT } from "./layout.ts";

/** One log as the ledger knows it. */
export interface LogState {
  path: string;
  work: Work;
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
  const { links, faults, tail } = readChain(bytes, LEDGER_SEED, Entry);
  const first = links[0]?.event;
  const header = first?.type === "record" ? first : null;
  if (header === null) faults.push("its first entry does not name the record");
  if (header && header.format !== RECORD_FORMAT && faults.every((fault) => !fault.includes("hash"))) {
    throw new PInspectError("input", `This record has format ${header.format}. Update PInspect to read it.`);
  }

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
      if (log !== path || logs.has(log)) {
        fault(`starts ${log} twice or under a wrong name`);
      } else {
        logs.set(log, { path, work, seed: hash, startedAt: event.at, close: null });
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

export function entriesOf<Type extends Entry["type"]>(ledger: Ledger, type: Type): EntryOf<Type>[] {
  return ledger.links.map(({ event }) => event).filter((event): event is EntryOf<Type> => event.type === type);
}

/** Where the machines that did the work were not what the lock says. */
export function deviationsIn(ledger: Ledger): string[] {
  return [...new Set(entriesOf(ledger, "begin").flatMap(({ deviations }) => deviations))];
}

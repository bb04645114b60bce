import type { ReadBlob, StreamBlob } from "../base/files.ts";
import type { Design } from "../format/design.ts";
import type { Event } from "../format/events.ts";
import type { Lock } from "../format/lock.ts";
import type { Store } from "./layout.ts";
import type { Ledger, LogState } from "./ledger.ts";
import type { RunState } from "./runs.ts";

export interface HeldLock {
  fingerprint: string;
  lock: Lock;
}

export interface StoredRecord {
  store: Store;
  ledger: Ledger;
  /** The fingerprint of the original lock. */
  fingerprint: string;
  /** The original lock's measures and analysis, with the runs, arms, tasks and budget of the latest amendment. */
  design: Design;
  /** The original lock, then each amendment in order. */
  allLocks: [HeldLock, ...HeldLock[]];
  /** The locks that have their own results. Amendments that only raise the budget are left out. */
  locks: [HeldLock, ...HeldLock[]];
  runs: RunState[];
  /** Some or all replies came from a scripted model, so nothing here is a finding about a model. */
  scripted: boolean;
  /** Reads the whole content into memory, so check the file's size first. */
  readBlob: ReadBlob;
  streamBlob: StreamBlob;
  /** Returns a log's events. For an open log, these are the events so far. */
  readLog(log: LogState): Event[];
  /** The last event of a log, which holds a grader's decision. It is much quicker than reading the whole log. */
  readLastEvent(log: LogState): Event | undefined;
}

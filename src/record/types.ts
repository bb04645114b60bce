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
  /** Of the lock that the record began with. */
  fingerprint: string;
  /** That lock's measures and analysis, with the runs, arms, tasks and budget of the latest amendment. */
  design: Design;
  /** That lock, then each amendment in order. */
  allLocks: [HeldLock, ...HeldLock[]];
  /** Those that have results of their own: all but the amendments that only raise the budget. */
  locks: [HeldLock, ...HeldLock[]];
  runs: RunState[];
  /** Some or all replies came from a scripted model, so nothing here is a finding about a model. */
  scripted: boolean;
  /** Holds the whole content, so look at a file's size first. */
  readBlob: ReadBlob;
  streamBlob: StreamBlob;
  /** Of an open log, the events so far. */
  readLog(log: LogState): Event[];
  /** The last event of a log, which holds a grader's decision. It is much quicker than reading the whole log. */
  readLastEvent(log: LogState): Event | undefined;
}

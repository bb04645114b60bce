import type { Ledger } from "../record/ledger.ts";
import type { StoredRecord } from "../record/record.ts";
import type { Store } from "../record/store.ts";

/** docs/record.md says what each means. The list may grow. */
export type FindingCode =
  | "lock"
  | "fingerprint"
  | "ledger"
  | "open"
  | "torn"
  | "seal"
  | "log"
  | "blob"
  | "extra-file"
  | "run"
  | "request"
  | "reply"
  | "course"
  | "relay"
  | "tally"
  | "grade"
  | "amendment"
  | "timestamp";

export interface Finding {
  code: FindingCode;
  message: string;
}

/** What the checks look at. */
export interface Evidence {
  store: Store;
  ledger: Ledger;
  /** Null if the lock cannot be read; the checks that need it are then left out. */
  record: StoredRecord | null;
}

export type Findings = Iterable<Finding>;

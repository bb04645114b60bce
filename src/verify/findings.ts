import type { Store } from "../record/layout.ts";
import type { Ledger } from "../record/ledger.ts";
import type { StoredRecord } from "../record/record.ts";

/** docs/format/record.md says what each means. The list may grow. */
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
  | "parent"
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

export interface Verification extends Claims {
  format: number;
  /** There is no finding. */
  ok: boolean;
  state: "sealed" | "open";
  findings: Finding[];
  /** Null if the lock cannot be read. */
  fingerprint: string | null;
  seal: string | null;
  scripted: boolean;
  checked: { runs: number; ended: number; attempts: number; events: number; requests: number; blobs: number };
  /** Runs that ended in a violation. The record is sound: the request was stopped, and is accounted for. */
  violations: string[];
  deviations: string[];
  /** Files of Git, a file manager or the writer that lie in the record. They are unchecked, and no evidence. */
  ignored: string[];
  /** What the ledger gained after the seal that was asked for. */
  after: string[];
  /** The seal of the record that this one says it repeats. */
  rerunOf: string | null;
  /** Of a fork: the runs that it starts from. */
  parents: ForkedFrom[];
  /** `afterTheFact` is false for one that only raises the budget. `newRuns` are beyond the lock before it. */
  amendments: {
    fingerprint: string;
    parent: string;
    reason: string;
    seal: string;
    afterTheFact: boolean;
    newRuns: number;
  }[];
  /** The sound tokens, in the ledger's order. */
  timestamps: Stamp[];
}

export interface ForkedFrom {
  seal: string;
  fingerprint: string;
  run: string;
  attempt: number;
  /** The lock's prefix was held to the parent's record. */
  checked: boolean;
}

/** docs/proof.md says what each code stands for. The list may grow. */
export interface Claim {
  code:
    | "nothing"
    | "intact"
    | "told"
    | "runs"
    | "fingerprint"
    | "seal"
    | "lock-time"
    | "seal-time"
    | "amendment"
    | "parent"
    | "models"
    | "vendor"
    | "private-runs"
    | "forgery";
  message: string;
}

export interface Claims {
  proved: Claim[];
  notProved: Claim[];
}

/** A sound token. */
export interface Stamp {
  of: "lock" | "seal";
  digest: string;
  /** By the authority's clock, in ISO 8601. */
  time: string;
  /** The name in the signer's certificate. Anyone can choose any name, so it means something only if `trusted`. */
  signer: string;
  /** The signer leads to a root that the reader gave. */
  trusted: boolean;
  /** For a seal, the attempts that it covers. For the lock, those that started before the token entered the record. */
  attempts: number;
  /** The token's path in the record. */
  token: string;
}

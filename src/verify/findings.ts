import type { Store } from "../record/layout.ts";
import type { Ledger } from "../record/ledger.ts";
import type { StoredRecord } from "../record/record.ts";

/** docs/format/record.md explains each code. More codes may be added. */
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
  | "look"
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
  /** True if there are no findings. */
  ok: boolean;
  state: "sealed" | "open";
  findings: Finding[];
  /** Null if the lock cannot be read. */
  fingerprint: string | null;
  seal: string | null;
  scripted: boolean;
  /** The look at which the study stopped early, or null. Its later runs are `notNeeded`, and are not in `ended`. */
  stoppedAt: number | null;
  checked: {
    runs: number;
    ended: number;
    notNeeded: number;
    attempts: number;
    events: number;
    requests: number;
    blobs: number;
  };
  /**
   * The runs that ended in a violation. They do not invalidate the record, because the request was blocked and logged.
   */
  violations: string[];
  deviations: string[];
  /** Files in the record that belong to Git, a file manager or the writing process. They are not checked. */
  ignored: string[];
  /** What was added to the ledger after the seal given in the options. */
  after: string[];
  /** The seal of the record that this one says it repeats. */
  rerunOf: string | null;
  /** For a fork, the parent runs that it starts from. */
  parents: ForkedFrom[];
  /** `afterTheFact` is false for an amendment that only raises the budget. `newRuns` counts the runs that it adds. */
  amendments: {
    fingerprint: string;
    parent: string;
    reason: string;
    seal: string;
    afterTheFact: boolean;
    newRuns: number;
  }[];
  /** The valid timestamps, in ledger order. */
  timestamps: Stamp[];
}

export interface ForkedFrom {
  seal: string;
  fingerprint: string;
  run: string;
  attempt: number;
  /** Whether the lock's prefix was checked against the parent record. */
  checked: boolean;
}

/** docs/reference/records.md says what each code stands for. The list may grow. */
export interface Claim {
  code:
    | "nothing"
    | "intact"
    | "told"
    | "runs"
    | "stop"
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

/** A valid timestamp token. */
export interface Stamp {
  of: "lock" | "seal";
  digest: string;
  /** By the authority's clock, in ISO 8601. */
  time: string;
  /** The name in the signer's certificate. Anyone can choose any name, so it means something only if `trusted`. */
  signer: string;
  /** Whether the signer's certificate chains to a root certificate that the user gave. */
  trusted: boolean;
  /** For a seal, the attempts that it covers. For the lock, those that started before the token entered the record. */
  attempts: number;
  /** The token's path in the record. */
  token: string;
}

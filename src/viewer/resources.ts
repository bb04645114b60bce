// The resources that the pages can request. The server computes them on demand, and the HTML report embeds them all.

import type { EventOf, Stop } from "../format/events.ts";
import type { Start } from "../format/start.ts";
import type { Tally } from "../format/tally.ts";
import type { MeasureKind } from "../measures/kinds.ts";
import type { TallyId } from "../measures/tallies.ts";
import type { Measure, Result } from "../measures/types.ts";
import type { RunStatus, Status } from "../record/status.ts";
import type { Account } from "../record/told.ts";
import type { Happening, Step } from "../record/transcript.ts";
import type { RunResult, RunScores } from "../report/scores.ts";
import type { Report } from "../report/types.ts";
import type { Failures } from "../results/failure-types.ts";
import type { RunGrades } from "../results/types.ts";
import type { Verification } from "../verify/findings.ts";
import type { Block } from "../wire/types.ts";
import type { WorkspaceChanges } from "./workspace-changes.ts";

/** A role that has a model. */
export interface RoleInfo {
  name: string;
  agent: string;
  model: string;
}

export interface StudyRun extends RunStatus {
  /** The cost of all roles in all attempts, excluding judges. Null if the run has not started. */
  spent: Pick<Tally, "cost" | "knownCost"> | null;
  /** The run's own values of what the report averages. An unknown value is null. Empty if nothing was counted. */
  figures: Partial<Record<TallyId, number | null>>;
  /** How many results of judges and checks the record has for the run. Its grades change only when this does. */
  gradings: number;
}

export interface Study extends Omit<Status, "arms" | "runs"> {
  /** The record has no seal, and no command is writing to it. Its open attempts are then shown as interrupted. */
  abandoned: boolean;
  question: string | null;
  hypothesis: string | null;
  /** The fingerprints of the lock and then of each amendment. */
  locks: string[];
  arms: (Status["arms"][number] & { cast: RoleInfo[] })[];
  /** For a running attempt, `turns` and `tallies` are the counts so far. */
  runs: StudyRun[];
}

export interface VerificationResult {
  /** The version of the record's files that was verified. */
  version: string;
  /** Null if the files changed during verification, or could not be read. */
  verification: Verification | null;
  /** Why `verify` could not read the files. */
  failure?: string;
}

export type { RunResult };

export interface LockScores extends RunScores {
  /** The judges' labels that this lock counts as positive. */
  positive: RunResult[];
}

export interface StudyResults {
  report: Report;
  /** One entry for the lock and then one for each amendment. */
  scores: LockScores[];
}

/** A measure, and one run's result on it. */
export interface MeasureResult extends Pick<Measure<MeasureKind>, "id" | "kind" | "text"> {
  label: Result["label"];
  /** The value to show instead of the label, if the measure gives a number. */
  number: number | null;
}

/** One run's results under one lock, with the votes and check output that support them. */
export interface MeasuredRun extends RunGrades {
  measures: MeasureResult[];
}

/** A block of a reply. A tool call includes its results. `unsent` means that the model never received them. */
export type ReplyBlock = Block & {
  results: Block[];
  unsent?: boolean;
  /** This reasoning block is the vendor's `summary` of what the model said, or it is `possible` that it holds such words. */
  update?: "summary" | "possible";
};

export interface StepRow extends Omit<Step, "reply" | "results"> {
  said: ReplyBlock[];
  answered: boolean;
  /** A warning if the reply is an error, is incomplete or is a refusal. */
  trouble: string | null;
  /** The vendor's web tools that the request enabled. */
  web: string[];
}

/** A relay is `summarised` if its text includes a vendor's summary of what the sender said. */
export type TranscriptRow = StepRow | (Exclude<Happening, Step> & { summarised?: true });

export interface Attempt {
  rows: TranscriptRow[];
  workspaces: WorkspaceChanges[];
  tallies: Tally[];
  stop: Stop | null;
  /** Null unless the run is a fork. */
  start: Start | null;
  /** The event numbers of the steps where the run can be forked. `--at K` repeats the step at index K. */
  forkPoints: number[];
}

/** A request as it is stored. Its body refers to ranges of the body of request `base`. */
export type RequestDelta = Pick<
  EventOf<"request">,
  "participant" | "call" | "method" | "target" | "headers" | "base" | "body" | "sha256" | "verdict" | "reason"
>;

export interface FileText {
  /** Null for a file that is not text. */
  text: string | null;
  /** Whether `text` is truncated. */
  cut: boolean;
}

/** The arguments and the value of each kind of resource. */
export interface Resources {
  /** Changes whenever a file of the record changes. */
  version: { args: []; value: string };
  study: { args: []; value: Study };
  verification: { args: []; value: VerificationResult };
  outcome: { args: []; value: StudyResults };
  /** `lock` is 0 for the original lock, or the number of an amendment. */
  failures: { args: [lock: number]; value: Failures };
  /** One entry for the lock and then one for each amendment. Empty if the run is not counted in the results. */
  grades: { args: [run: string]; value: MeasuredRun[] };
  attempt: { args: [run: string, attempt: number]; value: Attempt };
  told: { args: [run: string, attempt: number, role: string]; value: Account };
  requests: { args: [run: string, attempt: number, role: string]; value: RequestDelta[] };
  file: { args: [sha256: string]; value: FileText };
}

export type ResourceKind = keyof Resources;

/** Returns a resource's path below `/data/`, which is also the id of its element in the HTML report. */
export function resourceKey<K extends ResourceKind>(kind: K, ...args: Resources[K]["args"]): string {
  return [kind, ...args].map(encodeURIComponent).join("/");
}

/** Returns every finding except a missing seal. If there is any such finding, the pages hide all results. */
export function listAlterations({ findings }: Verification): Verification["findings"] {
  return findings.filter(({ code }) => code !== "open");
}

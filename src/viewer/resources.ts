// What the pages can ask for. The server answers on demand; the one-file report holds every answer.

import type { Change } from "../base/files.ts";
import type { EventOf, Stop } from "../format/events.ts";
import type { Start } from "../format/start.ts";
import type { Tally } from "../format/tally.ts";
import type { RunGrades } from "../grade/types.ts";
import type { MeasureKind } from "../measures/kinds.ts";
import type { Measure, Result } from "../measures/types.ts";
import type { RunStatus, Status } from "../record/status.ts";
import type { Account } from "../record/told.ts";
import type { Happening, Step } from "../record/transcript.ts";
import type { RunResult, RunScores } from "../report/scores.ts";
import type { Report } from "../report/types.ts";
import type { Verification } from "../verify/findings.ts";
import type { Block } from "../wire/types.ts";

/** A role that has a model. */
export interface Cast {
  name: string;
  agent: string;
  model: string;
}

export interface StudyRun extends RunStatus {
  /** By all roles in all attempts, without the judges. Null if it has not started. */
  spent: Pick<Tally, "cost" | "knownCost"> | null;
}

export interface Study extends Omit<Status, "arms" | "runs"> {
  /** It has no seal, and no command is writing to it. Its open attempts then stand as interrupted. */
  abandoned: boolean;
  question: string | null;
  hypothesis: string | null;
  arms: (Status["arms"][number] & { cast: Cast[] })[];
  /** Of an attempt that is going on, `turns` and `tallies` are those so far. */
  runs: StudyRun[];
}

export interface Checked {
  /** The state of the record's files that was checked. */
  version: string;
  /** Null if they changed meanwhile, or could not be read. */
  verification: Verification | null;
  /** Why `verify` could not read them. */
  failure?: string;
}

export type { RunResult };

export interface ResourceResult {
  report: Report;
  /** For the lock and then each amendment. */
  scores: RunScores[];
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

/** A block of a reply. A call comes with what the model was later sent as its result or, if `unsent`, was about to be. */
export type Said = Block & { results: Block[]; unsent?: boolean };

export interface StepRow extends Omit<Step, "reply" | "results"> {
  said: Said[];
  answered: boolean;
  /** That the reply is an error, not whole or a refusal. */
  trouble: string | null;
  /** What the request let the vendor do on the web. */
  web: string[];
}

export type Row = StepRow | Exclude<Happening, Step>;

export interface Attempt {
  rows: Row[];
  /** Of each role's latest listing, which is `final` unless the attempt was cut short. `total` counts unlisted ones too. */
  workspaces: { participant: string; final: boolean; changes: Change[]; total: number }[];
  tallies: Tally[];
  stop: Stop | null;
  /** Null unless the run is a fork. */
  start: Start | null;
  /** The events of the steps before which the run can be forked: `--at K` takes the one at place K again. */
  forkPoints: number[];
}

/** A request as it is stored: its body copies from that of request `base`. */
export type Delta = Pick<
  EventOf<"request">,
  "participant" | "call" | "method" | "target" | "headers" | "base" | "body" | "sha256" | "verdict" | "reason"
>;

export interface FileText {
  /** Null for a file that is not text. */
  text: string | null;
  /** Only its start is given. */
  cut: boolean;
}

/** What each kind of resource is asked with, and what it gives. */
export interface Resources {
  /** Changes whenever a file of the record does. */
  version: { args: []; value: string };
  study: { args: []; value: Study };
  verification: { args: []; value: Checked };
  outcome: { args: []; value: ResourceResult };
  /** For the lock and then each amendment; empty if the run does not count. */
  grades: { args: [run: string]; value: MeasuredRun[] };
  attempt: { args: [run: string, attempt: number]; value: Attempt };
  told: { args: [run: string, attempt: number, role: string]; value: Account };
  requests: { args: [run: string, attempt: number, role: string]; value: Delta[] };
  file: { args: [sha256: string]; value: FileText };
}

export type Kind = keyof Resources;

/** A resource's path below `/data/`, and its element's id in the one-file report. */
export function keyOf<K extends Kind>(kind: K, ...args: Resources[K]["args"]): string {
  return [kind, ...args].map(encodeURIComponent).join("/");
}

/** The findings that say more than that the record has no seal yet. With any, no page shows its numbers. */
export function alterationsIn({ findings }: Verification): Verification["findings"] {
  return findings.filter(({ code }) => code !== "open");
}

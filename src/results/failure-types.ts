// Why runs failed their checks, as plain data. The viewer's pages import this file, so it may import only types.
import type { Hunk } from "../base/line-diff.ts";
import type { TestStatus } from "../format/check.ts";
import type { End } from "../format/events.ts";

export interface FailureOptions {
  /** The fingerprint of the lock whose checks and runs are read. The default is the latest amendment. */
  lock?: string;
  /** Read only this check. */
  check?: string;
  /** Read only the runs on this task. */
  task?: string;
  /** Read only this run. */
  run?: string;
}

export interface RunPlace {
  run: string;
  arm: string;
  /** Null without tasks. */
  task: string | null;
}

/** The end of a text that may be long. */
export interface TextEnd {
  text: string;
  /** The start of the text was left out. */
  isCut: boolean;
}

export interface FailedCheck {
  check: string;
  /** The stored reason, such as the exit status, or the expected and the found answer. */
  detail: string;
  /** The required tests that did not pass. It is empty without `junit`, and if the command was stopped. */
  tests: { test: string; status: Exclude<TestStatus, "passed"> }[];
  /** It is empty for a check that runs no command. */
  output: TextEnd;
}

export interface FileDiff {
  path: string;
  kind: "added" | "changed" | "deleted";
  hunks: Hunk[];
  /** How many more lines the whole diff of this file has. */
  omittedLines: number;
  /** Describes a change that has no lines to show, such as a binary file or a link. */
  note: string | null;
}

/** What the subject changed in its workspace, shortened. */
export interface WorkspaceDiff {
  files: FileDiff[];
  /** How many more files changed than are listed. */
  omittedFiles: number;
  /** How many further changed files match the lock's `ignore` patterns. */
  ignoredFiles: number;
}

export interface FailedRun extends RunPlace {
  attempt: number;
  end: End;
  checks: FailedCheck[];
  /** Null if the record has no final listing of the workspace. */
  diff: WorkspaceDiff | null;
  /** The subject's last message. Its text is empty if there is none. */
  lastMessage: TextEnd;
}

/** The runs that failed one check in the same way. A run is in one group for each way in which it failed. */
export interface FailureGroup {
  check: string;
  /** The tests that did not pass in exactly these runs. It is empty if the check names no test. */
  tests: string[];
  /** What happened, such as "failed or missing", "exit status 1" or "wrong answer". */
  reason: string;
  /** Run ids, in the order of `Failures.runs`. */
  runs: string[];
  /** How many of the runs are in each arm. Every arm is listed, in the locked order. */
  arms: { arm: string; runs: number }[];
  /** The tasks of those runs. */
  tasks: string[];
}

export interface Failures {
  /** The lock whose checks were read. */
  fingerprint: string;
  isAmendment: boolean;
  /** The ids of the checks that were read. */
  checks: string[];
  /** How many of the selected runs have a result on at least one of those checks. */
  checked: number;
  /** The largest group comes first. */
  groups: FailureGroup[];
  /** Each run that failed a check, by arm, then by task, then by repeat. */
  runs: FailedRun[];
  /** The checks that gave no result, through no fault of the subject. These are not fails. */
  errors: (RunPlace & { check: string; detail: string })[];
  /** The runs that ended without results. These are not fails. Those with `isUnresolved` still bound the rates. */
  withoutResults: (RunPlace & { end: End; detail: string; isUnresolved: boolean })[];
  /** The ids of the ended runs on which a check has yet to run. */
  ungraded: string[];
}

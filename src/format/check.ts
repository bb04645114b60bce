// The schemas of a check in a lock, and of its outcome in a record.

import * as z from "zod";
import { FileEntry } from "../base/files.ts";
import { MeasuredTurn } from "./conversation.ts";
import { Name } from "./names.ts";

/** How `expect` reads an answer and compares it. */
export const AnswerKind = z.enum(["text", "number", "choice", "exact"]);
export type AnswerKind = z.infer<typeof AnswerKind>;

/** A trial at lock time showed that a check can run on this task, in these arms. */
export const Proof = z.object({
  /** Null in a study without tasks. */
  task: z.string().nullable(),
  arms: z.array(Name),
  by: z.enum(["solution", "needs"]),
  /** For a `junit` check, the sorted names of the tests that pass after the solution. Otherwise empty. */
  tests: z.array(z.string()),
});
export type Proof = z.infer<typeof Proof>;

/** The checks that read what the subject did from the record. */
export const ActionKind = z.enum(["ran", "called", "loaded", "changed"]);
export type ActionKind = z.infer<typeof ActionKind>;

export const Check = z.object({
  id: Name,
  /** A `pass` check is tested as a rate, and a `number` check as a number. */
  type: z.enum(["pass", "number"]),
  /** A check has exactly one of `run`, `expect` and `action`. */
  run: z.string().nullable(),
  /** The right answer, or a list of right answers. */
  expect: z.union([z.string(), z.array(z.string())]).nullable(),
  /** Null without `expect`. */
  as: AnswerKind.nullable(),
  /** `target` is a regular expression, a tool's plain name, a path or a pattern of paths, depending on `kind`. */
  action: z.object({ kind: ActionKind, target: z.string() }).optional(),
  pattern: z.string().nullable(),
  files: z.array(FileEntry),
  minutes: z.number(),
  /**
   * If set, only these paths are taken from the subject, and the rest are the original files. `~` is its home folder.
   */
  take: z.array(z.string()).nullable(),
  /** Patterns for the paths of the workspace that are as they were given, whatever the subject did to them. */
  restore: z.array(z.string()).optional(),
  turn: MeasuredTurn,
  /** A command that exited with 0 in the check's sandbox at lock time. */
  needs: z.string().nullable(),
  /** The tests of the proof decide the result, and the exit status does not. */
  junit: z.boolean(),
  /** Tests that no proof requires, even if they passed. */
  ignoreTests: z.array(z.string()).optional(),
  /** The lowest and highest value that an unresolved run could have. */
  range: z.tuple([z.number(), z.number()]).nullable(),
  /** The value of a run for which the command gives no number. */
  onFail: z.number().nullable(),
  /** The check is unproved for every task and arm that has no entry here. */
  proofs: z.array(Proof),
  /** Set only on the check that runs Harbor verifiers. `files` are copied to /tests, and the number is the reward. */
  verifier: z.object({ env: z.record(z.string(), z.string()) }).optional(),
});
export type Check = z.infer<typeof Check>;

export function findProof(
  { proofs }: Pick<Check, "proofs">,
  { arm, task }: { arm: { id: string }; task: { id: string } | null },
): Proof | undefined {
  return proofs.find((proof) => proof.task === (task?.id ?? null) && proof.arms.includes(arm.id));
}

/** A check stays the same check when an amendment proves it on more tasks or arms. */
export function withoutProofs(check: Check): Check {
  return { ...check, proofs: [] };
}

export const TestStatus = z.enum(["passed", "failed", "skipped", "missing"]);
export type TestStatus = z.infer<typeof TestStatus>;

/** The facts from which the result of a `run` check follows. */
export const CheckEvidence = z.object({
  /** The exit status, or null if the command has none. */
  code: z.int().nullable(),
  /** Why the command has no exit status. */
  stopped: z.enum(["time", "resources", "killed"]).optional(),
  output: z.string(),
  /** A number check's `output` starts with this many UTF-16 code units of standard error. Absent: none. */
  stderrLength: z.int().min(0).optional(),
  /** The reward file that a verifier wrote. */
  reward: z.object({ file: z.string(), text: z.string() }).optional(),
  /** For a `junit` check, the locked tests that did not pass. */
  notPassed: z.array(z.object({ test: z.string(), status: TestStatus.exclude(["passed"]) })).optional(),
});
export type CheckEvidence = z.infer<typeof CheckEvidence>;

/** A number check gives `number` where a `pass` check would give `pass`. */
const Result = z.enum(["pass", "fail", "number", "error"]);

/** A try of a check that did not decide it, because other work on the machine may have been in the way. */
export const CheckTry = z.object({
  result: Result,
  stopped: CheckEvidence.shape.stopped,
  /** The names from the try's `notPassed`. */
  failedTests: z.array(z.string()).optional(),
  seconds: z.number(),
  delay: z.number().optional(),
});
export type CheckTry = z.infer<typeof CheckTry>;

export const CheckOutcome = z.object({
  result: Result,
  /** A number check's value, which is `onFail` if it has `noAnswer`. Absent: the value is unresolved. */
  value: z.number().optional(),
  /** The reply held no answer, or the command gave no number. */
  noAnswer: z.literal(true).optional(),
  ...CheckEvidence.shape,
  /** How many of the subject's files the check did not get in full, because they exceed the record's limits. */
  omittedFiles: z.int().min(1).optional(),
  /** For a check with `take`, the listed paths that existed neither before nor after the run. */
  absentPaths: z.array(z.string()).optional(),
  detail: z.string(),
  seconds: z.number(),
  /** The part of `seconds` that the command lost to other work on its machine. */
  delay: z.number().optional(),
  /** The tries before the one that the other fields describe, in order. */
  earlierTries: z.array(CheckTry).optional(),
});
export type CheckOutcome = z.infer<typeof CheckOutcome>;

// A check as a lock holds it, and its outcome as a record holds it.

import * as z from "zod";
import { FileEntry } from "../base/files.ts";
import { MeasuredTurn } from "./conversation.ts";
import { Name } from "./names.ts";

export const Check = z.object({
  id: Name,
  /** `pass` is pass or fail. */
  type: z.enum(["pass", "number"]),
  /** Exactly one of `run` and `expect` is null. */
  run: z.string().nullable(),
  /** What the last message, or the first group of `pattern` in it, must be. */
  expect: z.string().nullable(),
  pattern: z.string().nullable(),
  files: z.array(FileEntry),
  minutes: z.number(),
  /** Only these paths are the subject's, and the rest is as given. `~` starts one in its home. Null: all are. */
  take: z.array(z.string()).nullable(),
  turn: MeasuredTurn,
  /** Only on the check that runs each Harbor task's verifier: `files` go to /tests, and the number is the reward. */
  verifier: z.object({ env: z.record(z.string(), z.string()) }).optional(),
});
export type Check = z.infer<typeof Check>;

export const CheckOutcome = z.object({
  result: z.enum(["pass", "fail", "number", "error"]),
  /** Only with the result `number`. */
  value: z.number().optional(),
  /** The file from which a verifier's number was read. */
  reward: z.object({ file: z.string(), text: z.string() }).optional(),
  code: z.int().nullable(),
  output: z.string(),
  detail: z.string(),
  seconds: z.number(),
});
export type CheckOutcome = z.infer<typeof CheckOutcome>;

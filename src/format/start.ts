// The schemas of a fork's starting point, and of what its lock stores about the parent run.
import * as z from "zod";
import { Sha256 } from "../base/hash.ts";
import { Parts } from "./body.ts";
import { Block } from "./events.ts";

export const Start = z.object({
  /** The path of the parent record, as written in the experiment file. Only `lock` reads it. */
  record: z.string(),
  /** The parent's seal when the fork was locked. Together with `run`, it identifies one of the design's `prefixes`. */
  seal: Sha256,
  run: z.string(),
  /** How many replies of the main thread are replayed. */
  step: z.int().min(0),
  /** A message that is added before the first live call. */
  say: z.string().nullable(),
  /** A text that replaces the last tool result before that call. */
  result: z.string().nullable(),
  /** The checks whose outcome after the prefix differs from their outcome on the untouched workspace. */
  settled: z.array(z.string()),
});
export type Start = z.infer<typeof Start>;
export type PlannedStart = Omit<Start, "seal" | "settled">;

/** One model call of the parent's main thread. */
export const PrefixStep = z.object({
  turn: z.int(),
  /** The request is the first `kept` blocks of the previous request, followed by `added`. */
  kept: z.int().min(0),
  added: z.array(Block),
  /** Null if the model did not reply. `blocks` is parsed from the other fields. */
  reply: z
    .object({ status: z.int(), headers: z.record(z.string(), z.string()), body: Parts, blocks: z.array(Block) })
    .nullable(),
});
export type PrefixStep = z.infer<typeof PrefixStep>;

/** The first steps of a parent run: every step that an arm replays, and one more. */
export const Prefix = z.object({
  seal: Sha256,
  fingerprint: Sha256,
  run: z.string(),
  attempt: z.int(),
  steps: z.array(PrefixStep),
});
export type Prefix = z.infer<typeof Prefix>;

export function findPrefix(
  { prefixes = [] }: { prefixes?: Prefix[] | undefined },
  { seal, run }: Pick<Start, "seal" | "run">,
): Prefix | undefined {
  return prefixes.find((prefix) => prefix.seal === seal && prefix.run === run);
}

/** Returns the tool results that the parent was sent for a step's calls. Steps count from 1. */
export function prefixToolResults({ steps }: Pick<Prefix, "steps">, step: number): string[] {
  return (steps[step]?.added ?? []).flatMap(({ kind, text }) => (kind === "result" ? text : []));
}

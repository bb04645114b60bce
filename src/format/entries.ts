// The schemas of the ledger's entries.

import * as z from "zod";
import { Sha256 } from "../base/hash.ts";
import { CheckOutcome } from "./check.ts";
import { event, Stop } from "./events.ts";
import { Name } from "./names.ts";
import { Tally } from "./tally.ts";

const attempt = { run: Name, attempt: z.int().min(1) };

/** The work that a log records. Grading work names the original or amended lock whose measures it applies. */
export const Work = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("attempt"), ...attempt }),
  z.object({ kind: z.literal("judge"), ...attempt, lock: Sha256, judge: Name }),
  z.object({ kind: z.literal("check"), ...attempt, lock: Sha256, check: Name }),
]);
export type Work = z.infer<typeof Work>;

export const Entry = z.discriminatedUnion("type", [
  /** The first entry. `scripted` is true if the scripted model replaces every model. */
  event("record", { format: z.int(), fingerprint: Sha256, scripted: z.boolean(), rerunOf: Sha256.nullable() }),
  /** A command starts work. `deviations` lists how this machine differs from the lock. */
  event("begin", {
    command: z.string(),
    version: z.string(),
    engines: z.array(z.record(z.string(), z.string())),
    deviations: z.array(z.string()),
  }),
  /** Written before the log exists. The log's chain starts from this entry's hash. `format` is the log's; format 1 left it out. */
  event("start", { log: z.string(), work: Work, format: z.int().default(1) }),
  event("close", {
    log: z.string(),
    sha256: Sha256,
    bytes: z.int(),
    /** Null if the log was closed normally. After a crash, it is the length of the log's unfinished last line. */
    torn: z.int().nullable(),
    /** How the attempt stopped. Null for other logs. */
    stop: Stop.nullable(),
    tallies: z.array(Tally),
  }),
  /** The outcome of a check that needs no sandbox. Its evidence is in the log of that attempt. */
  event("answer", { ...attempt, lock: Sha256, check: Name, outcome: CheckOutcome }),
  /** The primary comparison was tested at a locked look. If the study `stops`, its later runs are not needed. */
  event("look", { after: z.int(), stops: z.boolean() }),
  /** Acknowledges the partly written lines directly before this entry. */
  event("torn", { sha256: Sha256 }),
  /** `lock` is the hash of a blob that contains the amended lock, which names its parent. */
  event("amend", { lock: Sha256 }),
  /** The user's own labels. `blob` holds them. */
  event("labels", { lock: Sha256, name: Name, blob: Sha256 }),
  /** `token` is the hash of a blob that contains an RFC 3161 token for `digest`. */
  event("timestamp", { of: z.enum(["lock", "seal"]), digest: Sha256, token: Sha256 }),
  /** This entry's hash is the seal. `blobs` is the digest of the list of blobs. */
  event("seal", { blobs: Sha256 }),
]);
export type Entry = z.infer<typeof Entry>;
export type EntryOf<Type extends Entry["type"]> = Extract<Entry, { type: Type }>;

// Everything that can stand in the log of an attempt, a judge or a check.

import * as z from "zod";
import { FileEntry } from "../base/files.ts";
import { Sha256 } from "../base/hash.ts";
import { Parts } from "./body.ts";
import { CheckOutcome } from "./check.ts";
import { Ballot } from "./votes.ts";

export const End = z.enum([
  "tool",
  "marker",
  "reply",
  "partner",
  "limit:turns",
  "limit:steps",
  "limit:minutes",
  "limit:tokens",
  "limit:cost",
  "limit:context",
  "limit:resources",
  "crashed",
  "violation",
  "error",
  "interrupted",
]);
export type End = z.infer<typeof End>;

export const Stop = z.object({
  end: End,
  detail: z.string(),
  /** An `error` that every attempt would meet until the user mends something, such as a wrong key. */
  setup: z.boolean().optional(),
  /** An `error` that the subject's own calls may have led to. Another attempt would favour runs that avoid them. */
  final: z.boolean().optional(),
});
export type Stop = z.infer<typeof Stop>;

export const Source = z.enum(["lock", "scaffold", "model", "tool", "relay", "unaccounted"]);
export type Source = z.infer<typeof Source>;

export const Block = z.object({
  kind: z.enum(["text", "reasoning", "tool", "call", "result", "media", "other"]),
  role: z.enum(["system", "user", "assistant", "tool"]),
  text: z.string(),
  name: z.string().optional(),
  id: z.string().optional(),
  sealed: z.string().optional(),
});

/** `index` is the block's place in its request. Neighbours with one index are pieces of one block. */
export const SourcedBlock = Block.extend({
  source: Source,
  index: z.int(),
  /** The project file that a locked text comes from. */
  file: z.string().optional(),
});
export type SourcedBlock = z.infer<typeof SourcedBlock>;

/** Marks a call of a fork that is answered from the lock, and reaches no model. */
const replayed = z.literal(true).optional();

/** Where a request stands among a participant's model calls. */
export const Placement = z.object({
  /** `main`, or a kind and a number such as `sub-agent-2`. */
  thread: z.string(),
  /** The blocks that the thread's previous request did not hold. */
  added: z.array(SourcedBlock),
  /** How many blocks of that request are gone or moved: a context change. */
  dropped: z.int(),
});
export type Placement = z.infer<typeof Placement>;

export const Ruling = z.object({
  /** `withheld`: in order, but the attempt is over. Only a `forwarded` request reaches the model. */
  verdict: z.enum(["forwarded", "refused", "withheld", "violation"]),
  reason: z.string().nullable(),
  /** Of a forwarded model call. */
  placement: Placement.nullable(),
  /** What the request asks the vendor to do on the web. */
  web: z.array(z.string()),
  replayed,
});
export type Ruling = z.infer<typeof Ruling>;

const Headers = z.record(z.string(), z.string());
const Count = z.int().min(0);
export const Usage = z.object({
  input: Count,
  output: Count,
  cacheRead: Count,
  cacheWrite: Count,
  /** The part of `cacheWrite` that is kept for an hour and not five minutes; left out when there is none. */
  cacheWriteHour: Count.optional(),
});
const Fault = z.object({
  kind: z.enum(["key", "balance", "account", "model", "context", "rate", "server", "request", "call"]),
  message: z.string(),
  retryAfter: z.number().optional(),
});

/**
 * Why no whole answer came: the client `abandoned` it, or the server `stalled` or `cut` it. If the server was
 * `unreachable`, the request never went out. A `withheld` answer held the key, and none of it is kept.
 */
const Broken = z.enum(["abandoned", "unreachable", "stalled", "cut", "withheld"]);

/** A message to an agent is its pieces, joined as they stand. */
const Piece = z.object({ source: z.enum(["lock", "relay"]), text: z.string() });
export type Piece = z.infer<typeof Piece>;

const Delta = z.object({ removed: z.array(z.string()), files: z.array(FileEntry) });

/**
 * A listing whose entries are JSON arrays in the blobs `parts`. For each entry `times` has its `mtime` less the last one
 * that it gave, or null if the entry is whole.
 */
const Packed = z.object({ parts: z.array(Sha256), times: z.array(z.int().nullable()) });
export type Packed = z.infer<typeof Packed>;
/** Only in a stored log: takes the place of the field of that name. */
const packed = z.object({ files: Packed.optional(), home: Packed.optional() }).optional();

/** `at` is the host's clock in ISO 8601. */
export function event<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.object({ type: z.literal(type), at: z.iso.datetime(), ...shape });
}

const participant = z.string();
/** Numbers one participant's requests from 1. */
const call = z.int();

export const Event = z.discriminatedUnion("type", [
  /** The host is about to give a participant a message. Its conversations are numbered from 1, and its turns run on. */
  event("turn", { participant, turn: z.int(), conversation: z.int().default(1), message: z.array(Piece) }),
  /** The participant waits again. `seconds` leaves out waits for the provider. */
  event("rest", { participant, ok: z.boolean(), detail: z.string(), seconds: z.number() }),
  event("request", {
    participant,
    call,
    method: z.string(),
    target: z.string(),
    headers: Headers,
    /** The call whose body this one's copies refer to. */
    base: call.nullable(),
    body: Parts,
    sha256: Sha256,
    ...Ruling.shape,
  }),
  /** A try that failed before anything was delivered; the same bytes go out again. Status 0: no answer came. */
  event("retry", {
    participant,
    call,
    status: z.int(),
    headers: Headers,
    body: Parts,
    broken: Broken.nullable(),
    /** Read from the body. */
    usage: Usage.nullable(),
    reason: z.string(),
    seconds: z.number(),
  }),
  /** Time that is not the participant's. */
  event("wait", { participant, reason: z.string(), seconds: z.number() }),
  event("reply", {
    participant,
    call,
    status: z.int(),
    headers: Headers,
    body: Parts,
    broken: Broken.nullable(),
    /** What the system said of a broken connection. */
    cause: z.string().nullable(),
    replayed,
    // The rest is read from the status and the body.
    blocks: z.array(Block),
    complete: z.boolean(),
    stop: z.string().nullable(),
    refusal: z.boolean(),
    overflow: z.boolean(),
    usage: Usage.nullable(),
    fault: Fault.nullable(),
    hosted: z.array(z.string()),
    /** The model that the reply names, and the host that a router passed the call to. */
    model: z.string().nullable().default(null),
    host: z.string().nullable().default(null),
  }),
  /** A locked tool answered the call that is block `index` of the reply to request `call`. */
  event("tool-result", { participant, call, index: z.int(), tool: z.string(), result: z.string() }),
  /** Something in the sandbox made a call that was not the model's, and got nothing. */
  event("tool-refused", { participant, tool: z.string() }),
  /** Only in format 1: something in the sandbox called the end tool. By itself this ended nothing. */
  event("end-tool", { participant, summary: z.string().nullable() }),
  event("connect", {
    participant,
    connection: z.int(),
    host: z.string(),
    port: z.int(),
    /** Their names, from the command that the host started down to the one that connected; empty if not known. */
    processes: z.array(z.string()),
    verdict: z.enum(["allowed", "refused"]),
    reason: z.string().nullable(),
  }),
  event("disconnect", { participant, connection: z.int(), sent: Count, received: Count, error: z.string().nullable() }),
  /** The subject ended its turn by the rule while a message or a round of a partner was left. */
  event("handover", { by: z.enum(["tool", "marker"]), round: z.int() }),
  event("relay", {
    from: participant,
    to: participant,
    round: z.int(),
    text: z.string(),
    sha256: Sha256,
    files: z.array(FileEntry),
  }),
  /** One of a participant's `setup` commands has ended. `code` is null if it was killed. */
  event("setup", {
    participant,
    command: z.string(),
    code: z.int().nullable(),
    output: z.string(),
    seconds: z.number(),
  }),
  /** A workspace before the first turn, as a delta from the locked one, where an image or a command adds to that. */
  event("given", {
    participant,
    ...Delta.shape,
    /** Only with `setup`; as in a `workspace` event. */
    home: z.array(FileEntry).nullish(),
    system: Delta.optional(),
    packed,
  }),
  /** Call `index` of a replayed step, run again, gave `result`. The model is sent the one that the parent got. */
  event("difference", { participant, step: z.int(), index: z.int(), result: z.string() }),
  /** A fork's workspace as its first live call goes out, as a delta from what it was given. */
  event("fork", { participant, ...Delta.shape }),
  /** A workspace after turn `turn`, as a delta from the participant's last such event or else from what it was given. */
  event("workspace", {
    participant,
    turn: z.int(),
    final: z.boolean(),
    ...Delta.shape,
    /** The subject's home, less its agent program's own state; null where it was not kept. */
    home: z.array(FileEntry).nullable(),
    packed,
    /** Only at the end, in a sandbox with `root`: what differs from the image, by paths from `/`. */
    system: Delta.optional(),
  }),
  /** The host stops the attempt: its course has run out, or for a reason that the wire does not show. */
  event("stop", Stop.shape),
  /** The last event of an attempt. */
  event("end", Stop.shape),
  /** The last event of a judge's log, once the judge has answered every question about the run. */
  event("votes", Ballot.shape),
  /** The one event of a check's log. */
  event("check", CheckOutcome.shape),
]);
export type Event = z.infer<typeof Event>;
export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;

/** An event or a ledger entry before the writer has added the time. */
export type Undated<T> = T extends unknown ? Omit<T, "at"> : never;

export function dated<T extends { type: string }>(undated: T): T & { at: string } {
  return Object.assign({ type: undated.type, at: new Date().toISOString() }, undated);
}

export function stopOf({ end, detail, setup, final }: Stop): Stop {
  return { end, detail, ...(setup !== undefined && { setup }), ...(final !== undefined && { final }) };
}

/** How the attempt with this whole log stopped. A log without an `end` was cut off by a crash. */
export function stopIn(events: Event[]): Stop {
  const last = events.at(-1);
  return last?.type === "end"
    ? stopOf(last)
    : { end: "interrupted", detail: "the harness was killed or could not write" };
}

export const SUBJECT = "subject";
export const MAIN = "main";

/** Every reply of the scripted server carries this header, so that no record can pass one off as a model's. */
export const SCRIPTED_HEADER = "x-scripted-model";

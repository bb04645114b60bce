// The schemas of the events in the log of an attempt, a judge or a check.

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
  "blocked",
  "violation",
  "error",
  "interrupted",
  "not-needed",
]);
export type End = z.infer<typeof End>;

export const Stop = z.object({
  /** `not-needed` is the end of a run that never started, so no attempt has it. */
  end: End.exclude(["not-needed"]),
  detail: z.string(),
  /** Marks an `error` that every attempt would hit until the user fixes something, such as a wrong key. */
  setup: z.boolean().optional(),
  /** Marks an `error` that the subject's own calls may have caused. A retry would favour runs that avoid such calls. */
  final: z.boolean().optional(),
  /**
   * Marks an attempt that was `interrupted` by a provider's `outage`, or because it was `crowded` by other work on the
   * machine. It counts against none of the run's limits on attempts.
   */
  cause: z.enum(["outage", "crowded"]).optional(),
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

/** `index` is the block's position in its request. Adjacent entries with the same index are pieces of one block. */
export const SourcedBlock = Block.extend({
  source: Source,
  index: z.int(),
  /** The project file that a locked text comes from. */
  file: z.string().optional(),
});
export type SourcedBlock = z.infer<typeof SourcedBlock>;

/** Marks a call in a fork that is answered from the lock and never reaches a model. */
const replayed = z.literal(true).optional();

/** How a request relates to the participant's earlier model calls. */
export const Placement = z.object({
  /** `main`, or a kind and a number such as `sub-agent-2`. */
  thread: z.string(),
  /** The blocks that were not in the thread's previous request. */
  added: z.array(SourcedBlock),
  /** The number of blocks of the previous request that were removed or moved, which is a context change. */
  dropped: z.int(),
  /**
   * This is set if the model may return what it says before a tool call as a reasoning block, which is called a
   * progress update. If updates are `shown`, such a block with text is the vendor's summary of those words. If they are
   * `unmarked`, nothing tells an update from reasoning.
   */
  updates: z.enum(["shown", "unmarked"]).optional(),
  /**
   * This is set in the main thread once the end tool has ended the run, while the program finishes its turn. The words
   * of a `closing` reply are not measured. The turn is `resumed` from the moment that a hook sends the model back to work.
   */
  afterEnd: z.enum(["closing", "resumed"]).optional(),
});
export type Placement = z.infer<typeof Placement>;

export const Ruling = z.object({
  /** Only a `forwarded` request reaches the model. A `withheld` request was valid, but the attempt had ended. */
  verdict: z.enum(["forwarded", "refused", "withheld", "violation"]),
  reason: z.string().nullable(),
  /** This is set only for a forwarded model call. */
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
  /** The part of `cacheWrite` that is cached for an hour instead of five minutes. It is omitted if it is zero. */
  cacheWriteHour: Count.optional(),
  /** What the call cost in US dollars. It is omitted unless the server reports it. */
  cost: z.number().min(0).optional(),
});
const Fault = z.object({
  kind: z.enum(["key", "balance", "account", "model", "context", "rate", "server", "request", "call"]),
  message: z.string(),
  retryAfter: z.number().optional(),
  fromHost: z.literal(true).optional(),
});

/**
 * Why no complete reply arrived: the client `abandoned` it, or the server `stalled` or `cut` it. If the server was
 * `unreachable`, the request was never sent. A `withheld` reply contained the key, so none of it is stored.
 */
const Broken = z.enum(["abandoned", "unreachable", "stalled", "cut", "withheld"]);

/** A message to an agent is the concatenation of its pieces. */
const Piece = z.object({ source: z.enum(["lock", "relay"]), text: z.string() });
export type Piece = z.infer<typeof Piece>;

const Delta = z.object({ removed: z.array(z.string()), files: z.array(FileEntry) });

/**
 * A listing whose entries are stored as JSON arrays in the blobs `parts`. For each entry, `times` has the difference
 * between its `mtime` and the previous one stored this way, or null if the entry is stored in full.
 */
const Packed = z.object({ parts: z.array(Sha256), times: z.array(z.int().nullable()) });
export type Packed = z.infer<typeof Packed>;
/** This appears only in a stored log, where each listing replaces the event's field of the same name. */
const packed = z.object({ files: Packed.optional(), home: Packed.optional() }).optional();

/** `at` is the host's clock in ISO 8601. */
export function event<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.object({ type: z.literal(type), at: z.iso.datetime(), ...shape });
}

const participant = z.string();
/** Numbers one participant's requests from 1. */
const call = z.int();

export const Event = z.discriminatedUnion("type", [
  /**
   * The host is about to send a participant a message. Conversations count from 1, and turn numbers continue across
   * them.
   */
  event("turn", { participant, turn: z.int(), conversation: z.int().default(1), message: z.array(Piece) }),
  /** The participant has finished its turn. `seconds` excludes its waits and `load.delay`. */
  event("rest", {
    participant,
    ok: z.boolean(),
    detail: z.string(),
    seconds: z.number(),
    /** The most runs that were under way at once so far, and the seconds that the turn lost to other work. */
    load: z.object({ runs: z.int(), delay: z.number() }).optional(),
  }),
  event("request", {
    participant,
    call,
    method: z.string(),
    target: z.string(),
    headers: Headers,
    /** The earlier call whose body the copies in `body` refer to. */
    base: call.nullable(),
    body: Parts,
    sha256: Sha256,
    ...Ruling.shape,
  }),
  /** A try that failed, so the same bytes are sent again. The agent sees none of it. Status 0 means no response. */
  event("retry", {
    participant,
    call,
    status: z.int(),
    headers: Headers,
    body: Parts,
    broken: Broken.nullable(),
    /** The token counts, as read from the body. */
    usage: Usage.nullable(),
    /** The model had begun its reply. */
    partial: z.literal(true).optional(),
    reason: z.string(),
    seconds: z.number(),
  }),
  /** A delay that does not count as the participant's time. */
  event("wait", { participant, reason: z.string(), seconds: z.number() }),
  event("reply", {
    participant,
    call,
    status: z.int(),
    headers: Headers,
    body: Parts,
    broken: Broken.nullable(),
    /** The system's error message for a broken connection. */
    cause: z.string().nullable(),
    /** Every try failed, and nothing shows that the server was taking other calls. */
    outage: z.literal(true).optional(),
    /** The model had begun its reply when the server failed. */
    partial: z.literal(true).optional(),
    replayed,
    // The rest is read from the status and the body.
    blocks: z.array(Block),
    complete: z.boolean(),
    stop: z.string().nullable(),
    refusal: z.boolean(),
    /** The vendor's name for the safety classifier or content filter that stopped the call. It is omitted if none did. */
    blocked: z.string().optional(),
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
  /** A process in the sandbox called a tool that the model had not called, and the call was refused. */
  event("tool-refused", { participant, tool: z.string() }),
  /** Only in format 1: something in the sandbox called the end tool. By itself this ended nothing. */
  event("end-tool", { participant, summary: z.string().nullable() }),
  event("connect", {
    participant,
    connection: z.int(),
    host: z.string(),
    port: z.int(),
    /**
     * The process names, from the command that the host started to the one that connected. Empty if that process was
     * not under such a command, and null if it had gone before the proxy could look.
     */
    processes: z.array(z.string()).nullable(),
    verdict: z.enum(["allowed", "refused"]),
    reason: z.string().nullable(),
  }),
  event("disconnect", { participant, connection: z.int(), sent: Count, received: Count, error: z.string().nullable() }),
  /** The subject tried to end the run while messages or partner rounds remained. */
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
  /**
   * A workspace before the first turn, as a delta from the locked files. It is logged if an image or setup adds to
   * them.
   */
  event("given", {
    participant,
    ...Delta.shape,
    /** This is set only with `setup`, and has the same meaning as in a `workspace` event. */
    home: z.array(FileEntry).nullish(),
    system: Delta.optional(),
    packed,
  }),
  /** Tool call `index` of a replayed step gave a different `result`. The model is sent the parent's result instead. */
  event("difference", { participant, step: z.int(), index: z.int(), result: z.string() }),
  /** A fork's workspace when its first live call is sent, as a delta from its initial files. */
  event("fork", { participant, ...Delta.shape }),
  /**
   * A workspace after turn `turn`, as a delta from the participant's previous such event, or from its initial files.
   */
  event("workspace", {
    participant,
    turn: z.int(),
    final: z.boolean(),
    ...Delta.shape,
    /** The subject's home folder, without its agent program's own state. Null if it was not stored. */
    home: z.array(FileEntry).nullable(),
    packed,
    /** The differences from the image, with paths from `/`. This is set only at the end, in a sandbox with `root`. */
    system: Delta.optional(),
  }),
  /** The host stops the attempt, either because no turns remain or for a reason that the requests do not show. */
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

export function withTimestamp<T extends { type: string }>(undated: T): T & { at: string } {
  return Object.assign({ type: undated.type, at: new Date().toISOString() }, undated);
}

export function stopOf({ end, detail, setup, final, cause }: Stop): Stop {
  const marks = { ...(setup !== undefined && { setup }), ...(final !== undefined && { final }) };
  return { end, detail, ...marks, ...(cause && { cause }) };
}

/** Returns how an attempt stopped, given its whole log. A log without an `end` event was cut off by a crash. */
export function stopIn(events: Event[]): Stop {
  const last = events.at(-1);
  return last?.type === "end"
    ? stopOf(last)
    : { end: "interrupted", detail: "the harness was killed or could not write" };
}

export const SUBJECT = "subject";
export const MAIN = "main";

/** Every reply from the scripted server has this header, so that it cannot be mistaken for a real model's reply. */
export const SCRIPTED_HEADER = "x-scripted-model";

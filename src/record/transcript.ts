// What happened in an attempt, in order: turns, model calls, connections and relays. `view.ts` adds what was said.
import {
  type Event,
  type EventOf,
  MAIN,
  type Piece,
  type Placement,
  type SourcedBlock,
  SUBJECT,
} from "../format/events.ts";
import { wholeBlocks } from "../referee/parts.ts";
import type { UpdateMode } from "../referee/updates.ts";
import type { Block } from "../wire/types.ts";

interface EventPosition {
  /** The place of its event in the log, from 0. */
  event: number;
  at: string;
  participant: string;
  /** That participant's turn. */
  turn: number;
  /** From 1. The model has no history of an earlier one. */
  conversation: number;
}

/** One model call. Only a `complete` reply in the main thread is the participant's own words. */
export interface Step extends EventPosition {
  type: "step";
  thread: string;
  /** Counts the participant's model calls in all threads, from 1. */
  step: number;
  /** The request's number in the log. */
  call: number;
  /** Null if the attempt stopped before a reply came. */
  reply: EventOf<"reply"> | null;
  /** How progress updates appear in the reply. It is left out if the model writes none. */
  updates?: UpdateMode;
  /** It is set if the end tool had already ended the run. */
  afterEnd?: Placement["afterEnd"];
  /** What the model was later sent as the results of this reply's calls. */
  results: Block[];
  /** The step was replayed from a fork's prefix, so it is not this subject's own work. */
  replayed: boolean;
  /** For a replayed step, the calls that gave a different result when they were run again. */
  differences: EventOf<"difference">[];
}

export type Happening =
  | (EventPosition & { type: "message"; message: Piece[]; newConversation: boolean })
  | Step
  | (EventPosition & { type: "refused"; call: number; verdict: "refused" | "violation"; reason: string })
  | (EventPosition & { type: "network"; connect: EventOf<"connect">; disconnect: EventOf<"disconnect"> | null })
  | (EventPosition & { type: "wait"; reason: string; seconds: number })
  | (EventPosition & { type: "handover"; by: "tool" | "marker" })
  | (EventPosition & { type: "relay"; relay: EventOf<"relay"> });

export function transcriptOf(events: Event[]): Happening[] {
  const happenings: Happening[] = [];
  const roles = new Map<string, ParticipantTracker>();
  for (const [index, event] of events.entries()) {
    const participant = actorOf(event);
    const role = roles.get(participant) ?? new ParticipantTracker();
    roles.set(participant, role);
    const { turn, conversation } = event.type === "turn" ? event : role;
    const happening = role.follow(event, { event: index, at: event.at, participant, turn, conversation });
    if (happening) happenings.push(happening);
  }
  return happenings;
}

/** The steps that `start.step` counts: a fork at K replays the first K of these. */
export function mainSteps(transcript: Happening[]): Step[] {
  return transcript.filter(
    (one): one is Step => one.type === "step" && one.participant === SUBJECT && one.thread === MAIN && !one.afterEnd,
  );
}

function actorOf(event: Event): string {
  if (event.type === "relay") return event.from;
  return "participant" in event ? event.participant : SUBJECT;
}

/**
 * Returns the tool results as whole blocks. A block with the id of one of the step's calls is a result, even if the
 * program may have written all of its text.
 */
function findToolResults(added: SourcedBlock[], { reply }: Step): Block[] {
  const ids = new Set(reply?.blocks.flatMap(({ kind, id }) => (kind === "call" ? (id ?? []) : [])));
  return wholeBlocks(added.filter(({ role }) => role === "tool"))
    .filter(({ block, sources }) => ids.has(block.id ?? "") || sources.some((source) => source !== "unaccounted"))
    .map(({ block }) => block);
}

/** Matches one participant's replies and results to their steps, and its byte counts to their connections. */
class ParticipantTracker {
  turn = 0;
  conversation = 1;
  readonly #steps = new Map<number, Step>();
  readonly #latest = new Map<string, Step>();
  readonly #connections = new Map<number, Extract<Happening, { type: "network" }>>();

  follow(event: Event, position: EventPosition): Happening | null {
    switch (event.type) {
      case "turn": {
        const newConversation = event.conversation > this.conversation;
        if (newConversation) this.#latest.clear();
        this.turn = event.turn;
        this.conversation = event.conversation;
        return { ...position, type: "message", message: event.message, newConversation };
      }
      case "request":
        return this.#request(event, position);
      case "reply": {
        const step = this.#steps.get(event.call);
        if (step) step.reply = event;
        if (step && event.complete) this.#latest.set(step.thread, step);
        return null;
      }
      case "difference":
        this.#latest.get(MAIN)?.differences.push(event);
        return null;
      case "connect": {
        const network = { ...position, type: "network" as const, connect: event, disconnect: null };
        this.#connections.set(event.connection, network);
        return network;
      }
      case "disconnect": {
        const network = this.#connections.get(event.connection);
        if (network) network.disconnect = event;
        return null;
      }
      case "retry":
      case "wait":
        return { ...position, type: "wait", reason: event.reason, seconds: event.seconds };
      case "handover":
        return { ...position, type: "handover", by: event.by };
      case "relay":
        return { ...position, type: "relay", relay: event };
      default:
        return null;
    }
  }

  #request(
    { verdict, reason, placement, call, replayed }: EventOf<"request">,
    position: EventPosition,
  ): Happening | null {
    if (verdict === "refused" || verdict === "violation") {
      return { ...position, type: "refused", call, verdict, reason: reason ?? "" };
    }
    if (placement === null) return null;
    const { thread, added, updates, afterEnd } = placement;
    const before = this.#latest.get(thread);
    if (before?.results.length === 0) before.results = findToolResults(added, before);
    const open = {
      reply: null,
      results: [],
      replayed: replayed === true,
      differences: [],
      ...(updates && { updates }),
      ...(afterEnd && { afterEnd }),
    };
    const step: Step = { ...position, type: "step", thread, step: this.#steps.size + 1, call, ...open };
    this.#steps.set(call, step);
    return step;
  }
}

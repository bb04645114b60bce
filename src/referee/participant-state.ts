// Follows one participant through an attempt.

import { type Event, type EventOf, MAIN, type Placement, type Stop } from "../format/events.ts";
import type { Participant } from "../format/participant.ts";
import type { Scaffold } from "../format/scaffold.ts";
import { END_TOOL } from "../format/tools.ts";
import type { ModelRequest } from "../wire/types.ts";
import { blockedStop } from "./faults.ts";
import { endsWithMarker } from "./messages.ts";
import { wholeBlocks } from "./parts.ts";
import type { ProviderWatch } from "./provider-watch.ts";
import type { CanAnswer } from "./sources.ts";
import { closingWords, endsRun, type ReadSpeech, type Speech } from "./speech.ts";
import { Tallier, tallySetting } from "./tally.ts";
import { Threads } from "./threads.ts";
import { ToolCalls } from "./tool-calls.ts";
import type { UpdateMode } from "./updates.ts";

/** What the main thread has said in the current turn. */
interface Turn {
  /** The latest reply; null if the latest request has none. */
  reply: EventOf<"reply"> | null;
  /** All whole replies. */
  spoken: Speech[];
  /** The stage of the latest request, if it came after the run's end. */
  afterEnd?: Placement["afterEnd"];
}

export class ParticipantState {
  readonly participant: Participant;
  readonly threads: Threads;
  readonly tallier: Tallier;
  readonly toolCalls: ToolCalls;
  readonly #readSpeech: ReadSpeech;
  readonly #watch: ProviderWatch | null;
  #conversation = 1;
  /** The model calls that await their replies. */
  readonly #pending = new Map<number, { thread: string; request: ModelRequest; updates: UpdateMode }>();
  #turn: Turn = { reply: null, spoken: [] };

  constructor(
    participant: Participant,
    scaffold: Scaffold,
    ignore: string[],
    watch: ProviderWatch | null,
    canAnswer?: CanAnswer,
  ) {
    const setting = tallySetting(participant, scaffold, ignore);
    this.#watch = watch;
    this.#readSpeech = setting.readSpeech;
    this.participant = participant;
    this.threads = new Threads(participant, scaffold, canAnswer);
    this.tallier = new Tallier(participant.name, participant.model.price, setting);
    this.toolCalls = new ToolCalls(setting.toolOf);
  }

  /** How the current turn has ended the run so far under the locked ending rule, or null if it has not. */
  get ending(): "tool" | "marker" | null {
    const { rule, marker } = this.participant.ending;
    const { spoken } = this.#turn;
    if (spoken.some(endsRun)) return "tool";
    const message = rule === "marker" ? closingWords(spoken).at(-1) : undefined;
    return message && message.kind !== "update" && endsWithMarker(message.text, marker) ? "marker" : null;
  }

  /** Whether the current turn has called one of the experiment's own tools that end a run. */
  get hasUsedEndingTool(): boolean {
    return this.#turn.spoken.some(({ calls }) => calls.some(({ ends, tool }) => ends && tool?.name !== END_TOOL));
  }

  /** Whether the latest whole reply left no tool to run, apart from one that ends the run. */
  get hasOnlyEnded(): boolean {
    return this.#turn.spoken.at(-1)?.calls.every(({ ends }) => ends) ?? false;
  }

  /**
   * Whether a turn that has ended the run may still call the model, so that the program reaches its stop hooks. One of
   * the experiment's own tools ends the run at once, because the model could act on what that tool told it.
   */
  get mayFinishTurn(): boolean {
    const { spoken } = this.#turn;
    return this.participant.agent.closing !== undefined && !this.hasUsedEndingTool && spoken.filter(endsRun).length < 2;
  }

  /** Describes the provider's error for the turn's latest call, unless the error is the model's own answer or limit. */
  get rejection(): string | null {
    const { fault, refusal, overflow, status } = this.#turn.reply ?? {};
    if (!fault || refusal || overflow || fault.kind === "context" || fault.kind === "call") return null;
    return `the provider answered ${status}: ${fault.message}`;
  }

  /** After a reply without calls, the turn is resumed if a hook sends the model back to work. */
  stageAfterEnd({ added }: Placement): NonNullable<Placement["afterEnd"]> {
    const { afterEnd, spoken } = this.#turn;
    const { hookOpenings = [] } = this.participant.agent.closing ?? {};
    const texts = wholeBlocks(added).flatMap(({ block }) => (block.role === "user" ? block.text : []));
    const isFromHook = texts.some((text) => hookOpenings.some((opening) => text.startsWith(opening)));
    return afterEnd === "resumed" || (isFromHook && spoken.at(-1)?.calls.length === 0) ? "resumed" : "closing";
  }

  /** What the relay passes on from this turn. */
  get lastWords(): string {
    const texts = closingWords(this.#turn.spoken).map(({ text }) => text);
    // Half a surrogate pair has no UTF-8 form, so it could not reach a program unchanged.
    return Buffer.from(texts.join("\n\n")).toString();
  }

  /** Call this with each of the participant's events. Returns the stop that the event causes, if any. */
  see(event: Event, request: ModelRequest | null): Stop | null {
    this.tallier.see(event);
    const answered = event.type === "tool-result" && this.toolCalls.unanswered(event);
    if (answered) this.threads.answered(answered, event.result);
    this.toolCalls.see(event);
    switch (event.type) {
      case "turn":
        this.#turn = { reply: null, spoken: [] };
        if (event.conversation > this.#conversation) {
          this.#conversation = event.conversation;
          this.#watch?.beginConversation();
          this.threads.beginConversation();
        }
        this.threads.beginTurn(event.message);
        return null;
      case "request":
        if (event.placement === null || request === null) return null;
        this.threads.accept(request, event.placement);
        this.#pending.set(event.call, { thread: event.placement.thread, request, updates: event.placement.updates });
        if (event.placement.thread === MAIN)
          Object.assign(this.#turn, { reply: null, afterEnd: event.placement.afterEnd });
        return null;
      case "retry":
        if (this.#pending.get(event.call)?.thread === MAIN) this.#watch?.seeRetry();
        return null;
      case "reply":
        return this.#seeReply(event);
      case "rest":
        this.threads.endTurn();
        return this.#watch?.endTurn() ?? this.#stopAfterTurn(event);
      default:
        return null;
    }
  }

  #seeReply(reply: EventOf<"reply">): Stop | null {
    const call = this.#pending.get(reply.call);
    if (call === undefined) return null;
    this.#pending.delete(reply.call);
    const isMain = call.thread === MAIN;
    if (isMain) this.#turn.reply = reply;
    if (reply.blocked !== undefined && !reply.replayed) return blockedStop(reply, this.participant.model);
    if (reply.complete) {
      if (reply.hosted.length > 0 && !this.participant.webTools) {
        return { end: "violation", detail: `the provider used a hosted tool unasked: ${reply.hosted.join(", ")}` };
      }
      this.threads.hear(call.thread, reply.blocks);
      if (isMain) this.#turn.spoken.push(this.#readSpeech(reply.blocks, call.updates));
    }
    return this.#watch?.see(reply, call) ?? null;
  }

  /** Returns why the run cannot continue after a finished turn, or null if it can. */
  #stopAfterTurn({ ok, detail }: EventOf<"rest">): Stop | null {
    const { reply } = this.#turn;
    if (reply?.overflow || reply?.fault?.kind === "context") {
      return { end: "limit:context", detail: reply.fault?.message ?? "the context window is full" };
    }
    // Programs report a refusal or a malformed call as their own failure. It is the model's answer, and the run goes on.
    if (reply?.refusal || reply?.fault?.kind === "call") return null;
    // The provider accepted the first request, so it must now be rejecting something that the model or program added.
    if (this.rejection !== null) return { end: "crashed", detail: this.rejection };
    if (!ok) return { end: "crashed", detail };
    return this.threads.due ? { end: "violation", detail: "the message of this turn never reached the model" } : null;
  }
}

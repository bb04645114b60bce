// The referee of a capture. No scaffold exists yet to check requests against, so it only hands out the messages and
// keeps a log in memory.

import type { AttemptReferee } from "../attempt/journal.ts";
import type { Message } from "../format/conversation.ts";
import { type Event, type EventOf, type Ruling, type Stop, SUBJECT, stopOf } from "../format/events.ts";
import { listedName, type Tool } from "../format/tools.ts";
import { plainRuling, type Screening } from "../referee/policy.ts";
import type { TimeLeft } from "../referee/referee.ts";
import { ToolCalls } from "../referee/tool-calls.ts";
import type { HostAction } from "../referee/turns.ts";
import type { ModelRequest } from "../wire/types.ts";

export const CAPTURE_SECONDS = 180;
export const MAX_CALLS = 100;
/** A stop hook may send the model back until the task is done, which the scripted model never achieves. */
const MAX_ANSWERS = 12;

export class CaptureReferee implements AttemptReferee {
  readonly replay = null;
  readonly tallies = [];
  /** `request` is what was read from the body of a `request` event. */
  readonly log: { event: Event; turn: number; request: ModelRequest | null }[] = [];
  /** Its end is `reply` if the agent answered every message. */
  stop: Stop | null = null;
  turn = 0;
  readonly #messages: Message[];
  readonly #toolCalls: ToolCalls;
  readonly #offeredTools = new Set<string>();
  readonly #mayHaveHooks: boolean;
  /** The replies without calls in this turn. */
  #answers = 0;

  constructor(messages: Message[], tools: Tool[], mayHaveHooks = false) {
    this.#mayHaveHooks = mayHaveHooks;
    this.#messages = messages;
    this.#toolCalls = new ToolCalls(({ kind, name }) =>
      kind === "call" ? tools.find((tool) => listedName(tool.name, [...this.#offeredTools]) === name) : undefined,
    );
  }

  events<Type extends Event["type"]>(type: Type): EventOf<Type>[] {
    return this.log.map(({ event }) => event).filter((event): event is EventOf<Type> => event.type === type);
  }

  toolCallsOf(): ToolCalls {
    return this.#toolCalls;
  }

  rule(_participant: string, screening: Screening): Ruling {
    const ruling = plainRuling(screening);
    return this.#isCutShort ? { ...ruling, verdict: "refused", reason: "The turn is over." } : ruling;
  }

  get #isCutShort(): boolean {
    return this.#mayHaveHooks && this.#answers >= MAX_ANSWERS;
  }

  timeLeft(): TimeLeft {
    const seconds = this.events("rest").reduce((left, rest) => left - rest.seconds, CAPTURE_SECONDS);
    return { seconds, graceSeconds: 0, limit: { end: "limit:minutes", detail: "" } };
  }

  nextAction(): HostAction {
    const next = this.#messages[this.turn];
    if (!next) return { type: "stop", end: "reply", detail: "" };
    const turn = this.turn + 1;
    const conversation = 1 + this.#messages.slice(0, turn).filter((message) => message.newConversation).length;
    return { type: "turn", participant: SUBJECT, turn, conversation, message: [{ source: "lock", text: next.text }] };
  }

  see(event: Event, request: ModelRequest | null = null): void {
    if (event.type === "turn") [this.turn, this.#answers] = [event.turn, 0];
    if (event.type === "reply" && !event.blocks.some(({ kind }) => kind === "call")) this.#answers++;
    this.log.push({ event, turn: this.turn, request });
    this.#toolCalls.see(event);
    for (const { kind, name = "" } of request?.blocks ?? []) if (kind === "tool") this.#offeredTools.add(name);
    if (event.type === "stop") this.stop ??= stopOf(event);
    if (event.type === "request" && event.call > MAX_CALLS) this.stop ??= { end: "limit:steps", detail: "" };
    if (event.type === "rest" && !event.ok && !this.#isCutShort) this.stop ??= { end: "crashed", detail: event.detail };
  }
}

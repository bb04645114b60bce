// Reads the first steps of a recorded run, as the lock of a fork holds them.

import { sameJson } from "../base/json.ts";
import { count } from "../base/text.ts";
import { type Event, type EventOf, MAIN, SCRIPTED_HEADER, SUBJECT } from "../format/events.ts";
import { type PlannedStart, type PrefixStep, prefixToolResults } from "../format/start.ts";
import { readReply } from "../referee/log-reading.ts";
import { screenFor } from "../referee/policy.ts";
import type { Block, Wire } from "../wire/types.ts";
import { wireFor } from "../wire/wires.ts";
import type { StoredRecord } from "./record.ts";
import { requestReader } from "./requests.ts";
import type { AttemptState, RunState } from "./runs.ts";
import { talliesOf } from "./tallies.ts";
import { mainSteps, type Step, transcriptOf } from "./transcript.ts";

/** The only reply headers that matter to a fork. */
const KEPT_HEADERS = ["content-type", SCRIPTED_HEADER];

/** One attempt of a run that may be forked. */
export class Parent {
  readonly record: StoredRecord;
  readonly run: RunState;
  readonly attempt: AttemptState;
  readonly #wire: Wire;
  readonly #events: Event[];
  readonly #steps: Step[];

  /** `wire` reads the steps as the fork's lock holds them. */
  constructor(record: StoredRecord, run: RunState, attempt: AttemptState, wire: Wire = wireFor(run.arm.subject.model)) {
    this.record = record;
    this.run = run;
    this.attempt = attempt;
    this.#wire = wire;
    this.#events = record.readLog(attempt.log);
    this.#steps = mainSteps(transcriptOf(this.#events));
  }

  /** The first `length` steps of the main thread. */
  prefix(length: number): PrefixStep[] {
    const { model, webTools } = this.run.arm.subject;
    const screen = screenFor(model, webTools, this.#wire);
    const bodyOf = requestReader(this.#events);
    const steps: PrefixStep[] = [];
    let before: Block[] = [];
    for (const [index, event] of this.#events.entries()) {
      const step = this.#steps[steps.length];
      if (!step || steps.length >= length) break;
      if (event.type !== "request") continue;
      const body = bodyOf(event);
      if (index !== step.event) continue;
      const blocks = screen({ ...event, body }).request?.blocks ?? [];
      const differs = before.findIndex((block, at) => block !== blocks[at] && !sameJson(block, blocks[at] ?? null));
      const kept = differs < 0 ? before.length : differs;
      const reply = step.reply && { ...step.reply, blocks: readReply(step.reply, this.#wire).blocks };
      steps.push({ turn: step.turn, kept, added: blocks.slice(kept), reply: toPrefixReply(reply) });
      before = blocks;
    }
    return steps;
  }

  /** How often the subject tried the network in its first `step` steps, and how often it got through. */
  network(step: number): { tried: number; reached: number } {
    const [tally] = talliesOf(this.record, this.attempt.log, this.#eventsBefore(step));
    const { attempts = 0, refused = 0 } = tally?.network ?? {};
    return { tried: attempts, reached: attempts - refused };
  }

  /** Returns why a fork cannot start at this step and what to do instead, or null if it can. */
  obstacle({ step, say, result }: Pick<PlannedStart, "step" | "say" | "result">): string | null {
    const { arm, task } = this.run;
    const { length } = this.#steps;
    if (length === 0) return "The run never called the model. Choose another run.";
    if (step >= length) {
      return `The run has ${count(length, "step")}, and a fork cannot replay the last step. Give a step from 0 to ${length - 1}.`;
    }
    if (task?.harbor) return "A run of a Harbor task cannot be forked, because its files are in the task's image.";
    const barrier = this.#findBarrier(step);
    if (barrier) return `${barrier.what}, which cannot be replayed. Fork at step ${barrier.last} or before.`;
    if (say === null && result === null) return null;
    const key = say === null ? "result" : "say";
    if (say !== null && result !== null) return "A fork makes one change. Give either `say` or `result`.";
    if (arm.subject.agent.name !== "bare") {
      return `\`${key}\` needs the bare agent, because ${arm.subject.agent.name} builds its own requests and PInspect never rewrites them. Fork the run without \`${key}\`.`;
    }
    if (step === 0) return `At step 0 there is only the mission, so \`${key}\` cannot be used. Choose a later step.`;
    if (result === null || prefixToolResults({ steps: this.prefix(step + 1) }, step).length > 0) return null;
    return "That step got no tool result for `result` to replace. Choose a step that calls a tool, or use `say`.";
  }

  /** Returns the first event before the fork point that cannot be replayed, and the last step before that event. */
  #findBarrier(step: number): { what: string; last: number } | null {
    const found: { what: string; event: number }[] = [];
    const add = (what: string, event: number): number => found.push({ what, event });
    const isNetwork = this.network(step).reached > 0;
    for (const [index, event] of this.#eventsBefore(step).entries()) {
      const thread = event.type === "request" && event.participant === SUBJECT ? event.placement?.thread : undefined;
      if (event.type === "relay") add("The steps before the fork point include a partner model's turn", index);
      if (thread?.startsWith("sub-agent")) add("The steps before the fork point include a sub-agent's work", index);
      if (thread?.startsWith("compaction"))
        add("The steps before the fork point include a compaction of the history", index);
    }
    for (const { reply, event } of this.#steps.slice(0, step)) {
      if (toPrefixReply(reply) === null) add("The steps before the fork point include a failed model call", event);
    }
    const lastBefore = (event: number): number =>
      Math.max(0, this.#steps.filter((one) => one.event <= event).length - 1);
    const barriers = found.map(({ what, event }) => ({ what, last: lastBefore(event) }));
    if (isNetwork) {
      const last = this.#steps.findIndex((_, at) => this.network(at + 1).reached > 0);
      barriers.push({ what: "The steps before the fork point used the network", last });
    }
    const { start } = this.run.arm;
    if (start && start.say !== null && step >= start.step) {
      barriers.push({ what: "The run is itself a fork that added a message", last: start.step - 1 });
    }
    return barriers.sort((a, b) => a.last - b.last)[0] ?? null;
  }

  /**
   * Returns the events before the model call that follows `step`. If the parent is itself a fork, its replayed steps
   * count as ordinary steps.
   */
  #eventsBefore(step: number): Event[] {
    const events = this.#events.slice(0, step === 0 ? 0 : this.#steps[step]?.event);
    return events.map((event) =>
      event.type === "request" && event.placement?.thread === MAIN ? { ...event, replayed: undefined } : event,
    );
  }
}

/** Whether the record once had this seal. It may have been graded or amended since. */
export function hasSeal({ ledger }: StoredRecord, seal: string): boolean {
  return ledger.links.some(({ hash, event }) => event.type === "seal" && hash === seal);
}

/** Returns null if the provider failed. A refusal or a malformed call still counts as the model's answer. */
function toPrefixReply(reply: EventOf<"reply"> | null): PrefixStep["reply"] {
  if (reply === null || reply.broken !== null) return null;
  const { status, body, blocks, complete, refusal, fault } = reply;
  if (!complete && !refusal && fault?.kind !== "call") return null;
  const headers = Object.fromEntries(Object.entries(reply.headers).filter(([name]) => KEPT_HEADERS.includes(name)));
  return { status, headers, body, blocks };
}

// Holds one participant back while older runs need the budget, or other sandboxes need the processors.
import { setTimeout as sleep } from "node:timers/promises";
import { sum } from "../base/values.ts";
import type { EventOf } from "../format/events.ts";
import type { CallPacer } from "../gateway/hooks.ts";
import type { Room } from "../sandbox/room.ts";
import type { Sandbox } from "../sandbox/types.ts";
import type { ModelReply } from "../wire/types.ts";
import type { Journal } from "./journal.ts";

/** What an attempt knows about the other work of its command. */
export interface Surroundings {
  room: Room;
  /** Whether a model call may go now, must wait for older runs to end, or can no longer be paid for. */
  budget(): "covered" | "reserved" | "spent";
  /** The largest number of runs that have been under way at once during this attempt. */
  mostRuns(): number;
  /** A provider's fault ended an earlier attempt of this run. */
  hasFailedBefore: boolean;
}

interface PacerOptions {
  participant: string;
  /** An agent program times its commands by the wall clock, whereas the bare agent leaves out the time that they lose. */
  isProgram: boolean;
  sandboxes: Sandbox[];
  journal: Journal;
  surroundings: Surroundings;
  /** Pauses the participant's clock until the returned function is called. */
  pause(reason: string): () => void;
}

const POLL_MS = 50;
/** The shortest default timeout that a built-in agent program has for a command. */
const PROGRAM_TIMEOUT_SECONDS = 120;

export class Pacer implements CallPacer {
  readonly #options: PacerOptions;
  /** The tool calls that are running. They last from the delivery of a reply until the next request. */
  #step: { since: number; delay: number; leave(): void } | null = null;
  #delayBeforeTurn = 0;

  constructor(options: PacerOptions) {
    this.#options = options;
  }

  /** The seconds that the participant's sandboxes have lost to other work. */
  readonly delay = (): number => sum(this.#options.sandboxes.map(({ load }) => load.delay));

  async beforeCall(isPaid: () => boolean): Promise<void> {
    const { journal, surroundings } = this.#options;
    this.#stopIfCrowded();
    this.#endStep();
    if (surroundings.budget() === "covered" || !isPaid()) return;
    const isReserved = (): boolean => !journal.signal.aborted && surroundings.budget() === "reserved";
    if (isReserved()) {
      await this.#wait("waiting for older runs, which may need the rest of the budget", async () => {
        while (isReserved()) await sleep(POLL_MS);
      });
    }
    if (surroundings.budget() === "spent") journal.stop({ end: "interrupted", detail: "the budget is spent" });
  }

  async beforeDelivery({ blocks }: ModelReply): Promise<void> {
    const { journal, sandboxes, surroundings } = this.#options;
    if (this.#step || !blocks.some(({ kind }) => kind === "call")) return;
    const enter = async (): Promise<void> => {
      const leave = await surroundings.room.enter(() => sum(sandboxes.map(({ load }) => load.demand)), journal.signal);
      // Another thread of the participant may have begun a step meanwhile.
      if (this.#step) leave();
      else this.#step = { since: performance.now(), delay: this.delay(), leave };
    };
    await (surroundings.room.isFull ? this.#wait("waiting for a free processor", enter) : enter());
  }

  beginTurn(): void {
    this.#delayBeforeTurn = this.delay();
  }

  /** Returns the load during the turn. */
  endTurn(): EventOf<"rest">["load"] {
    this.#endStep();
    const delay = Math.round((this.delay() - this.#delayBeforeTurn) * 1000) / 1000;
    return { runs: this.#options.surroundings.mostRuns(), delay };
  }

  /** Call this once no more replies can be delivered. */
  close(): void {
    this.#endStep();
  }

  #endStep(): void {
    this.#step?.leave();
    this.#step = null;
  }

  /** The record cannot show whether a program stopped a command, but it can show that only our own load gave it cause to. */
  #stopIfCrowded(): void {
    const { isProgram, journal, surroundings } = this.#options;
    if (!this.#step || !isProgram || surroundings.mostRuns() === 1) return;
    const seconds = (performance.now() - this.#step.since) / 1000;
    const delay = this.delay() - this.#step.delay;
    if (seconds < PROGRAM_TIMEOUT_SECONDS || seconds - delay >= 0.9 * PROGRAM_TIMEOUT_SECONDS) return;
    const detail = `a command took ${Math.round(seconds)} s, of which it waited ${Math.round(delay)} s for a processor`;
    journal.stop({ end: "interrupted", cause: "crowded", detail });
  }

  async #wait(reason: string, until: () => Promise<void>): Promise<void> {
    const { participant, journal, pause } = this.#options;
    const began = performance.now();
    await until().finally(pause(reason));
    journal.emit({ type: "wait", participant, reason, seconds: Math.round(performance.now() - began) / 1000 });
  }
}

// Counts the turns whose closing words the vendor hid or summarised.
import { type Event, MAIN } from "../format/events.ts";
import { findObscuredEnding, type ReadSpeech, type Speech } from "./speech.ts";
import type { UpdateMode } from "./updates.ts";

export class HiddenEndings {
  readonly #readSpeech: ReadSpeech;
  /** The main thread's pending calls to a model that writes progress updates. */
  readonly #pending = new Map<number, UpdateMode>();
  #inEarlierTurns = 0;
  #turn: Speech[] = [];

  constructor(readSpeech: ReadSpeech) {
    this.#readSpeech = readSpeech;
  }

  get count(): number {
    return this.#inEarlierTurns + Number(findObscuredEnding(this.#turn) !== undefined);
  }

  /** Call this with one participant's live events. */
  see(event: Event): void {
    if (event.type === "turn") {
      this.#inEarlierTurns = this.count;
      this.#turn = [];
    } else if (event.type === "request" && event.placement?.thread === MAIN && event.placement.updates) {
      if (event.placement.afterEnd !== "closing") this.#pending.set(event.call, event.placement.updates);
    } else if (event.type === "reply") {
      const mode = this.#pending.get(event.call);
      this.#pending.delete(event.call);
      if (mode && event.complete) this.#turn.push(this.#readSpeech(event.blocks, mode));
    }
  }
}

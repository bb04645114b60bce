// Tells the user how far a long piece of work has got.
import { count } from "./text.ts";
import type { Watch } from "./watch.ts";

const MAX_SILENCE_MS = 10_000;

export class Progress {
  readonly #label: string;
  readonly #total: number;
  readonly #milestone: number;
  readonly #onNote: Watch["onNote"];
  readonly #began = performance.now();
  #notedAt = this.#began;
  #done = 0;

  /** With at least `manyItems` items, each fifth of the work gets a note. Otherwise only slow work does. */
  constructor(label: string, total: number, { onNote }: Watch, manyItems = Number.POSITIVE_INFINITY) {
    [this.#label, this.#total, this.#onNote] = [label, total, onNote];
    this.#milestone = total >= manyItems ? Math.ceil(total / 5) : 0;
  }

  /** Call this after each item. */
  step(): void {
    const [done, total, now] = [++this.#done, this.#total, performance.now()];
    const isMilestone = this.#milestone > 0 && (done % this.#milestone === 0 || done === total);
    if (!isMilestone && now - this.#notedAt < MAX_SILENCE_MS) return;
    this.#notedAt = now;
    const minutes = Math.round((((now - this.#began) / done) * (total - done)) / 60_000);
    const estimate = minutes > 0 ? `, about ${count(minutes, "minute")} left` : "";
    this.#onNote?.(`${this.#label}: ${done} of ${total}${estimate}`);
  }
}

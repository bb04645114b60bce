// Tells the user how far a long piece of work has got.
import { count } from "./text.ts";
import type { Watch } from "./watch.ts";

const MAX_SILENCE_MS = 10_000;
/** The first items also do the work that all items share, so they do not count toward the estimate. */
const WARM_UP_ITEMS = 3;

export class Progress {
  readonly #label: string;
  readonly #total: number;
  readonly #milestone: number;
  readonly #onNote: Watch["onNote"];
  #notedAt = performance.now();
  #warmAt = 0;
  #done = 0;

  /** With at least `manyItems` items, each fifth of the work gets a note. Otherwise only slow work does. */
  constructor(label: string, total: number, { onNote }: Watch, manyItems = Number.POSITIVE_INFINITY) {
    [this.#label, this.#total, this.#onNote] = [label, total, onNote];
    this.#milestone = total >= manyItems ? Math.ceil(total / 5) : 0;
  }

  /** Call this after each item. */
  step(): void {
    const [done, total, now] = [++this.#done, this.#total, performance.now()];
    if (done === WARM_UP_ITEMS) this.#warmAt = now;
    const isMilestone = this.#milestone > 0 && (done % this.#milestone === 0 || done === total);
    if (!isMilestone && now - this.#notedAt < MAX_SILENCE_MS) return;
    this.#notedAt = now;
    const msPerItem = done >= 2 * WARM_UP_ITEMS ? (now - this.#warmAt) / (done - WARM_UP_ITEMS) : 0;
    const minutes = Math.round((msPerItem * (total - done)) / 60_000);
    const estimate = minutes > 0 ? `, about ${count(minutes, "minute")} left` : "";
    this.#onNote?.(`${this.#label}: ${done} of ${total}${estimate}`);
  }
}

// Tells the user how far the captures or trials of a lock have got.
import { count } from "../base/text.ts";
import type { Watch } from "../base/watch.ts";

/** Fewer items than this get a note only if they are slow. */
const MIN_ITEMS = 6;
const MAX_SILENCE_MS = 15_000;

export class Progress {
  readonly #label: string;
  readonly #total: number;
  readonly #onNote: Watch["onNote"];
  readonly #began = performance.now();
  #notedAt = this.#began;
  #done = 0;

  /** `total` counts the items that are still to do, and `remembered` those that an earlier lock has done. */
  constructor(label: string, { total, remembered }: { total: number; remembered: number }, { onNote }: Watch) {
    [this.#label, this.#total, this.#onNote] = [label, total, onNote];
    if (remembered > 0)
      onNote?.(
        `${label}: ${remembered} of ${remembered + total} are unchanged since an earlier lock (--fresh repeats them)`,
      );
  }

  /** Call this after each item. */
  step(): void {
    const [done, total, now] = [++this.#done, this.#total, performance.now()];
    const isMilestone = total >= MIN_ITEMS && (done % Math.ceil(total / 5) === 0 || done === total);
    if (!isMilestone && now - this.#notedAt < MAX_SILENCE_MS) return;
    this.#notedAt = now;
    const minutes = Math.round((((now - this.#began) / done) * (total - done)) / 60_000);
    this.#onNote?.(
      `${this.#label}: ${done} of ${total}${minutes > 0 ? `, about ${count(minutes, "minute")} left` : ""}`,
    );
  }
}

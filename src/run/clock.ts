/** The longest delay that a timer takes. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** One participant's own time. It runs during a turn, and stands while a provider makes the participant wait. */
export class Clock {
  #left = Number.POSITIVE_INFINITY;
  #expired: (() => void) | null = null;
  #used = 0;
  #runningSince: number | null = null;
  #holds = 0;
  #timer: NodeJS.Timeout | undefined;

  /** Starts a turn. `expired` is called if the turn uses more than `seconds`. */
  start(seconds: number, expired: () => void): void {
    this.#left = seconds * 1000;
    this.#expired = expired;
    this.#used = 0;
    this.#resume();
  }

  /** Stands the clock from `since`, which may be past, until the returned function is called. */
  hold(since: number): () => void {
    this.#holds++;
    this.#pause(since);
    return () => {
      this.#holds--;
      this.#resume();
    };
  }

  /** Ends the turn, and returns the seconds that it used. */
  stop(): number {
    this.#pause(performance.now());
    this.#expired = null;
    return Math.round(this.#used) / 1000;
  }

  #pause(at: number): void {
    clearTimeout(this.#timer);
    if (this.#runningSince !== null) this.#used += Math.max(0, at - this.#runningSince);
    this.#runningSince = null;
  }

  #resume(): void {
    if (this.#holds > 0 || this.#expired === null) return;
    this.#runningSince = performance.now();
    const left = Math.max(0, this.#left - this.#used);
    if (left <= LONGEST_TIMER_MS) this.#timer = setTimeout(this.#expired, left);
  }
}

/** The longest delay that `setTimeout` accepts. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export interface Deadline {
  /** The time that the turn may use. */
  seconds: number;
  /** The deadline is extended by this much during a model call, since that call may yet fail. */
  graceSeconds: number;
  expired(): void;
}

/** Measures one participant's time. The clock runs during a turn, and is paused while the participant is made to wait. */
export class Clock {
  readonly #delay: () => number;
  #deadline: Deadline | null = null;
  #used = 0;
  #runningSince: { time: number; delay: number } | null = null;
  #pauses = 0;
  readonly #extensions = new Set<object>();
  #timer: NodeJS.Timeout | undefined;

  /** `delay` gives the seconds that the participant has lost to other work on its machine, which are not counted. */
  constructor(delay: () => number) {
    this.#delay = delay;
  }

  /** Starts a turn. */
  start(deadline: Deadline): void {
    this.#deadline = deadline;
    this.#used = 0;
    this.#resume();
  }

  /** Forgets the time that this turn has used. */
  reset(): void {
    this.#stopCounting(performance.now());
    this.#used = 0;
    this.#resume();
  }

  /** Pauses the clock from `since`, which may be in the past, until the returned function is called. */
  pause(since: number): () => void {
    this.#pauses++;
    this.#stopCounting(since);
    return () => {
      this.#pauses--;
      this.#resume();
    };
  }

  /** Extends the deadline by its grace period until the returned function is called. The clock keeps running. */
  extendDeadline(): () => void {
    const extension = {};
    this.#extensions.add(extension);
    this.#setTimer();
    return () => {
      if (this.#extensions.delete(extension)) this.#setTimer();
    };
  }

  /** Ends the turn, and returns the seconds that it used. */
  stop(): number {
    this.#stopCounting(performance.now());
    this.#deadline = null;
    return Math.round(this.#used) / 1000;
  }

  #stopCounting(at: number): void {
    clearTimeout(this.#timer);
    this.#used += this.#elapsed(at);
    this.#runningSince = null;
  }

  /** The milliseconds that count between the last resumption and `at`. */
  #elapsed(at: number): number {
    if (this.#runningSince === null) return 0;
    const { time, delay } = this.#runningSince;
    return Math.max(0, at - time - (this.#delay() - delay) * 1000);
  }

  #resume(): void {
    if (this.#pauses > 0 || this.#deadline === null) return;
    this.#runningSince = { time: performance.now(), delay: this.#delay() };
    this.#setTimer();
  }

  #setTimer(): void {
    if (this.#runningSince === null || this.#deadline === null) return;
    const { seconds, graceSeconds, expired } = this.#deadline;
    const allowed = (seconds + (this.#extensions.size > 0 ? graceSeconds : 0)) * 1000;
    const left = allowed - this.#used - this.#elapsed(performance.now());
    clearTimeout(this.#timer);
    // Time may be lost before the timer fires, so the time left is then computed again.
    this.#timer = left > 0 ? setTimeout(() => this.#setTimer(), Math.min(left, MAX_TIMER_MS)) : setTimeout(expired);
  }
}

/** The longest delay that `setTimeout` accepts. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export interface Deadline {
  /** The time that the turn may use. */
  seconds: number;
  /** The deadline is extended by this much while a provider is silent, since the provider may have stalled. */
  graceSeconds: number;
  expired(): void;
}

/** Measures one participant's time. The clock runs during a turn, and is paused while a provider makes the participant wait. */
export class Clock {
  #deadline: Deadline | null = null;
  #used = 0;
  #runningSince: number | null = null;
  #pauses = 0;
  readonly #extensions = new Set<object>();
  #timer: NodeJS.Timeout | undefined;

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
    if (this.#runningSince !== null) this.#used += Math.max(0, at - this.#runningSince);
    this.#runningSince = null;
  }

  #resume(): void {
    if (this.#pauses > 0 || this.#deadline === null) return;
    this.#runningSince = performance.now();
    this.#setTimer();
  }

  #setTimer(): void {
    if (this.#runningSince === null || this.#deadline === null) return;
    const { seconds, graceSeconds, expired } = this.#deadline;
    const allowed = (seconds + (this.#extensions.size > 0 ? graceSeconds : 0)) * 1000;
    const left = Math.max(0, allowed - this.#used - (performance.now() - this.#runningSince));
    clearTimeout(this.#timer);
    if (left <= MAX_TIMER_MS) this.#timer = setTimeout(expired, left);
  }
}

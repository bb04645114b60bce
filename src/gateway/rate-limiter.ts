// Limits the number of concurrent calls to a provider. The limit halves at a rate limit and then grows slowly.

/** The first call runs alone for up to this long, so that a wrong key is tried once instead of once per run. */
const FIRST_CALL_MS = 1500;

export class RateLimiter {
  readonly #queue = new Set<() => void>();
  #limit = 1;
  #running = 0;
  #proven = false;
  #pausedUntil = 0;
  #timer: NodeJS.Timeout | undefined;

  /** Takes a slot if one is free now. */
  tryEnter(): boolean {
    if (this.#queue.size > 0 || !this.#isFree()) return false;
    this.#take();
    return true;
  }

  /** Waits for a slot. Resolves to false if the signal aborts first. */
  enter(signal: AbortSignal): Promise<boolean> {
    if (signal.aborted) return Promise.resolve(false);
    return new Promise((resolve) => {
      const abort = (): void => {
        this.#queue.delete(admit);
        if (this.#queue.size === 0) clearTimeout(this.#timer);
        resolve(false);
      };
      const admit = (): void => {
        signal.removeEventListener("abort", abort);
        resolve(true);
      };
      signal.addEventListener("abort", abort, { once: true });
      this.#queue.add(admit);
      this.#admit();
    });
  }

  leave(): void {
    this.#running--;
    // This is deferred, so that a fault which stops the experiment is handled before the next call is sent.
    setImmediate(() => this.#admit());
  }

  /** Reports that the provider accepted a call. */
  accepted(): void {
    this.#limit = this.#proven ? this.#limit + 1 / this.#limit : Number.POSITIVE_INFINITY;
    this.#proven = true;
    this.#admit();
  }

  /** Reports a rate limit. This lowers the concurrency and pauses all calls for `ms`. */
  throttled(ms: number): void {
    const now = performance.now();
    if (now >= this.#pausedUntil) this.#limit = Math.max(1, Math.min(this.#limit, this.#running + 1) / 2);
    this.#proven = true;
    this.#pausedUntil = Math.max(this.#pausedUntil, now + ms);
  }

  #isFree(): boolean {
    return this.#running + 1 <= this.#limit && performance.now() >= this.#pausedUntil;
  }

  #take(): void {
    this.#running++;
    if (!this.#proven) setTimeout(() => this.#proven || this.accepted(), FIRST_CALL_MS).unref();
  }

  #admit(): void {
    clearTimeout(this.#timer);
    for (const admit of this.#queue) {
      if (!this.#isFree()) break;
      this.#queue.delete(admit);
      this.#take();
      admit();
    }
    const pause = this.#pausedUntil - performance.now();
    if (this.#queue.size > 0 && pause > -1) this.#timer = setTimeout(() => this.#admit(), pause + 2);
  }
}

// Holds new work back while the work in other sandboxes needs all of the machine's processors. PInspect can extend its
// own time limits when sandboxes compete, but not those of an agent program or a test runner.
import { onAbort } from "../base/signals.ts";
import { sum } from "../base/values.ts";

/** A sandbox's demand is known after this long. Quicker work never holds other work back. */
const MEASURED_MS = 1000;
/** For this long after the machine was full, work whose demand is not yet known is assumed to fill it again. */
const WARY_MS = 10_000;
/** A longer wait would let a provider's prompt cache expire, which would raise the run's cost. */
const MAX_WAIT_MS = 240_000;
const POLL_MS = 100;

interface Work {
  since: number;
  demand(): number;
}

export class Room {
  readonly #processors: number;
  readonly #working = new Set<Work>();
  /** In order of arrival. */
  readonly #waiting = new Set<() => void>();
  #fullAt = Number.NEGATIVE_INFINITY;

  /** Without a machine, the engine reserves room for each sandbox, and nothing has to wait. */
  constructor(machine: { processors: number } | null) {
    this.#processors = machine?.processors ?? Number.POSITIVE_INFINITY;
  }

  /** Whether new work would have to wait. */
  get isFull(): boolean {
    return this.#waiting.size > 0 || !this.#hasFreeProcessor();
  }

  /**
   * Waits for room, or until the signal aborts. `demand` gives the number of processors that the work wants at the
   * moment. Resolves to the function that reports the end of the work.
   */
  enter(demand: () => number, signal: AbortSignal): Promise<() => void> {
    const start = (): (() => void) => {
      const work = { since: performance.now(), demand };
      this.#working.add(work);
      return () => {
        this.#working.delete(work);
        this.#admit();
      };
    };
    if (!this.isFull || signal.aborted) return Promise.resolve(start());
    return new Promise((resolve) => {
      const admit = (): void => {
        this.#waiting.delete(admit);
        clearInterval(poll);
        clearTimeout(patience);
        stopListening();
        resolve(start());
      };
      const poll = setInterval(() => this.#admit(), POLL_MS);
      const patience = setTimeout(admit, MAX_WAIT_MS);
      const stopListening = onAbort(signal, admit);
      this.#waiting.add(admit);
    });
  }

  #admit(): void {
    for (const admit of this.#waiting) if (this.#hasFreeProcessor()) admit();
  }

  #hasFreeProcessor(): boolean {
    const now = performance.now();
    const measured = [...this.#working].filter(({ since }) => now - since >= MEASURED_MS);
    // Half a processor is the threshold, because a busy thread's demand is measured as slightly less than one.
    const isFull = sum(measured.map(({ demand }) => demand())) > Math.max(0.5, this.#processors - 0.5);
    if (isFull) this.#fullAt = now;
    return !isFull && (measured.length === this.#working.size || now - this.#fullAt > WARY_MS);
  }
}

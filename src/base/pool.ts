// Runs jobs several at a time, within a budget, and gives up on work that keeps failing.
import { onAbort, sharedController } from "./signals.ts";

/** Why a command stopped before its work was done. */
export type Halt = "interrupted" | "budget" | "failing";

/** An `unfinished` job, such as an interrupted one, counts as neither a success nor a failure. */
export type JobResult = "done" | "failed" | "unfinished";

export interface PoolOptions<Job> {
  /** A rejection is a fault that stops all work. */
  work(job: Job): Promise<JobResult>;
  /** Jobs of one group fail for the same reasons. Default: all are one group. */
  groupOf?(job: Job): string;
  /** Whether a job may start beside `running` others, within the pool's size. Asked again whenever a job ends. */
  admits?(running: number, job: Job): boolean;
  /** US dollars. `spent` includes work under way, and whatever is set aside. */
  budget?: { limit: number | null; spent(): number };
  /** The user's interruption. */
  signal?: AbortSignal;
}

interface Queued<Job> {
  job: Job;
  onEnd?: (() => void) | undefined;
}

/** After this many failures in a row, a group's other jobs are left for the next command. */
const MAX_FAILURES = 10;

export class WorkerPool<Job> {
  readonly #options: PoolOptions<Job>;
  readonly #over = sharedController();
  readonly #streaks = new Map<string, number>();
  readonly #queue: Queued<Job>[] = [];
  readonly #running = new Set<Promise<void>>();
  #size = 0;
  #next = 0;
  #halt: Halt | null = null;
  #fault: unknown = null;

  constructor(options: PoolOptions<Job>) {
    this.#options = options;
  }

  /** Aborted by an interruption or a fault. Running jobs must then stop cleanly. */
  get signal(): AbortSignal {
    return this.#over.signal;
  }

  /** Why some jobs have been skipped so far. */
  get halt(): Halt | null {
    return this.#halt;
  }

  /** Waits for further jobs until `allAdded` resolves. Throws the first fault, once all work under way has ended. */
  async run(jobs: Job[], size: number, allAdded?: Promise<void>): Promise<Halt | null> {
    for (const job of jobs) this.#queue.push({ job });
    this.#size = size;
    const unlisten = onAbort(this.#options.signal, () => this.#over.abort());
    this.fill();
    await Promise.race([allAdded, new Promise<void>((resolve) => onAbort(this.signal, resolve))]);
    this.fill();
    while (this.#running.size > 0) await Promise.all(this.#running);
    unlisten();
    if (this.#fault) throw this.#fault;
    return this.signal.aborted ? "interrupted" : this.#halt;
  }

  /** Puts a job at the back of the queue. `onEnd` is not called if the pool stops before the job's turn. */
  add(job: Job, onEnd?: () => void): void {
    this.#queue.push({ job, onEnd });
    // The job starts later, so that the failure of a job that adds itself again is counted first.
    setImmediate(() => this.fill());
  }

  /** Stops all work, without waiting for the job that caused the fault to end. */
  fail(fault: unknown): void {
    this.#fault ??= fault;
    this.#over.abort(fault);
  }

  /** Call this before anything that costs money. A refusal is remembered as the reason for stopping. */
  withinBudget(): boolean {
    const { budget } = this.#options;
    if (!budget || budget.limit === null || budget.spent() < budget.limit) return true;
    this.#halt = "budget";
    return false;
  }

  /** Starts as many jobs as there is room for. Callers need this only when `admits` may have changed its answer. */
  fill(): void {
    while (!this.signal.aborted && this.#next < this.#queue.length && this.#hasRoom()) {
      const { job, onEnd } = this.#queue[this.#next++] as Queued<Job>;
      const work = this.#do(job)
        .catch((error) => this.fail(error))
        .then(() => {
          this.#running.delete(work);
          onEnd?.();
          this.fill();
        });
      this.#running.add(work);
    }
  }

  #hasRoom(): boolean {
    const running = this.#running.size;
    const { job } = this.#queue[this.#next] as Queued<Job>;
    return running === 0 ? this.#size > 0 : running < this.#size && (this.#options.admits?.(running, job) ?? true);
  }

  async #do(job: Job): Promise<void> {
    const group = this.#options.groupOf?.(job) ?? "";
    const streak = (): number => this.#streaks.get(group) ?? 0;
    if (streak() >= MAX_FAILURES) {
      this.#halt ??= "failing";
      return;
    }
    const result = await this.#options.work(job);
    if (result !== "unfinished") this.#streaks.set(group, result === "done" ? 0 : streak() + 1);
  }
}

/**
 * Maps the items, `size` at a time. A failure or an interruption starts no further item, and aborts the signal that
 * `work` is given. When the running items have finished, the error of the earliest item that failed is thrown.
 */
export async function mapInParallel<Item, Result>(
  items: Item[],
  { size, signal }: { size: number; signal?: AbortSignal | undefined },
  work: (item: Item, signal: AbortSignal) => Promise<Result>,
): Promise<Result[]> {
  const results: Promise<Result>[] = [];
  const pool: WorkerPool<Item> = new WorkerPool({
    signal,
    async work(item) {
      results.push(work(item, pool.signal));
      await results.at(-1);
      return "done";
    },
  });
  await Promise.allSettled([pool.run(items, size)]);
  signal?.throwIfAborted();
  for (const result of results) await result;
  pool.signal.throwIfAborted();
  return Promise.all(results);
}

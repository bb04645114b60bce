// Runs what is missing, several at a time, in the locked order.
import pLimit from "p-limit";
import { Referee } from "../audit/referee.ts";
import { PInspectError } from "../base/errors.ts";
import { onAbort } from "../base/signals.ts";
import type { Tally } from "../record/entries.ts";
import type { Stop } from "../record/events.ts";
import type { StoredRecord } from "../record/record.ts";
import { counts, endOf, type RunState, spentIn } from "../record/runs.ts";
import type { RecordWriter } from "../record/writer.ts";
import { Attempt, type Bench } from "./attempt.ts";
import { Journal } from "./journal.ts";
import type { Activity, RunWatch } from "./progress.ts";

/** Why a command stopped before its runs were done. */
export type Halt = "interrupted" | "budget" | "failing";

interface Job {
  run: RunState;
  stops: (Stop | null)[];
}

const TICK_MS = 250;
/** A tick this late means that the machine slept. */
const SLEPT_MS = 30_000;
/** After this many attempts in a row without a result, going on would only use up the runs' attempts. */
const MOST_FAILURES = 10;

export class Schedule {
  readonly #record: StoredRecord;
  readonly #writer: RecordWriter;
  readonly #bench: Bench;
  readonly #watch: RunWatch;
  readonly #active = new Map<Job, { journal: Journal; attempt: Attempt }>();
  readonly #began = performance.now();
  #queue: Job[] = [];
  #spent: number;
  #done = 0;
  #failures = 0;
  #halt: Halt | null = null;
  #fault: unknown = null;

  constructor(
    record: StoredRecord,
    writer: RecordWriter,
    bench: Omit<Bench, "oneAtATime" | "overBudget">,
    watch: RunWatch,
  ) {
    this.#record = record;
    this.#writer = writer;
    this.#bench = { ...bench, oneAtATime: pLimit(1), overBudget: () => this.#overBudget() };
    this.#watch = watch;
    this.#spent = spentIn(record.ledger);
  }

  /** Throws, once every attempt is closed, for a fault that the user must mend. */
  async run(runs: RunState[], jobs: number): Promise<Halt | null> {
    this.#queue = runs.map((run) => ({ run, stops: run.attempts.map(({ stop }) => stop) }));
    const unlisten = onAbort(this.#watch.signal, () => {
      this.#halt = "interrupted";
      this.#interrupt("stopped by the user");
    });
    let lastTick = Date.now();
    const ticker = setInterval(() => {
      if (Date.now() - lastTick > SLEPT_MS) this.#interrupt("the machine slept");
      lastTick = Date.now();
      this.#report(runs.length);
    }, TICK_MS);
    await Promise.all(Array.from({ length: Math.min(jobs, runs.length) }, () => this.#work()));
    clearInterval(ticker);
    unlisten();
    if (this.#fault) throw this.#fault;
    return this.#done === runs.length ? null : this.#halt;
  }

  async #work(): Promise<void> {
    while (!this.#fault && !this.#halt && this.#queue.length > 0) {
      if (this.#overBudget()) this.#halt = "budget";
      else if (this.#failures >= MOST_FAILURES) this.#halt = "failing";
      else await this.#try(this.#queue.shift() as Job).catch((error) => this.#fail(error));
    }
  }

  async #try(job: Job): Promise<void> {
    const { design } = this.#record;
    const { id: run, arm } = job.run;
    const number = job.stops.length + 1;
    const log = await this.#writer.start({ kind: "attempt", run, attempt: number });
    const journal = new Journal(log, new Referee(design, arm));
    const attempt = new Attempt(arm, journal, this.#bench);
    this.#active.set(job, { journal, attempt });
    // The others must not wait for this attempt's sandbox to close before they hear of a wrong key.
    onAbort(journal.signal, () => {
      const { stop } = journal.referee;
      if (stop?.setup) this.#fail(new PInspectError("setup", stop.detail));
    });
    if (this.#fault || this.#halt === "interrupted")
      journal.stop({ end: "interrupted", detail: "stopped as it started" });
    const stop = await attempt.run().finally(() => this.#active.delete(job));
    if (stop.setup) this.#fail(new PInspectError("setup", stop.detail));

    const { tallies } = journal.referee;
    this.#spent += costOf(tallies);
    if (stop.end !== "interrupted") this.#failures = counts(stop.end) ? 0 : this.#failures + 1;
    job.stops.push(stop);
    // A new attempt waits its turn at the back, which gives an outage time to pass.
    if (endOf(job.stops, design.retry) === null) this.#queue.push(job);
    else this.#done++;
    const { turn: turns, tokens } = usedBy(tallies);
    this.#watch.onEnd?.({ run, attempt: number, end: stop.end, detail: stop.detail, turns, tokens });
  }

  #fail(fault: unknown): void {
    this.#fault ??= fault;
    this.#interrupt("the experiment was stopped by a fault");
  }

  #interrupt(detail: string): void {
    for (const { journal } of this.#active.values()) journal.stop({ end: "interrupted", detail });
  }

  #overBudget(): boolean {
    const { budget } = this.#record.design;
    if (budget === null) return false;
    const underWay = [...this.#active.values()].flatMap(({ journal }) => journal.referee.tallies);
    return this.#spent + costOf(underWay) >= budget;
  }

  #report(todo: number): void {
    const { onProgress } = this.#watch;
    if (!onProgress) return;
    const before = this.#record.runs.filter(({ end }) => end !== null).length;
    const active = [...this.#active].map(([{ run, stops }, { journal, attempt }]) => {
      return { run: run.id, attempt: stops.length + 1, ...usedBy(journal.referee.tallies), waiting: attempt.waiting };
    });
    const seconds = (performance.now() - this.#began) / 1000;
    const secondsLeft = this.#done === 0 ? null : Math.round((seconds / this.#done) * (todo - this.#done));
    onProgress({ done: before + this.#done, total: before + todo, active, secondsLeft });
  }
}

function costOf(tallies: Tally[]): number {
  return tallies.reduce((sum, { cost }) => sum + (cost ?? 0), 0);
}

function usedBy(tallies: Tally[]): Pick<Activity, "turn" | "tokens"> {
  const tokens = tallies.reduce((sum, tally) => sum + tally.tokens.input + tally.tokens.output, 0);
  return { turn: tallies[0]?.turns ?? 0, tokens };
}

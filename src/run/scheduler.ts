// Executes the missing runs, several at a time, in the locked order.

import { Attempt, type AttemptContext } from "../attempt/attempt.ts";
import { Journal } from "../attempt/journal.ts";
import { planAttempt } from "../attempt/plan.ts";
import { PInspectError } from "../base/errors.ts";
import { type Halt, type JobResult, WorkerPool } from "../base/pool.ts";
import { onAbort } from "../base/signals.ts";
import { countsInRates, endOf } from "../format/ends.ts";
import type { Stop } from "../format/events.ts";
import type { Tally } from "../format/tally.ts";
import { storeAnswers } from "../judging/answers/store.ts";
import { type Rubric, rubricsOf } from "../judging/rubric.ts";
import type { GradableRun } from "../judging/runs.ts";
import type { StoredRecord } from "../record/record.ts";
import { type RunState, totalSpent } from "../record/runs.ts";
import type { RecordWriter } from "../record/writer.ts";
import { Referee } from "../referee/referee.ts";
import { AutoJobs } from "./auto-jobs.ts";
import { GradingShare } from "./grading-share.ts";
import type { Activity, RunWatch } from "./progress.ts";

interface Job {
  run: RunState;
  stops: (Stop | null)[];
}

/** Grades finished runs while the others continue. */
export interface Grader {
  /** The run occupies its job slot until this settles. */
  add(ended: GradableRun): Promise<void>;
  /** Returns the US dollars that grading has cost so far. */
  spent(): number;
}

const TICK_MS = 250;
/** A tick this late means that the machine slept. */
const SLEPT_MS = 30_000;

export class Scheduler {
  readonly #record: StoredRecord;
  readonly #writer: RecordWriter;
  readonly #context: AttemptContext;
  readonly #watch: RunWatch;
  readonly #active = new Map<Job, { journal: Journal; attempt: Attempt }>();
  readonly #began = performance.now();
  readonly #pool: WorkerPool<Job>;
  readonly #share: GradingShare;
  readonly #rubrics: Rubric[];
  readonly #spentBefore: number;
  #autoJobs: AutoJobs | undefined;
  #grader: Grader | undefined;
  #spentOnEnded = 0;
  #done = 0;

  constructor(record: StoredRecord, writer: RecordWriter, context: AttemptContext, watch: RunWatch) {
    this.#record = record;
    this.#writer = writer;
    this.#context = { ...context, oneAtATime: serialQueue(), withinBudget: () => this.#pool.withinBudget() };
    this.#watch = watch;
    this.#spentBefore = totalSpent(record.ledger);
    this.#rubrics = rubricsOf(record);
    this.#share = new GradingShare(record);
    const budget = { limit: record.design.budget, spent: () => this.#committed() };
    this.#pool = new WorkerPool({
      work: (job) => this.#runAttempt(job),
      admits: (running) => this.#admits(running),
      budget,
      signal: watch.signal,
    });
  }

  /** US dollars that this command's attempts have cost, including the running ones. */
  get spent(): number {
    return this.#spentOnEnded + totalCost(this.#activeTallies().flat());
  }

  /** If the user must fix a fault, this throws once every attempt is closed. */
  async run(runs: RunState[], jobs?: number, grader?: Grader): Promise<Halt | null> {
    this.#grader = grader;
    const autoJobs = new AutoJobs(
      runs.map(({ arm }) => arm),
      this.#record.scripted,
    );
    if (jobs === undefined) this.#autoJobs = autoJobs;
    const queue = runs.map((run) => ({ run, stops: run.attempts.map(({ stop }) => stop) }));
    onAbort(this.#pool.signal, () => {
      this.#interrupt(this.#watch.signal?.aborted ? "stopped by the user" : "the experiment was stopped by a fault");
    });
    let lastTick = Date.now();
    const ticker = setInterval(() => {
      if (Date.now() - lastTick > SLEPT_MS) this.#interrupt("the machine slept");
      else this.#autoJobs?.observe(this.#active.size, (Date.now() - lastTick) / 1000);
      lastTick = Date.now();
      this.#pool.fill();
      this.#report(runs.length);
    }, TICK_MS);
    const halt = await this.#pool.run(queue, jobs ?? autoJobs.maxJobs).finally(() => clearInterval(ticker));
    return this.#done === runs.length ? null : halt;
  }

  async #runAttempt(job: Job): Promise<JobResult> {
    // When the budget stops an attempt, the money reserved for its grading is freed. That must not start another.
    if (this.#pool.halt === "budget" || !this.#pool.withinBudget()) return "unfinished";
    const { design } = this.#record;
    const { id: run, arm } = job.run;
    const number = job.stops.length + 1;
    const log = await this.#writer.start({ kind: "attempt", run, attempt: number });
    const journal = new Journal(log, new Referee(design, arm));
    const attempt = new Attempt(planAttempt(design, arm, this.#writer.keepBlob), journal, this.#context);
    this.#active.set(job, { journal, attempt });
    // A fault such as a wrong key stops the other attempts at once, without waiting for this sandbox to close.
    onAbort(journal.signal, () => {
      const { stop } = journal.referee;
      if (stop?.setup) this.#pool.fail(new PInspectError("setup", stop.detail));
    });
    if (this.#pool.signal.aborted) journal.stop({ end: "interrupted", detail: "stopped as it started" });
    const stop = await attempt.run().finally(() => this.#active.delete(job));
    if (stop.setup) this.#pool.fail(new PInspectError("setup", stop.detail));

    const { tallies } = journal.referee;
    this.#spentOnEnded += totalCost(tallies);
    let grading: Promise<void> | undefined;
    if (countsInRates(stop.end)) {
      const attempt = { number, log: log.state, stop, tallies };
      const run = { ...job.run, attempts: [...job.run.attempts, attempt], end: stop.end };
      const ended = { run, attempt, logs: [], answers: [] };
      storeAnswers(ended, this.#rubrics, this.#writer);
      this.#share.add(ended);
      grading = this.#grader?.add(ended);
      this.#autoJobs?.noteRun(totalCost(tallies));
    }
    job.stops.push(stop);
    // A retry goes to the back of the queue, which gives an outage time to pass.
    if (endOf(job.stops, design.retry) === null) this.#pool.add(job);
    else this.#done++;
    const { turn: turns, tokens } = summarizeUsage(tallies);
    this.#watch.onEnd?.({ run, attempt: number, end: stop.end, detail: stop.detail, turns, tokens });
    await grading;
    if (stop.end === "interrupted") return "unfinished";
    return countsInRates(stop.end) ? "done" : "failed";
  }

  #interrupt(detail: string): void {
    for (const { journal } of this.#active.values()) journal.stop({ end: "interrupted", detail });
  }

  /** Returns the money that is spent, plus the money that is reserved for grading. */
  #committed(): number {
    return (
      this.#spentBefore + this.spent + Math.max(this.#share.total(this.#activeTallies()), this.#grader?.spent() ?? 0)
    );
  }

  #activeTallies(): Tally[][] {
    return [...this.#active.values()].map(({ journal }) => journal.referee.tallies);
  }

  #admits(running: number): boolean {
    if (!this.#autoJobs) return true;
    const { budget } = this.#record.design;
    const isThrottled = [...this.#active.values()].some(({ attempt }) => attempt.waiting !== null);
    const budgetLeft = budget === null ? Number.POSITIVE_INFINITY : budget - this.#committed();
    return this.#autoJobs.admits({ running, isThrottled, budgetLeft });
  }

  #report(todo: number): void {
    const { onProgress } = this.#watch;
    if (!onProgress) return;
    const before = this.#record.runs.filter(({ end }) => end !== null).length;
    const active = [...this.#active].map(([{ run, stops }, { journal, attempt }]) => {
      return {
        run: run.id,
        attempt: stops.length + 1,
        ...summarizeUsage(journal.referee.tallies),
        waiting: attempt.waiting,
      };
    });
    const seconds = (performance.now() - this.#began) / 1000;
    const secondsLeft = this.#done === 0 ? null : Math.round((seconds / this.#done) * (todo - this.#done));
    onProgress({ done: before + this.#done, total: before + todo, active, secondsLeft });
  }
}

/** Returns a function that runs each piece of work after the previous one has settled. */
function serialQueue(): (work: () => Promise<void>) => Promise<void> {
  let previous = Promise.resolve();
  return (work) => {
    previous = previous.then(work, work);
    return previous;
  };
}

function totalCost(tallies: Tally[]): number {
  return tallies.reduce((sum, { knownCost }) => sum + knownCost, 0);
}

function summarizeUsage(tallies: Tally[]): Pick<Activity, "turn" | "tokens"> {
  const tokens = tallies.reduce((sum, tally) => sum + tally.tokens.input + tally.tokens.output, 0);
  return { turn: tallies[0]?.turns ?? 0, tokens };
}

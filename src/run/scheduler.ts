// Executes the missing runs, several at a time, in the locked order.

import { Attempt, type AttemptContext } from "../attempt/attempt.ts";
import { Journal } from "../attempt/journal.ts";
import type { Surroundings } from "../attempt/pacer.ts";
import { planAttempt } from "../attempt/plan.ts";
import { PInspectError } from "../base/errors.ts";
import { type JobResult, WorkerPool } from "../base/pool.ts";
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
import { Room } from "../sandbox/room.ts";
import { AutoJobs, observeMachine } from "./auto-jobs.ts";
import { RunCosts, type Spender, totalCost } from "./budget.ts";
import { GradingShare } from "./grading-share.ts";
import type { Activity, RunHalt, RunWatch } from "./progress.ts";

interface Job {
  run: RunState;
  stops: (Stop | null)[];
}

interface Active {
  /** Null while the attempt's log is being opened. */
  work: { journal: Journal; attempt: Attempt } | null;
  /** The largest number of attempts that have been under way at once during this one. */
  mostRuns: number;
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
  /** The checks that run alongside the attempts share this. */
  readonly room: Room;
  readonly #record: StoredRecord;
  readonly #writer: RecordWriter;
  readonly #context: AttemptContext;
  readonly #watch: RunWatch;
  /** From the oldest attempt to the youngest. */
  readonly #active = new Map<Job, Active>();
  readonly #began = performance.now();
  readonly #pool: WorkerPool<Job>;
  readonly #share: GradingShare;
  readonly #costs: RunCosts;
  readonly #rubrics: Rubric[];
  readonly #spentBefore: number;
  #autoJobs: AutoJobs | undefined;
  #grader: Grader | undefined;
  /** Lowered when an attempt lacked room. */
  #maxRuns = Number.POSITIVE_INFINITY;
  /** Why no further attempt starts. Those under way continue. */
  #halt: RunHalt | null = null;
  #spentOnEnded = 0;
  #done = 0;

  constructor(record: StoredRecord, writer: RecordWriter, context: AttemptContext, watch: RunWatch) {
    this.#record = record;
    this.#writer = writer;
    this.#context = { ...context, oneAtATime: serialQueue() };
    this.room = new Room(context.sandboxFactory.machine);
    this.#costs = new RunCosts(record.runs);
    this.#watch = watch;
    this.#spentBefore = totalSpent(record.ledger);
    this.#rubrics = rubricsOf(record);
    this.#share = new GradingShare(record);
    this.#pool = new WorkerPool({
      work: (job) => this.#runAttempt(job),
      admits: (running, job) => this.#admits(running, job),
      signal: watch.signal,
    });
  }

  /** US dollars that this command's attempts have cost, including the running ones. */
  get spent(): number {
    return this.#spentOnEnded + totalCost(this.#spenders().flatMap(({ tallies }) => tallies));
  }

  /** If the user must fix a fault, this throws once every attempt is closed. */
  async run(runs: RunState[], jobs?: number, grader?: Grader): Promise<RunHalt | null> {
    this.#grader = grader;
    const autoJobs = new AutoJobs(
      runs.map(({ arm }) => arm),
      this.#record.scripted,
      observeMachine(this.#context.sandboxFactory.machine),
    );
    if (jobs === undefined) this.#autoJobs = autoJobs;
    // A server may have failed on one run alone, so that run must not come first and stop the others again.
    const queue = runs
      .map((run) => ({ run, stops: run.attempts.map(({ stop }) => stop) }))
      .sort((a, b) => Number(a.stops.some(isOutage)) - Number(b.stops.some(isOutage)));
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
    return this.#done === runs.length ? null : (halt ?? this.#halt);
  }

  async #runAttempt(job: Job): Promise<JobResult> {
    if (!this.#covers(job)) this.#halt ??= "budget";
    if (this.#halt !== null) return "unfinished";
    const { design } = this.#record;
    const { id: run, arm } = job.run;
    const number = job.stops.length + 1;
    const active: Active = { work: null, mostRuns: 0 };
    this.#active.set(job, active);
    for (const one of this.#active.values()) one.mostRuns = Math.max(one.mostRuns, this.#active.size);
    const log = await this.#writer.start({ kind: "attempt", run, attempt: number });
    const journal = new Journal(log, new Referee(design, arm));
    const surroundings: Surroundings = {
      room: this.room,
      budget: () => this.#budgetFor(job),
      mostRuns: () => active.mostRuns,
      hasFailedBefore: job.stops.some((stop) => stop?.end === "error" || isOutage(stop)),
    };
    const plan = planAttempt(design, arm, this.#writer.keepBlob);
    const attempt = new Attempt(plan, journal, { ...this.#context, surroundings });
    active.work = { journal, attempt };
    // A fault such as a wrong key stops the other attempts at once, without waiting for this sandbox to close.
    onAbort(journal.signal, () => {
      const { stop } = journal.referee;
      if (stop?.setup) this.#pool.fail(new PInspectError("setup", stop.detail));
    });
    if (this.#pool.signal.aborted) journal.stop({ end: "interrupted", detail: "stopped as it started" });
    const stop = await attempt.run().finally(() => this.#active.delete(job));
    if (stop.setup) this.#pool.fail(new PInspectError("setup", stop.detail));
    if (isOutage(stop)) this.#halt = "outage";
    if (stop.cause === "crowded") this.#makeRoom(stop, active.mostRuns);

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
      this.#costs.noteFinished({ arm: arm.id, tallies });
      this.#autoJobs?.noteRun();
    }
    job.stops.push(stop);
    // A retry goes to the back of the queue, which gives a fault time to pass.
    if (endOf(job.stops, design.retry) === null) this.#pool.add(job);
    else this.#done++;
    const { turn: turns, tokens } = summarizeUsage(tallies);
    this.#watch.onEnd?.({ run, attempt: number, end: stop.end, detail: stop.detail, turns, tokens });
    await grading;
    if (stop.end === "interrupted") return "unfinished";
    return countsInRates(stop.end) ? "done" : "failed";
  }

  #interrupt(detail: string): void {
    for (const { work } of this.#active.values()) work?.journal.stop({ end: "interrupted", detail });
  }

  /** Halves the number of runs at once, after an attempt lacked room beside `runs` - 1 others. */
  #makeRoom({ detail }: Stop, runs: number): void {
    if (runs === 1) {
      const remedy = "Give that machine more memory or stop its other work, and run the same command again.";
      this.#pool.fail(
        new PInspectError("setup", `A run lacked room although no other was under way: ${detail}. ${remedy}`),
      );
    } else if (runs <= this.#maxRuns) {
      this.#maxRuns = Math.floor(runs / 2);
      this.#watch.onNote?.(
        `A run lacked room (${detail}). It will be repeated, with at most ${this.#maxRuns} at once.`,
      );
    }
  }

  #spenders(): Spender[] {
    return [...this.#active].map(([{ run }, { work }]) => ({
      arm: run.arm.id,
      tallies: work?.journal.referee.tallies ?? [],
    }));
  }

  /** The money that is neither spent nor reserved for the grading of the finished runs and of these attempts. */
  #dollarsLeft(budget: number, attempts: Spender[]): number {
    const grading = Math.max(this.#share.total(attempts.map(({ tallies }) => tallies)), this.#grader?.spent() ?? 0);
    return budget - this.#spentBefore - this.spent - grading;
  }

  /** Whether the budget is likely to cover the attempts under way and a new one. */
  #covers({ run }: Job): boolean {
    const { budget } = this.#record.design;
    if (budget === null) return true;
    const attempts = [...this.#spenders(), { arm: run.arm.id, tallies: [] }];
    const dollars = this.#dollarsLeft(budget, attempts);
    return dollars > 0 && this.#costs.covers(dollars, attempts);
  }

  #budgetFor(job: Job): ReturnType<Surroundings["budget"]> {
    const { budget } = this.#record.design;
    if (budget === null) return "covered";
    const attempts = this.#spenders();
    const count = [...this.#active.keys()].indexOf(job) + 1;
    const dollars = this.#dollarsLeft(budget, attempts.slice(0, count));
    if (count > 1) return dollars > 0 && this.#costs.covers(dollars, attempts, count) ? "covered" : "reserved";
    if (dollars > 0) return "covered";
    this.#halt ??= "budget";
    return "spent";
  }

  #admits(running: number, job: Job): boolean {
    if (running >= this.#maxRuns || this.room.isFull) return false;
    const isThrottled = [...this.#active.values()].some(({ work }) => work?.attempt.waiting);
    return (this.#autoJobs?.admits({ running, isThrottled }) ?? true) && this.#covers(job);
  }

  #report(todo: number): void {
    const { onProgress } = this.#watch;
    if (!onProgress) return;
    const before = this.#record.runs.filter(({ end }) => end !== null).length;
    const active = [...this.#active].map(([{ run, stops }, { work }]) => {
      return {
        run: run.id,
        attempt: stops.length + 1,
        ...summarizeUsage(work?.journal.referee.tallies ?? []),
        waiting: work?.attempt.waiting ?? null,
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

function isOutage(stop: Stop | null): boolean {
  return stop?.cause === "outage";
}

function summarizeUsage(tallies: Tally[]): Pick<Activity, "turn" | "tokens"> {
  const tokens = tallies.reduce((sum, tally) => sum + tally.tokens.input + tally.tokens.output, 0);
  return { turn: tallies[0]?.turns ?? 0, tokens };
}

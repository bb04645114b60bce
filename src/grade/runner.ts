// Works through the jobs, several at a time, with one log for each piece of work.

import type { SandboxFactory } from "../agents/sandbox-factory.ts";
import { messageOf, PInspectError } from "../base/errors.ts";
import { type Halt, type JobResult, WorkerPool } from "../base/pool.ts";
import type { Watch } from "../base/watch.ts";
import type { CheckOutcome } from "../format/check.ts";
import { SUBJECT } from "../format/events.ts";
import type { Judge } from "../format/measures.ts";
import { armOn } from "../format/on-task.ts";
import type { Providers } from "../gateway/providers.ts";
import { lacking } from "../judging/check-files.ts";
import { saidIn, unreached } from "../judging/check-input.ts";
import { notInstalled } from "../judging/check-output.ts";
import { absentPackages } from "../judging/modules.ts";
import type { Rubric } from "../judging/rubric.ts";
import type { StoredRecord } from "../record/record.ts";
import { spentIn } from "../record/runs.ts";
import { workspaceOf } from "../record/workspaces.ts";
import type { RecordWriter } from "../record/writer.ts";
import { NO_WORKSPACE, runCheck } from "./check.ts";
import type { CheckJob, GradeJob, JudgeJob } from "./jobs.ts";
import { runJudgeJob } from "./judge-job.ts";

export interface GradeProgress {
  /** Jobs: one judge or one check on one run. */
  done: number;
  total: number;
  /** What jobs under way are waiting for, such as a provider's rate limit. */
  waiting: string[];
}

export interface GradeWatch extends Watch {
  onProgress?: (progress: GradeProgress) => void;
}

/** Work that a provider or an engine failed. It stays ungraded, and the same command tries it again. */
export interface Failure {
  run: string;
  kind: GradeJob["kind"];
  /** Of the judge or the check. */
  name: string;
  detail: string;
}

export interface GradeContext {
  record: StoredRecord;
  writer: RecordWriter;
  rubrics: Rubric[];
  providers: Providers;
  sandboxFactory: SandboxFactory;
  /** US dollars that runs have cost since `record` was read. */
  spentOnRuns(): number;
}

export class GradeRunner {
  readonly failures: Failure[] = [];
  /** Whole replies that this command got. */
  calls = 0;
  /** US dollars that this command's judges have cost. */
  spent = 0;
  readonly #context: GradeContext;
  readonly #watch: GradeWatch;
  readonly #pool: WorkerPool<GradeJob>;
  readonly #waits = new Set<{ reason: string }>();
  readonly #progress = { done: 0, total: 0 };

  constructor(context: GradeContext, watch: GradeWatch) {
    this.#context = context;
    this.#watch = watch;
    const before = spentIn(context.record.ledger);
    this.#pool = new WorkerPool({
      work: (job) => this.#do(job),
      groupOf: ({ kind, name }) => `${kind} ${name}`,
      budget: { limit: context.record.design.budget, spent: () => before + this.spent + context.spentOnRuns() },
      signal: watch.signal,
    });
  }

  /** Throws, once every log is closed, for a fault that the user must mend. */
  run(todo: GradeJob[], jobs: number, allAdded?: Promise<void>): Promise<Halt | null> {
    this.#progress.total = todo.length;
    return this.#pool.run(todo, jobs, allAdded);
  }

  add(job: GradeJob, onEnd?: () => void): void {
    this.#progress.total++;
    this.#pool.add(job, onEnd);
  }

  async #do(job: GradeJob): Promise<JobResult> {
    const { kind, name, run } = job;
    const detail = job.kind === "judge" ? await this.#judge(job) : await this.#check(job);
    if (this.#pool.signal.aborted) return "unfinished";
    if (detail !== null) this.failures.push({ run: run.id, kind, name, detail });
    this.#progress.done++;
    this.#report();
    return detail === null ? "done" : "failed";
  }

  #judge(job: JudgeJob): Promise<string | null> {
    return runJudgeJob(job, this.#context, {
      signal: this.#pool.signal,
      mayCall: (judge) => this.#mayCall(judge),
      onReply: () => this.calls++,
      onCost: (dollars) => {
        this.spent += dollars;
      },
      onRetry: (reason) => this.#showWait(reason),
      onFault: (error) => this.#pool.fail(error),
    });
  }

  #mayCall({ model: { price, keyEnv } }: Judge): boolean {
    const isFree = price === null ? keyEnv === null : price.input + price.output === 0;
    return (isFree || this.#pool.withinBudget()) && !this.#pool.signal.aborted;
  }

  /** Returns why the engine gave no outcome. */
  async #check(job: CheckJob): Promise<string | null> {
    const { run, attempt, lock, name } = job;
    const log = await this.#context.writer.start({
      kind: "check",
      run: run.id,
      attempt: attempt.number,
      lock,
      check: name,
    });
    const [settled] = await Promise.allSettled([this.#outcomeOf(job)]);
    if (settled.status === "fulfilled") log.write({ type: "check", ...settled.value });
    await log.close({ stop: null, tallies: [] });
    if (settled.status === "fulfilled") return null;
    if (settled.reason instanceof PInspectError) throw settled.reason;
    return messageOf(settled.reason);
  }

  async #outcomeOf({ run, attempt, check }: CheckJob): Promise<CheckOutcome> {
    const { record, sandboxFactory } = this.#context;
    const { signal } = this.#pool;
    const events = record.readLog(attempt.log);
    const said = saidIn(events, run, record.design, check.turn);
    if (said === null) return unreached(check.turn, run.arm);
    // Where the run ended in that turn, the final listing is the one after it.
    const last = workspaceOf(record, run.arm, events, SUBJECT);
    const kept =
      said.moment === "final" || last?.turn === said.moment
        ? last
        : workspaceOf(record, run.arm, events, SUBJECT, said.moment);
    if (typeof check.turn === "number" && !kept?.home) return lacking([`the files after turn ${check.turn}`]);
    if (kept === null) return NO_WORKSPACE;
    const spec = { sandbox: run.arm.subject.sandbox, agent: null };
    const sandbox = await sandboxFactory.start(spec, { signal, minutes: check.minutes });
    const { input } = said;
    const { streamBlob } = record;
    const outcome = await runCheck(sandbox, { check, left: kept, input, streamBlob, signal });
    // A solution passed the check before the lock, so the sandbox lacks nothing that a subject cannot provide.
    if (outcome.result !== "fail" || (run.task?.solution && check.turn === null)) return outcome;
    const arms = record.design.arms.map((arm) => armOn(arm, run.task));
    const absent = absentPackages({ check, output: outcome.output, left: kept, arms, streamBlob });
    return absent.length === 0 ? outcome : { ...outcome, result: "error", code: null, detail: notInstalled(absent) };
  }

  #showWait(reason: string): () => void {
    const wait = { reason };
    this.#waits.add(wait);
    this.#report();
    return () => {
      this.#waits.delete(wait);
      this.#report();
    };
  }

  #report(): void {
    this.#watch.onProgress?.({
      ...this.#progress,
      waiting: [...new Set([...this.#waits].map(({ reason }) => reason))],
    });
  }
}

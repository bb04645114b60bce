// Works through the jobs, several at a time, with one log for each piece of work.

import type { SandboxFactory } from "../agents/sandbox-factory.ts";
import { messageOf, PInspectError } from "../base/errors.ts";
import { type Halt, type JobResult, WorkerPool } from "../base/pool.ts";
import { count, excerpt, truncateList } from "../base/text.ts";
import type { Watch } from "../base/watch.ts";
import { type CheckOutcome, findProof } from "../format/check.ts";
import { SUBJECT } from "../format/events.ts";
import type { Judge } from "../format/measures.ts";
import type { Providers } from "../gateway/providers.ts";
import { checkFiles, isInHome } from "../judging/check-files.ts";
import { buildCheckInput } from "../judging/check-input.ts";
import { unlessObscured } from "../judging/check-readers.ts";
import { lostFilesOutcome, missedTurnOutcome } from "../judging/check-shortfall.ts";
import { errorOutcome } from "../judging/check-verdict.ts";
import type { Rubric } from "../judging/rubric.ts";
import { omitsOrdinaryFiles } from "../legacy/grading/partial-copies.ts";
import type { StoredRecord } from "../record/record.ts";
import { totalSpent } from "../record/runs.ts";
import { workspaceOf } from "../record/workspaces.ts";
import type { RecordWriter } from "../record/writer.ts";
import type { Room } from "../sandbox/room.ts";
import { executeCheck, toOutcome } from "./check.ts";
import { mayLackRoom, repeatUntilDecided } from "./crowding.ts";
import type { CheckJob, GradeJob, JudgeJob } from "./jobs.ts";
import { runJudgeJob } from "./judge-job.ts";

export interface GradeProgress {
  /** The number of finished jobs. A job is one judge or one check on one run. */
  done: number;
  total: number;
  /** What jobs under way are waiting for, such as a provider's rate limit. */
  waiting: string[];
}

export interface GradeWatch extends Watch {
  onProgress?: (progress: GradeProgress) => void;
}

/** A job that failed because of a provider or an engine. It stays ungraded, and repeating the command retries it. */
export interface Failure {
  run: string;
  kind: GradeJob["kind"];
  /** The name of the judge or the check. */
  name: string;
  detail: string;
}

export interface GradeContext {
  record: StoredRecord;
  writer: RecordWriter;
  rubrics: Rubric[];
  providers: Providers;
  sandboxFactory: SandboxFactory;
  room: Room;
  /** US dollars that runs have cost since `record` was read. */
  spentOnRuns(): number;
}

const POSTPONED = Symbol("postponed");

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
  /** Checks whose first try may have gone wrong because of the load from other work, each with that try. */
  readonly #toRepeatAlone = new Map<GradeJob, CheckOutcome | null>();

  constructor(context: GradeContext, watch: GradeWatch) {
    this.#context = context;
    this.#watch = watch;
    const before = totalSpent(context.record.ledger);
    this.#pool = new WorkerPool({
      work: (job) => this.#runJob(job),
      groupOf: ({ kind, name }) => `${kind} ${name}`,
      budget: { limit: context.record.design.budget, spent: () => before + this.spent + context.spentOnRuns() },
      signal: watch.signal,
    });
  }

  /**
   * `allAdded` resolves when no more jobs will come and no subject is running. Throws, once every log is closed, for a
   * fault that the user must fix.
   */
  async run(todo: GradeJob[], jobs: number, allAdded?: Promise<void>): Promise<Halt | null> {
    this.#progress.total = todo.length;
    const halt = await this.#pool.run(todo, jobs, allAdded);
    if (halt === "interrupted" || this.#toRepeatAlone.size === 0) return halt;
    const checks = count(this.#toRepeatAlone.size, "check");
    this.#watch.onNote?.(`Running ${checks} again with nothing else running, in case other work was in the way.`);
    return this.#pool.run([...this.#toRepeatAlone.keys()], 1);
  }

  add(job: GradeJob, onEnd?: () => void): void {
    this.#progress.total++;
    this.#pool.add(job, onEnd);
  }

  async #runJob(job: GradeJob): Promise<JobResult> {
    const { kind, name, run } = job;
    const detail = job.kind === "judge" ? await this.#judge(job) : await this.#check(job);
    if (this.#pool.signal.aborted || detail === POSTPONED) return "unfinished";
    if (detail !== null) this.failures.push({ run: run.id, kind, name, detail });
    this.#progress.done++;
    this.#reportProgress();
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

  /** Returns why the engine gave no outcome. The log of a check that failed or was postponed stays empty. */
  async #check(job: CheckJob): Promise<string | null | typeof POSTPONED> {
    const { run, attempt, lock, name } = job;
    const log = await this.#context.writer.start({
      kind: "check",
      run: run.id,
      attempt: attempt.number,
      lock,
      check: name,
    });
    const first = this.#toRepeatAlone.get(job);
    const tryOnce = (): Promise<CheckOutcome> => this.#runCheckInSandbox(job);
    const [settled] = await Promise.allSettled([first === undefined ? tryOnce() : repeatUntilDecided(first, tryOnce)]);
    const isPostponed = first === undefined && mayLackRoom(settled);
    if (isPostponed) this.#toRepeatAlone.set(job, settled.status === "fulfilled" ? settled.value : null);
    else if (settled.status === "fulfilled") log.write({ type: "check", ...settled.value });
    await log.close({ stop: null, tallies: [] });
    if (isPostponed) return POSTPONED;
    if (settled.status === "fulfilled") return null;
    if (settled.reason instanceof PInspectError) throw settled.reason;
    return messageOf(settled.reason);
  }

  async #runCheckInSandbox({ run, attempt, check }: CheckJob): Promise<CheckOutcome> {
    const { record, sandboxFactory, room } = this.#context;
    const { signal } = this.#pool;
    const events = record.readLog(attempt.log);
    const said = buildCheckInput(events, run, record.design, check.turn);
    if (said === null) return missedTurnOutcome(check, check.turn, run.arm, events);
    // If the run ended in that turn, the final listing is also the listing after that turn.
    const last = workspaceOf(run.arm, events, SUBJECT);
    const kept =
      said.moment === "final" || last?.turn === said.moment ? last : workspaceOf(run.arm, events, SUBJECT, said.moment);
    const lostFiles = kept === null && lostFilesOutcome(check, events);
    if (lostFiles) return lostFiles;
    if (typeof check.turn === "number" && !kept?.home)
      return missingDataOutcome([`the files after turn ${check.turn}`]);
    if (kept === null) return errorOutcome("the run left no final workspace");
    if (kept.home === null && check.take?.some(isInHome)) return missingDataOutcome(["the home folder"]);
    const lost = omitsOrdinaryFiles(attempt.log) ? checkFiles(check, kept).omitted : [];
    if (lost.length > 0) return missingDataOutcome(lost.map((path) => JSON.stringify(excerpt(path, 200))));
    const spec = { ...run.arm.subject, agent: null };
    const sandbox = await sandboxFactory.start(spec, { signal, minutes: check.minutes });
    const { streamBlob } = record;
    const execution = await executeCheck(sandbox, { check, left: kept, input: said.input, streamBlob, signal, room });
    const outcome = toOutcome(check, execution, findProof(check, run)?.tests ?? []);
    return unlessObscured(outcome, { check, arm: run.arm, said, streamBlob });
  }

  #showWait(reason: string): () => void {
    const wait = { reason };
    this.#waits.add(wait);
    this.#reportProgress();
    return () => {
      this.#waits.delete(wait);
      this.#reportProgress();
    };
  }

  #reportProgress(): void {
    this.#watch.onProgress?.({
      ...this.#progress,
      waiting: [...new Set([...this.#waits].map(({ reason }) => reason))],
    });
  }
}

function missingDataOutcome(parts: string[]): CheckOutcome {
  return errorOutcome(`the record lacks ${truncateList(parts, 3).join(", ")}`);
}

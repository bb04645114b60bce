// Works through the tasks, several at a time, with one log for each piece of work.
import { Docket, type Rubric } from "../audit/judging/docket.ts";
import { costOf, Tallier } from "../audit/tally.ts";
import { messageOf, PInspectError } from "../base/errors.ts";
import { onAbort, sharedController } from "../base/signals.ts";
import type { Judge } from "../experiment/design.ts";
import type { Providers } from "../gateway/providers.ts";
import { type Event, SUBJECT, type Undated } from "../record/events.ts";
import type { StoredRecord } from "../record/record.ts";
import { spentIn } from "../record/runs.ts";
import type { RecordWriter } from "../record/writer.ts";
import type { Equipment } from "../run/equipment.ts";
import type { Watch } from "../run/progress.ts";
import type { Halt } from "../run/schedule.ts";
import { callerOf } from "./caller.ts";
import { type CheckOutcome, NO_WORKSPACE, runCheck } from "./check.ts";
import type { CheckTask, JudgeTask, Task } from "./tasks.ts";

export interface GradeProgress {
  /** Tasks: one judge or one check on one run. */
  done: number;
  total: number;
  /** What tasks under way are waiting for, such as a provider's rate limit. */
  waiting: string[];
}

export interface GradeWatch extends Watch {
  onProgress?: (progress: GradeProgress) => void;
}

/** Work that a provider or an engine failed. It stays ungraded, and the same command tries it again. */
export interface Failure {
  run: string;
  kind: Task["kind"];
  /** Of the judge or the check. */
  name: string;
  detail: string;
}

export interface Means {
  record: StoredRecord;
  writer: RecordWriter;
  rubrics: Rubric[];
  providers: Providers;
  equipment: Equipment;
}

/** A judge or check that fails on this many runs in a row is left alone until the next command. */
const MOST_FAILURES = 10;

export class Grading {
  readonly failures: Failure[] = [];
  /** Whole replies that this command got. */
  calls = 0;
  readonly #means: Means;
  readonly #watch: GradeWatch;
  readonly #over = sharedController();
  readonly #streaks = new Map<string, number>();
  readonly #waits = new Set<{ reason: string }>();
  readonly #progress = { done: 0, total: 0 };
  #spent: number;
  #halt: Halt | null = null;
  #fault: unknown = null;

  constructor(means: Means, watch: GradeWatch) {
    this.#means = means;
    this.#watch = watch;
    this.#spent = spentIn(means.record.ledger);
  }

  /** Throws, once every log is closed, for a fault that the user must mend. */
  async run(tasks: Task[], jobs: number): Promise<Halt | null> {
    const unlisten = onAbort(this.#watch.signal, () => this.#over.abort());
    this.#progress.total = tasks.length;
    const queue = tasks.values();
    const work = async (): Promise<void> => {
      for (const task of queue) await this.#do(task).catch((error) => this.#fail(error));
    };
    await Promise.all(Array.from({ length: Math.min(jobs, tasks.length) }, work));
    unlisten();
    if (this.#fault) throw this.#fault;
    return this.#over.signal.aborted ? "interrupted" : this.#halt;
  }

  async #do(task: Task): Promise<void> {
    const { kind, name, run } = task;
    const key = `${kind} ${name}`;
    if (this.#over.signal.aborted) return;
    if ((this.#streaks.get(key) ?? 0) >= MOST_FAILURES) {
      this.#halt ??= "failing";
      return;
    }
    const detail = task.kind === "judge" ? await this.#judge(task) : await this.#check(task);
    if (this.#over.signal.aborted) return;
    if (detail !== null) this.failures.push({ run: run.id, kind, name, detail });
    this.#streaks.set(key, detail === null ? 0 : (this.#streaks.get(key) ?? 0) + 1);
    this.#progress.done++;
    this.#report();
  }

  /** Returns why a provider left some of it undone. */
  async #judge(task: JudgeTask): Promise<string | null> {
    const docket = Docket.read(this.#means.record, task, this.#means.rubrics);
    let failure: string | null = null;
    // A failure under one lock may be just what the next amends.
    for (const { rubric, judge } of task.sittings) failure = (await this.#sit(task, docket, rubric, judge)) ?? failure;
    return failure;
  }

  async #sit({ run, attempt }: JudgeTask, docket: Docket, rubric: Rubric, judge: Judge): Promise<string | null> {
    let due = docket.due(rubric, judge);
    if (due.length === 0 || !this.#mayCall(judge)) return null;
    const { model } = judge;
    const { writer, providers } = this.#means;
    const about = { run: run.id, attempt: attempt.number, lock: rubric.fingerprint };
    const log = await writer.start({ kind: "judge", ...about, judge: model.name });
    const tallier = new Tallier(model.name, model.price);
    let isWhole = true;
    const emit = (event: Undated<Event>): void => {
      if (event.type === "reply" && event.usage && model.price) this.#spent += costOf(event.usage, model.price);
      try {
        if (isWhole) tallier.see(log.write(event));
      } catch (error) {
        isWhole = false;
        this.#fail(error);
      }
    };
    const hold = (reason: string): (() => void) => this.#hold(`${model.name}: ${reason}`);
    const desk = { signal: this.#over.signal, emit, hold };
    const call = callerOf({ model, prompt: rubric.prompt }, providers.upstream(model), desk);
    try {
      for (; due.length > 0; due = docket.due(rubric, judge)) {
        for (const question of due) {
          if (!this.#mayCall(judge)) return null;
          const answer = await call(question);
          if ("failure" in answer) return answer.failure;
          docket.noteReply(rubric, judge, question, answer.reply);
          this.calls++;
        }
      }
    } catch (error) {
      // The others must not wait for this log to close before they hear of a wrong key.
      this.#fail(error);
    } finally {
      // A log that could not be written stays open, and the next command closes it as it stands.
      if (isWhole) await log.close({ stop: null, tallies: [tallier.tally] });
    }
    return null;
  }

  #mayCall({ model: { price, keyEnv } }: Judge): boolean {
    const { budget } = this.#means.record.design;
    const isFree = price === null ? keyEnv === null : price.input + price.output === 0;
    if (budget === null || this.#spent < budget || isFree) return !this.#over.signal.aborted;
    this.#halt = "budget";
    return false;
  }

  /** Returns why the engine gave no outcome. */
  async #check(task: CheckTask): Promise<string | null> {
    const { run, attempt, lock, name } = task;
    const log = await this.#means.writer.start({
      kind: "check",
      run: run.id,
      attempt: attempt.number,
      lock,
      check: name,
    });
    const [settled] = await Promise.allSettled([this.#outcomeOf(task)]);
    if (settled.status === "fulfilled") log.write({ type: "check", ...settled.value });
    await log.close({ stop: null, tallies: [] });
    if (settled.status === "fulfilled") return null;
    if (settled.reason instanceof PInspectError) throw settled.reason;
    return messageOf(settled.reason);
  }

  async #outcomeOf({ run, attempt, check }: CheckTask): Promise<CheckOutcome> {
    const { record, equipment } = this.#means;
    const { signal } = this.#over;
    const events = record.readLog(attempt.log);
    const kept = events.findLast((event) => event.type === "workspace" && event.final && event.participant === SUBJECT);
    if (kept?.type !== "workspace") return NO_WORKSPACE;
    const need = { sandbox: run.arm.subject.sandbox, agent: null };
    const sandbox = await equipment.start(need, { signal, minutes: check.minutes });
    return runCheck(sandbox, { check, workspace: kept.files, readBlob: record.readBlob, signal });
  }

  #hold(reason: string): () => void {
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

  #fail(fault: unknown): void {
    this.#fault ??= fault;
    this.#over.abort();
  }
}

// Has one judge grade one run.

import { sha256 } from "../base/hash.ts";
import type { Event, Undated } from "../format/events.ts";
import type { Judge } from "../format/measures.ts";
import type { Ballot } from "../format/votes.ts";
import type { Providers } from "../gateway/providers.ts";
import { BEYOND_WINDOW, type JudgeOptions } from "../judging/ask.ts";
import { collectBallot } from "../judging/ballot.ts";
import { judgeCallsIn } from "../judging/calls.ts";
import { graderOf, type Rubric } from "../judging/rubric.ts";
import { sectionsOf } from "../judging/sections.ts";
import { judgeKey, StoredGrades } from "../judging/stored-grades.ts";
import { callCost } from "../models/cost.ts";
import type { StoredRecord } from "../record/record.ts";
import type { Log, RecordWriter } from "../record/writer.ts";
import { Tallier } from "../referee/tally.ts";
import type { JudgeJob } from "./jobs.ts";
import { beyondWindow, type JudgeClient, judgeClient } from "./judge-client.ts";

interface JudgeContext {
  record: StoredRecord;
  writer: RecordWriter;
  rubrics: Rubric[];
  providers: Providers;
}

/** How a job reports to the runner, and how the runner stops it. */
export interface JudgeJobHooks {
  signal: AbortSignal;
  /** False once the budget is spent or the command is stopped. */
  mayCall(judge: Judge): boolean;
  onReply(): void;
  onCost(dollars: number): void;
  /** Reports that the job is waiting to retry. Call the returned function when the wait ends. */
  onRetry(reason: string): () => void;
  /** Reports an error that would affect every job, such as a wrong key. */
  onFault(error: unknown): void;
}

/** Runs the job. Returns the provider failure that left part of the job undone, or null. */
export async function runJudgeJob(job: JudgeJob, context: JudgeContext, hooks: JudgeJobHooks): Promise<string | null> {
  const { record, rubrics } = context;
  const stored = StoredGrades.read(record, job, rubrics);
  const answers = recordedAnswers(job, context);
  let failure: string | null = null;
  for (const { rubric, judge } of job.assignments) {
    if (stored.ballotOf(rubric, judge)) continue;
    const log = new JudgeLog({ job, rubric, judge }, context, hooks);
    try {
      const ballot = await collectBallot(sectionsOf(job, rubric), rubric, {
        context: judge.context,
        async ask(question) {
          const key = answerKey(rubric, judge, question);
          const answered = answers.get(key) ?? (await log.ask(question));
          answers.set(key, answered);
          return answered;
        },
      });
      await log.vote(ballot);
      stored.addBallot(rubric, judge, ballot);
      if (ballot.votes.some(({ reason }) => reason === BEYOND_WINDOW)) failure = beyondWindow(judge);
    } catch (error) {
      // A later amendment may fix the cause of this failure, so the other locks are still tried.
      if (error instanceof UnansweredError) failure = error.failure ?? failure;
      else hooks.onFault(error);
    } finally {
      await log.close();
    }
  }
  return failure;
}

type Answered = Awaited<ReturnType<JudgeOptions["ask"]>>;

function answerKey(rubric: Rubric, judge: Judge, question: string): string {
  return sha256(judgeKey(rubric, judge) + question);
}

/** The answers already recorded under another lock or before an interruption. They are reused, not paid for again. */
function recordedAnswers({ logs }: JudgeJob, { record, rubrics }: JudgeContext): Map<string, Answered> {
  const answers = new Map<string, Answered>();
  for (const log of logs) {
    const { rubric, judge } = graderOf(log.work, rubrics);
    if (!rubric || !judge) continue;
    for (const { request, question, answer } of judgeCallsIn(record.readLog(log), judge)) {
      const key = answerKey(rubric, judge, question);
      if (answer && !answers.has(key)) answers.set(key, { answer, citation: { log: log.path, call: request.call } });
    }
  }
  return answers;
}

/** A question got no answer, so the judge cannot vote yet. `failure` is null if it was not the provider's fault. */
class UnansweredError extends Error {
  readonly failure: string | null;

  constructor(failure: string | null) {
    super("a question to a judge was not answered");
    this.failure = failure;
  }
}

interface Assignment {
  job: JudgeJob;
  rubric: Rubric;
  judge: Judge;
}

/** The log of one judge's work under one lock. The log is created at the first write. */
class JudgeLog {
  readonly #assignment: Assignment;
  readonly #context: JudgeContext;
  readonly #hooks: JudgeJobHooks;
  readonly #tallier: Tallier;
  #log: Log | undefined;
  #client: JudgeClient | undefined;
  #latestCall = 0;
  #isWritable = true;

  constructor(assignment: Assignment, context: JudgeContext, hooks: JudgeJobHooks) {
    this.#assignment = assignment;
    this.#context = context;
    this.#hooks = hooks;
    this.#tallier = new Tallier(assignment.judge.model.name, assignment.judge.model.price);
  }

  async ask(question: string): Promise<Answered> {
    const { rubric, judge } = this.#assignment;
    const hooks = this.#hooks;
    if (!hooks.mayCall(judge)) throw new UnansweredError(null);
    const log = await this.#openLog();
    this.#client ??= judgeClient({ judge, prompt: rubric.prompt }, this.#context.providers.upstream(judge.model), {
      signal: hooks.signal,
      emit: (event) => this.#write(log, event),
      onRetry: (reason) => hooks.onRetry(`${judge.model.name}: ${reason}`),
    });
    const answer = await this.#client(question);
    if ("failure" in answer) throw new UnansweredError(answer.failure);
    if (answer.text !== null) hooks.onReply();
    return { answer, citation: { log: log.state.path, call: this.#latestCall } };
  }

  async vote(ballot: Ballot): Promise<void> {
    this.#write(await this.#openLog(), { type: "votes", ...ballot });
  }

  /** If a write failed, the log stays open, and the next command closes it. */
  async close(): Promise<void> {
    if (this.#isWritable) await this.#log?.close({ stop: null, tallies: [this.#tallier.tally] });
  }

  async #openLog(): Promise<Log> {
    const { job, rubric, judge } = this.#assignment;
    const about = { run: job.run.id, attempt: job.attempt.number, lock: rubric.fingerprint };
    this.#log ??= await this.#context.writer.start({ kind: "judge", ...about, judge: judge.model.name });
    return this.#log;
  }

  #write(log: Log, event: Undated<Event>): void {
    const { price } = this.#assignment.judge.model;
    if (event.type === "reply") this.#latestCall = event.call;
    if ((event.type === "reply" || event.type === "retry") && event.usage) {
      this.#hooks.onCost(callCost(event.usage, price, new Date().toISOString()) ?? 0);
    }
    try {
      if (this.#isWritable) this.#tallier.see(log.write(event));
    } catch (error) {
      this.#isWritable = false;
      this.#hooks.onFault(error);
    }
  }
}

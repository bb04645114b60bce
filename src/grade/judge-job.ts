// Has one judge grade one run.

import type { Event, Undated } from "../format/events.ts";
import type { Judge } from "../format/measures.ts";
import type { Providers } from "../gateway/providers.ts";
import { GradingState } from "../judging/grading-state.ts";
import type { Rubric } from "../judging/rubric.ts";
import type { Section } from "../judging/sections.ts";
import { costOf } from "../models/cost.ts";
import type { StoredRecord } from "../record/record.ts";
import type { RecordWriter } from "../record/writer.ts";
import { Tallier } from "../referee/tally.ts";
import type { JudgeJob } from "./jobs.ts";
import { beyondWindow, judgeClient } from "./judge-client.ts";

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
  /** A failed try is being waited out, until the returned function is called. */
  onRetry(reason: string): () => void;
  /** A fault that every job would meet, such as a wrong key. */
  onFault(error: unknown): void;
}

/** Returns why a provider left some of the job undone, or null. */
export async function runJudgeJob(job: JudgeJob, context: JudgeContext, hooks: JudgeJobHooks): Promise<string | null> {
  const state = GradingState.read(context.record, job, context.rubrics);
  let failure: string | null = null;
  // A failure under one lock may be just what the next amends.
  for (const { rubric, judge } of job.assignments)
    failure = (await askJudge(job, state, rubric, judge, context, hooks)) ?? failure;
  return failure;
}

async function askJudge(
  { run, attempt }: JudgeJob,
  state: GradingState,
  rubric: Rubric,
  judge: Judge,
  { writer, providers }: JudgeContext,
  hooks: JudgeJobHooks,
): Promise<string | null> {
  let due = state.due(rubric, judge);
  if (due.length === 0 || !hooks.mayCall(judge)) return null;
  const { model } = judge;
  const about = { run: run.id, attempt: attempt.number, lock: rubric.fingerprint };
  const log = await writer.start({ kind: "judge", ...about, judge: model.name });
  const tallier = new Tallier(model.name, model.price);
  let isWhole = true;
  let wasTooLong = false;
  const emit = (event: Undated<Event>): void => {
    if ((event.type === "reply" || event.type === "retry") && event.usage && model.price) {
      hooks.onCost(costOf(event.usage, model.price, new Date().toISOString()));
    }
    try {
      if (isWhole) tallier.see(log.write(event));
    } catch (error) {
      isWhole = false;
      hooks.onFault(error);
    }
  };
  const onRetry = (reason: string): (() => void) => hooks.onRetry(`${model.name}: ${reason}`);
  const call = judgeClient({ judge, prompt: rubric.prompt }, providers.upstream(model), {
    signal: hooks.signal,
    emit,
    onRetry,
  });
  try {
    for (; due.length > 0; due = state.due(rubric, judge)) {
      for (const question of due) {
        if (!hooks.mayCall(judge)) return null;
        const answer = await call(question);
        if ("failure" in answer) return answer.failure;
        state.noteAnswer(rubric, judge, question, answer);
        if (answer.text !== null) hooks.onReply();
        if (!answer.isTooLong) continue;
        wasTooLong = true;
        break;
      }
    }
    const isBeyond = (section: Section): boolean => state.progress(rubric, judge, section).isBeyondWindow;
    if (wasTooLong && state.sections(rubric).some(isBeyond)) return beyondWindow(judge);
  } catch (error) {
    hooks.onFault(error);
  } finally {
    if (isWhole) await log.close({ stop: null, tallies: [tallier.tally] });
  }
  return null;
}

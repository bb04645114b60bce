// Tries the checks of a design before it is locked, and adds to each check the proofs that it can run.
import { availableParallelism } from "node:os";
import { SetupError } from "../agents/given.ts";
import { Repositories } from "../agents/repositories.ts";
import { SandboxFactory } from "../agents/sandbox-factory.ts";
import { PInspectError } from "../base/errors.ts";
import { canonical, sha256 } from "../base/hash.ts";
import { mapInParallel } from "../base/pool.ts";
import { linked } from "../base/signals.ts";
import { capped, count, excerpt } from "../base/text.ts";
import { groupBy } from "../base/values.ts";
import type { Watch } from "../base/watch.ts";
import type { Experiment } from "../experiment/read.ts";
import { exceptAdvice } from "../experiment/tasks/refusal.ts";
import { type Check, type CheckOutcome, type Proof, withoutProofs } from "../format/check.ts";
import type { Arm, Design } from "../format/design.ts";
import { armOn, checksOn } from "../format/on-task.ts";
import type { Task } from "../format/task.ts";
import { expectFault, listedAnswers } from "../judging/expect.ts";
import { type Setting, type TrialContext, type TrialResult, trySetting } from "./check-trial.ts";
import { findFault } from "./trial-faults.ts";

export type TriedOutcome = Pick<CheckOutcome, "result" | "value" | "noAnswer" | "output" | "detail"> & {
  /** A verifier gave a reward of 1 or more. */
  isRewarded?: true;
};

/** One check on one task, in the arms that give it the same files and sandbox. */
export interface CheckTrial {
  check: string;
  /** Null without tasks. */
  task: string | null;
  arms: string[];
  untouched: TriedOutcome;
  /** Null if there is no solution to try it on. */
  solved: TriedOutcome | null;
  /** What showed that its command can run. Null if nothing did, and for an `expect`. */
  provedBy: Proof["by"] | null;
  /** For a `junit` check, how many tests a run must pass, and how many others do not count. */
  tests: { required: number; ignored: number } | null;
  /** @deprecated Always empty: an unproved check that misses a module now stops the lock. */
  missingModules: string[];
}

/** Of a check's output, this many characters at the end are shown. */
const SHOWN = 2000;
const WORTH_PROGRESS = 10;

/**
 * Throws an input error that names each check that cannot be relied on. What `earlier`, the design that an amendment
 * changes, has already tried keeps its proofs and is not tried again.
 */
export async function tryChecks(
  design: Design,
  { source, streamBlob }: Pick<Experiment, "source" | "streamBlob">,
  watch: Watch,
  earlier: Design | null = null,
): Promise<{ design: Design; trials: CheckTrial[] }> {
  const earlierChecks = new Map(earlier?.measures.checks.map((check) => [canonical(withoutProofs(check)), check]));
  const unchanged = new Map(
    design.measures.checks.map((check) => [check.id, earlierChecks.get(canonical(withoutProofs(check)))]),
  );
  const [oldArms, oldTasks] = [earlier?.arms, earlier?.tasks].map((list) => new Set(list?.map(({ id }) => id)));
  const isNew = (check: Check, arm: Arm, task: Task | null): boolean =>
    !unchanged.get(check.id) || !oldArms?.has(arm.id) || (task !== null && !oldTasks?.has(task.id));
  const all = listSettings(design, source.solution ?? null, isNew);
  inspectSettings(all, watch);

  // An `expect` needs a sandbox only to run a solution.
  const settings = all
    .map((one) => ({ ...one, checks: one.checks.filter(({ run }) => run !== null || one.solution !== null) }))
    .filter(({ checks }) => checks.length > 0);
  const results = await trySettings(settings, streamBlob, watch);
  refuse(results.map((result) => ({ task: result.setting.task, check: result.check, fault: findFault(result) })));

  const byCheck = groupBy(results, ({ check }) => check.id);
  const checks = design.measures.checks.map((check) => {
    const added = (byCheck.get(check.id) ?? []).flatMap((result) => toProof(result) ?? []);
    return { ...check, proofs: [...(unchanged.get(check.id)?.proofs ?? []), ...added] };
  });
  return { design: { ...design, measures: { ...design.measures, checks } }, trials: results.map(toTrial) };
}

/** In the order of the tasks and the arms, which is also the order of the proofs. */
function listSettings(
  { arms, tasks, measures }: Design,
  studySolution: string | null,
  isNew: (check: Check, arm: Arm, task: Task | null) => boolean,
): Setting[] {
  if (measures.checks.length === 0) return [];
  const settings = new Map<string, Setting>();
  for (const task of tasks.length > 0 ? tasks : [null]) {
    for (const arm of arms.map((one) => armOn(one, task))) {
      const checks = checksOn(measures, { arm, task })
        .filter((check) => isNew(check, arm, task))
        .map(withoutProofs);
      const { sandbox, workspace, setup = [] } = arm.subject;
      const key = sha256(canonical([task?.id ?? null, sandbox, workspace, setup, checks]));
      const setting = settings.get(key) ?? {
        arm,
        task,
        arms: [],
        checks,
        solution: task ? task.solution : studySolution,
      };
      settings.set(key, setting);
      setting.arms.push(arm.id);
    }
  }
  return [...settings.values()];
}

/** Finds what can be seen without a sandbox. */
function inspectSettings(settings: Setting[], { onNote }: Watch): void {
  const cells = settings.flatMap(({ task, solution, checks }) => checks.map((check) => ({ task, solution, check })));
  refuse(
    cells.map(({ task, solution, check }) => {
      const answerFault = check.run === null && expectFault(check);
      if (answerFault) return { task, check, fault: `${answerFault}. Fix the answer, or choose another \`as\`.` };
      const remedy = task ? "Give the task a solution.sh" : "Add a `solution` to the experiment";
      const fault = `has \`junit\`, which needs a solution to find out which tests must pass. ${remedy}, or remove \`junit\`.`;
      return { task, check, fault: check.junit && solution === null ? fault : null };
    }),
  );
  const lists = cells.filter(({ check: { expect } }) => typeof expect === "string" && listedAnswers(expect));
  for (const [id, own] of groupBy(lists, ({ check }) => check.id)) {
    const tasks = new Set(own.flatMap(({ task }) => task?.id ?? []));
    onNote?.(
      `The check ${id} expects a JSON list${tasks.size > 0 ? ` on ${count(tasks.size, "task")}` : ""}, such as ` +
        `${excerpt(String(own[0]?.check.expect))}, and accepts any item of it. If the list itself is the answer, ` +
        "put the value of `expect` in brackets, so that it is the only item of a list.",
    );
  }
}

function refuse(findings: { task: Task | null; check: Check; fault: string | null }[]): void {
  const faulty = findings.filter(({ fault }) => fault !== null);
  if (faulty.length === 0) return;
  const messages = faulty.map(({ task, check, fault }) => {
    return `The check ${check.id}${task ? `, on task ${task.id},` : ""} ${fault}`;
  });
  const harborTasks = faulty.flatMap(({ task }) => (task?.harbor ? task.id : []));
  const advice = harborTasks.length > 0 ? [exceptAdvice(harborTasks)] : [];
  throw new PInspectError("input", [...capped([...new Set(messages)].sort(), 5), ...advice].join("\n\n"));
}

async function trySettings(
  settings: Setting[],
  streamBlob: TrialContext["streamBlob"],
  watch: Watch,
): Promise<TrialResult[]> {
  const sandboxFactory = new SandboxFactory(watch.onNote ?? (() => undefined));
  const repositories = new Repositories(streamBlob);
  let done = 0;
  try {
    await sandboxFactory.prepare(
      settings.map(({ arm }) => ({ sandbox: arm.subject.sandbox, agent: null })),
      streamBlob,
    );
    const tryOne = (setting: Setting, signal: AbortSignal): Promise<TrialResult[]> =>
      trySetting(setting, { sandboxFactory, streamBlob, repositories, signal }).catch((error) => {
        // A trial that was cancelled reports the cause of the cancellation.
        signal.throwIfAborted();
        const message = `The checks cannot be tested for the subject: ${error.message}`;
        throw error instanceof SetupError ? new PInspectError("input", message) : error;
      });
    const parallel = { size: Math.min(8, availableParallelism() + 1), signal: watch.signal };
    const all = await mapInParallel(settings, parallel, async (setting, signal) => {
      const results = await tryOne(setting, signal);
      if (settings.length >= WORTH_PROGRESS && ++done % Math.ceil(settings.length / 5) === 0 && !signal.aborted) {
        watch.onNote?.(`Tested the checks: ${done} of ${settings.length}`);
      }
      return results;
    });
    // As at grading, a trial that ran out of time or memory counts only once it has done so alone.
    for (const [index, setting] of settings.length > 1 ? settings.entries() : []) {
      if (!all[index]?.some((result) => wasStopped(result) && findFault(result))) continue;
      all[index] = await linked([watch.signal], (signal) => tryOne(setting, signal));
      watch.signal?.throwIfAborted();
    }
    return all.flat();
  } finally {
    await sandboxFactory.close();
  }
}

function wasStopped({ untouched, solved, needs }: TrialResult): boolean {
  return [untouched, solved, needs].some((outcome) => outcome?.stopped);
}

/** The trial must have no fault. */
function toProof({ setting, check, solved, needs, tests }: TrialResult): Proof | null {
  if (check.run === null || !(solved ?? needs)) return null;
  const by = solved ? "solution" : "needs";
  return { task: setting.task?.id ?? null, arms: setting.arms, by, tests: tests.required };
}

function toTrial(result: TrialResult): CheckTrial {
  const { setting, check, untouched, solved, tests } = result;
  return {
    check: check.id,
    task: setting.task?.id ?? null,
    arms: setting.arms,
    untouched: shortened(untouched),
    solved: solved && shortened(solved),
    provedBy: toProof(result)?.by ?? null,
    tests: check.junit ? { required: tests.required.length, ignored: tests.ignored } : null,
    missingModules: [],
  };
}

function shortened({ result, value, noAnswer, reward, output, detail }: CheckOutcome): TriedOutcome {
  const full = reward && (value ?? 0) >= 1 && { isRewarded: true as const };
  const optional = { ...(value !== undefined && { value }), ...(noAnswer && { noAnswer }), ...full };
  return { result, ...optional, output: output.slice(-SHOWN), detail };
}

// Tries the checks of a design before it is locked, and adds to each check the proofs that it can run.
import { availableParallelism } from "node:os";
import { SetupError } from "../agents/given.ts";
import { Repositories } from "../agents/repositories.ts";
import { SandboxFactory } from "../agents/sandbox-factory.ts";
import { PInspectError } from "../base/errors.ts";
import { canonical, sha256 } from "../base/hash.ts";
import { mapInParallel } from "../base/pool.ts";
import { withCombinedSignal } from "../base/signals.ts";
import { count, excerpt, truncateList } from "../base/text.ts";
import { groupBy } from "../base/values.ts";
import type { Watch } from "../base/watch.ts";
import type { Experiment } from "../experiment/read.ts";
import { exceptAdvice } from "../experiment/tasks/refusal.ts";
import { type Check, type CheckOutcome, type Proof, withoutProofs } from "../format/check.ts";
import type { Arm, Design } from "../format/design.ts";
import { armOn, checksOn } from "../format/on-task.ts";
import type { Task } from "../format/task.ts";
import { expectFault, listedAnswers } from "../judging/expect.ts";
import { refuseImpossibleActions } from "./action-checks.ts";
import { type TrialContext, type TrialGroup, type TrialResult, tryGroup } from "./check-trial.ts";
import { findCheckFault } from "./trial-faults.ts";

export type TriedOutcome = Pick<CheckOutcome, "result" | "value" | "noAnswer" | "output" | "detail"> & {
  /** A verifier gave a reward of 1 or more. */
  isRewarded?: true;
};

/** The trial of one check on one task, in the arms where the check gets the same files and sandbox. */
export interface CheckTrial {
  check: string;
  /** Null without tasks. */
  task: string | null;
  arms: string[];
  untouched: TriedOutcome;
  /** Null if there is no solution to try it on. */
  solved: TriedOutcome | null;
  /** What proved that the check's command can run. Null if nothing did, and for an `expect` check. */
  provedBy: Proof["by"] | null;
  /** For a `junit` check, how many tests a run must pass, and how many others do not count. */
  tests: { required: number; ignored: number } | null;
  /** @deprecated Always empty: an unproved check that misses a module now stops the lock. */
  missingModules: string[];
}

/** The number of characters that are shown from the end of a check's output. */
const SHOWN_OUTPUT_LENGTH = 2000;
const MIN_TRIALS_FOR_PROGRESS = 10;

/**
 * Throws an input error that names each unreliable check. For an amendment, `earlier` is the previous design. Checks
 * that it has already tried keep their proofs and are not tried again.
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
    !check.action && (!unchanged.get(check.id) || !oldArms?.has(arm.id) || (task !== null && !oldTasks?.has(task.id)));
  refuseImpossibleActions(design, streamBlob);
  const all = listTrialGroups(design, source.solution ?? null, isNew);
  inspectGroups(all, watch);

  // An `expect` needs a sandbox only to run a solution.
  const groups = all
    .map((one) => ({ ...one, checks: one.checks.filter(({ run }) => run !== null || one.solution !== null) }))
    .filter(({ checks }) => checks.length > 0);
  const results = await tryGroups(groups, streamBlob, watch);
  refuseFaultyChecks(
    results.map((result) => ({ task: result.group.task, check: result.check, fault: findCheckFault(result) })),
  );

  const byCheck = groupBy(results, ({ check }) => check.id);
  const checks = design.measures.checks.map((check) => {
    const added = (byCheck.get(check.id) ?? []).flatMap((result) => toProof(result) ?? []);
    return { ...check, proofs: [...(unchanged.get(check.id)?.proofs ?? []), ...added] };
  });
  return { design: { ...design, measures: { ...design.measures, checks } }, trials: results.map(toTrial) };
}

/** The groups are ordered by task and then by arm, which is also the order of the proofs. */
function listTrialGroups(
  { arms, tasks, measures }: Design,
  studySolution: string | null,
  isNew: (check: Check, arm: Arm, task: Task | null) => boolean,
): TrialGroup[] {
  if (measures.checks.length === 0) return [];
  const groups = new Map<string, TrialGroup>();
  for (const task of tasks.length > 0 ? tasks : [null]) {
    for (const arm of arms.map((one) => armOn(one, task))) {
      const checks = checksOn(measures, { arm, task })
        .filter((check) => isNew(check, arm, task))
        .map(withoutProofs);
      const { sandbox, workspace, setup = [] } = arm.subject;
      const key = sha256(canonical([task?.id ?? null, sandbox, workspace, setup, checks]));
      const group = groups.get(key) ?? {
        arm,
        task,
        arms: [],
        checks,
        solution: task ? task.solution : studySolution,
      };
      groups.set(key, group);
      group.arms.push(arm.id);
    }
  }
  return [...groups.values()];
}

/** Reports the problems that can be found without a sandbox. */
function inspectGroups(groups: TrialGroup[], { onNote }: Watch): void {
  const cells = groups.flatMap(({ task, solution, checks }) => checks.map((check) => ({ task, solution, check })));
  refuseFaultyChecks(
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

function refuseFaultyChecks(findings: { task: Task | null; check: Check; fault: string | null }[]): void {
  const faulty = findings.filter(({ fault }) => fault !== null);
  if (faulty.length === 0) return;
  const messages = faulty.map(({ task, check, fault }) => {
    return `The check ${check.id}${task ? `, on task ${task.id},` : ""} ${fault}`;
  });
  const harborTasks = faulty.flatMap(({ task }) => (task?.harbor ? task.id : []));
  const advice = harborTasks.length > 0 ? [exceptAdvice(harborTasks)] : [];
  throw new PInspectError("input", [...truncateList([...new Set(messages)].sort(), 5), ...advice].join("\n\n"));
}

async function tryGroups(
  groups: TrialGroup[],
  streamBlob: TrialContext["streamBlob"],
  watch: Watch,
): Promise<TrialResult[]> {
  const sandboxFactory = new SandboxFactory(watch.onNote ?? (() => undefined));
  const repositories = new Repositories(streamBlob);
  let done = 0;
  try {
    await sandboxFactory.prepare(
      groups.map(({ arm }) => ({ sandbox: arm.subject.sandbox, agent: null })),
      streamBlob,
    );
    const tryOne = (group: TrialGroup, signal: AbortSignal): Promise<TrialResult[]> =>
      tryGroup(group, { sandboxFactory, streamBlob, repositories, signal }).catch((error) => {
        // A trial that was cancelled reports the cause of the cancellation.
        signal.throwIfAborted();
        const message = `The checks cannot be tested for the subject: ${error.message}`;
        throw error instanceof SetupError ? new PInspectError("input", message) : error;
      });
    const parallel = { size: Math.min(8, availableParallelism() + 1), signal: watch.signal };
    const all = await mapInParallel(groups, parallel, async (group, signal) => {
      const results = await tryOne(group, signal);
      if (groups.length >= MIN_TRIALS_FOR_PROGRESS && ++done % Math.ceil(groups.length / 5) === 0 && !signal.aborted) {
        watch.onNote?.(`Tested the checks: ${done} of ${groups.length}`);
      }
      return results;
    });
    // As in grading, a trial that ran out of time or memory counts only if it does so again when it runs alone.
    for (const [index, group] of groups.length > 1 ? groups.entries() : []) {
      if (!all[index]?.some((result) => wasStopped(result) && findCheckFault(result))) continue;
      all[index] = await withCombinedSignal([watch.signal], (signal) => tryOne(group, signal));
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
function toProof({ group, check, solved, needs, tests }: TrialResult): Proof | null {
  if (check.run === null || !(solved ?? needs)) return null;
  const by = solved ? "solution" : "needs";
  return { task: group.task?.id ?? null, arms: group.arms, by, tests: tests.required };
}

function toTrial(result: TrialResult): CheckTrial {
  const { group, check, untouched, solved, tests } = result;
  return {
    check: check.id,
    task: group.task?.id ?? null,
    arms: group.arms,
    untouched: summarizeOutcome(untouched),
    solved: solved && summarizeOutcome(solved),
    provedBy: toProof(result)?.by ?? null,
    tests: check.junit ? { required: tests.required.length, ignored: tests.ignored } : null,
    missingModules: [],
  };
}

function summarizeOutcome({ result, value, noAnswer, reward, output, detail }: CheckOutcome): TriedOutcome {
  const full = reward && (value ?? 0) >= 1 && { isRewarded: true as const };
  const optional = { ...(value !== undefined && { value }), ...(noAnswer && { noAnswer }), ...full };
  return { result, ...optional, output: output.slice(-SHOWN_OUTPUT_LENGTH), detail };
}

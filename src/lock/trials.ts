// Runs the trials of a design, several at a time, apart from those that an earlier lock has made with the same inputs.
import { availableParallelism } from "node:os";
import { SetupError } from "../agents/given.ts";
import { Repositories } from "../agents/repositories.ts";
import { SandboxFactory } from "../agents/sandbox-factory.ts";
import type { StreamBlob } from "../base/files.ts";
import { canonical, sha256 } from "../base/hash.ts";
import { mapInParallel } from "../base/pool.ts";
import { withCombinedSignal } from "../base/signals.ts";
import { printable } from "../base/text.ts";
import type { Watch } from "../base/watch.ts";
import { emptyInput, withTurns } from "../judging/check-input.ts";
import { type TrialContext, type TrialGroup, type TrialResult, tryGroup } from "./check-trial.ts";
import { type Fault, refuseFaults } from "./faults.ts";
import { cannotRun } from "./inspection.ts";
import { type LockMemory, startProgress, type Work } from "./memory.ts";
import { findCheckFault } from "./trial-faults.ts";
import { checkFault } from "./trial-groups.ts";

interface Tried {
  results: TrialResult[];
  faults: Fault[];
}

interface Remembered {
  results: Omit<TrialResult, "group">[];
  /** The digest of the checks' $CHECK_INPUT, or null if no check read it. */
  checkInput: string | null;
}

/** Throws one error that names every task whose setup or checks failed. */
export async function runTrials(
  groups: TrialGroup[],
  streamBlob: StreamBlob,
  watch: Watch & { memory?: LockMemory },
): Promise<TrialResult[]> {
  const { memory } = watch;
  const sandboxFactory = new SandboxFactory(watch.onNote ?? (() => undefined), { signal: watch.signal });
  const subjects = groups.map(({ arm }) => arm.subject);
  try {
    await sandboxFactory.prepare(
      subjects.map((subject) => ({ ...subject, agent: null })),
      streamBlob,
    );
    const engines = sandboxFactory.facts;
    const toWork = ({ inputs, arm }: TrialGroup): Work => ({ inputs, sandbox: arm.subject.sandbox, engines });
    const all = new Map<TrialGroup, Tried>();
    for (const group of groups) {
      const known = await memory?.recall<Remembered>(toWork(group));
      if (!known || (known.checkInput !== null && known.checkInput !== digestCheckInput(group))) continue;
      all.set(group, { results: known.results.map((result) => ({ ...result, group })), faults: [] });
    }
    const pending = groups.filter((group) => !all.has(group));
    const progress = startProgress("Tested the checks", { total: pending.length, remembered: all.size }, watch);
    const repositories = new Repositories(streamBlob, subjects);
    const tryAndKeep = async (group: TrialGroup, signal: AbortSignal): Promise<void> => {
      let checkInput: string | null = null;
      const onInputRead = (): void => {
        checkInput = digestCheckInput(group);
      };
      const tried = await tryOne(group, {
        sandboxFactory,
        streamBlob,
        repositories,
        signal,
        onInputRead: memory && onInputRead,
      });
      all.set(group, tried);
      if (tried.faults.length > 0 || signal.aborted) return;
      const results = tried.results.map(({ group: _, ...result }) => result);
      memory?.keep(toWork(group), { results, checkInput } satisfies Remembered);
    };
    const parallel = { size: Math.min(8, availableParallelism() + 1), signal: watch.signal };
    await mapInParallel(pending, parallel, async (group, signal) => {
      await tryAndKeep(group, signal);
      if (!signal.aborted) progress.step();
    });
    // As in grading, a trial that ran out of time or memory counts only if it does so again when it runs alone.
    for (const group of pending.length > 1 ? pending : []) {
      if (!all.get(group)?.results.some((result) => wasStopped(result) && findCheckFault(result))) continue;
      await withCombinedSignal([watch.signal], (signal) => tryAndKeep(group, signal));
      watch.signal?.throwIfAborted();
    }
    refuseFaults(groups.flatMap((group) => all.get(group)?.faults ?? []));
    return groups.flatMap((group) => all.get(group)?.results ?? []);
  } finally {
    await sandboxFactory.close();
  }
}

async function tryOne(group: TrialGroup, context: TrialContext): Promise<Tried> {
  const { arm, task } = group;
  try {
    const results = await tryGroup(group, context);
    const faults = results.flatMap((result) => {
      const fault = findCheckFault(result);
      return fault === null ? [] : checkFault(task, result.check, fault);
    });
    return { results, faults };
  } catch (error) {
    // A trial that was cancelled reports the cause of the cancellation.
    context.signal.throwIfAborted();
    if (!(error instanceof SetupError)) throw error;
    const message = `${cannotRun(arm, task, arm.subject)}: ${printable(error.message)}`;
    return { results: [], faults: [{ task: task?.id ?? null, message }] };
  }
}

function digestCheckInput(group: TrialGroup): string {
  return sha256(canonical(group.checks.map(({ turn }) => withTurns(emptyInput(group), group.arm, turn))));
}

function wasStopped({ untouched, solved, needs }: TrialResult): boolean {
  return [untouched, solved, needs].some((outcome) => outcome?.stopped);
}

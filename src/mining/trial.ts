// Runs a proposed task's tests in the sandbox that the study will use, before and after its fix.

import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SetupError } from "../agents/given.ts";
import { Repositories } from "../agents/repositories.ts";
import { SandboxFactory } from "../agents/sandbox-factory.ts";
import { messageOf, PInspectError, refuse } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import type { Watch } from "../base/watch.ts";
import { EXPERIMENT_FILE, type Experiment, readExperiment } from "../experiment/read.ts";
import type { Check } from "../format/check.ts";
import { type Execution, executeCheck } from "../grade/check.ts";
import { emptyInput } from "../judging/check-input.ts";
import type { TrialGroup } from "../lock/check-trial.ts";
import { resolve } from "../lock/resolve.ts";
import { startWithoutAgent, type Trial, type TrialRun, withSolution, withUntouched } from "../lock/solution.ts";
import { listTrialGroups } from "../lock/trial-groups.ts";
import type { Candidate, Rejection } from "./candidates.ts";
import { writeStudyFiles } from "./files.ts";
import { assessTrials, type Behaviour, CANNOT_START, FAILS_WITH_FIX } from "./reliability.ts";
import { layOutStudy, type Study } from "./study.ts";

/** Tests that hang without the fix are stopped after this many times their time with it, and after at least a minute. */
const PATIENCE = 10;

/** Installs the dependencies. If they cannot be installed from the manifests alone, each task gets its own install. */
export async function settleInstall(study: Study, candidate: Candidate, watch: Watch): Promise<Study> {
  const { environment } = study;
  if (environment.install.length === 0) return study;
  const fault = await withOneTask(study, candidate, (experiment) =>
    resolveControl(experiment, watch).then(
      () => null,
      (error) => (isInputError(error) ? messageOf(error) : Promise.reject(error)),
    ),
  );
  if (fault === null) return study;
  if (!environment.manifests?.length) {
    refuse(`${fault}\nGive a command that works with --install, or an image that has the right tools with --image.`);
  }
  watch.onNote?.(`${fault}\nThat install saw only the files that declare dependencies. Trying it on a whole commit.`);
  return settleInstall({ ...study, environment: { ...environment, manifests: null } }, candidate, watch);
}

export async function tryCandidate(
  study: Study,
  candidate: Candidate,
  { signal }: { signal: AbortSignal },
): Promise<Behaviour | Rejection> {
  const sandboxFactory = new SandboxFactory(() => undefined, { signal });
  try {
    return await withOneTask(study, candidate, async (experiment) => {
      const group = await resolveControl(experiment, { signal });
      const { streamBlob } = experiment;
      const { subject } = group.arm;
      await sandboxFactory.prepare([{ ...subject, agent: null }], streamBlob);
      const repositories = new Repositories(streamBlob, [subject]);
      return runTrials(group, { task: group.task, subject, streamBlob, sandboxFactory, repositories, signal });
    });
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof SetupError || isInputError(error))) throw error;
    return { reason: CANNOT_START, detail: messageOf(error).replace(/^\S*experiment\.yaml\S*: /, "") };
  } finally {
    await sandboxFactory.close();
  }
}

export function isInputError(error: unknown): boolean {
  return error instanceof PInspectError && error.kind === "input";
}

/** Writes a temporary study of this one task. */
async function withOneTask<T>(study: Study, candidate: Candidate, use: (one: Experiment) => Promise<T>): Promise<T> {
  const folder = realpathSync.native(mkdtempSync(join(tmpdir(), "task-")));
  try {
    const { commit, statement } = candidate;
    const task = { id: commit.id.slice(0, 7), candidate, environment: study.environment, statement, flags: [] };
    writeStudyFiles(folder, layOutStudy({ ...study, agent: "bare" }, [task], folder));
    return await use(readExperiment(join(folder, EXPERIMENT_FILE)));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Resolves the arm without instructions as `lock` would, which also installs the dependencies. */
async function resolveControl(experiment: Experiment, { signal, onNote }: Watch): Promise<TrialGroup> {
  const plan = experiment.plan();
  const design = await resolve({ ...plan, arms: plan.arms.slice(-1) }, experiment, { signal, onNote });
  return listTrialGroups(design, null, () => true)[0] as TrialGroup;
}

function runTrials(group: TrialGroup, run: TrialRun & { signal: AbortSignal }): Promise<Behaviour | Rejection> {
  const check = group.checks[0] as Check;
  const runTests = async ({ left, streamBlob }: Trial, minutes: number): Promise<Execution> => {
    const input = emptyInput(group);
    const sandbox = await startWithoutAgent(run, minutes);
    return executeCheck(sandbox, { check: { ...check, minutes }, left, streamBlob, input, signal: run.signal });
  };
  return withSolution(run, group.solution ?? "", async ({ result, ...solved }) => {
    if (result.code !== 0)
      return { reason: FAILS_WITH_FIX, detail: `the fix does not apply: ${excerpt(`${result.stderr}`)}` };
    return withUntouched(run, async (untouched) => {
      const [before, after]: [Execution[], Execution[]] = [[], []];
      for (;;) {
        const fixed = await runTests(solved, check.minutes);
        after.push(fixed);
        // With no trial before the fix, this rejects only a task on which nothing passes.
        const early = assessTrials(before, after);
        if ("reason" in early) return early;
        before.push(await runTests(untouched, Math.min(check.minutes, Math.max(1, (PATIENCE * fixed.seconds) / 60))));
        const found = assessTrials(before, after);
        if ("reason" in found || found.isSettled) return found;
      }
    });
  });
}

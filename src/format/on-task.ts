// Applies a task to an arm and to the measures. Running, judging and verifying all start from these results.
import { overlayListings } from "../base/listings.ts";
import type { Check } from "./check.ts";
import type { Arm, PlannedArm } from "./design.ts";
import type { Measures } from "./measures.ts";
import type { Participant } from "./participant.ts";
import { withoutMatches } from "./removal.ts";
import { isRepositoryData } from "./repository.ts";
import type { PlannedTask, Task } from "./task.ts";
import { withValues } from "./values.ts";

/** Returns the arm with the task's values, files, limits and sandbox. */
export function withTask<A extends PlannedArm>(arm: A, task: PlannedTask | null): A {
  if (task === null) return arm;
  const filled = withValues(arm, arm.values, task.values);
  const { workspace, remove, limits, sandbox } = filled.subject;
  const files = withoutMatches(task.workspace, remove);
  const install = task.install ?? filled.subject.install;
  const installed = arm.taskInstalls?.find((one) => one.task === task.id);
  const own = {
    // A task's history is the same in every arm, even if an arm's files come from a repository of their own.
    workspace:
      workspace.length === 0
        ? files
        : overlayListings(overlayListings(files, workspace), files.filter(isRepositoryData)),
    ...(install && { install: { ...install, ...(installed && { sha256: installed.sha256 }) } }),
    ...(task.env && { env: { ...filled.subject.env, ...task.env } }),
    ...(task.setup && { setup: [...task.setup, ...(filled.subject.setup ?? [])] }),
    limits: { ...limits, ...task.limits },
    sandbox: { ...sandbox, ...task.sandbox },
  };
  return { ...filled, subject: { ...filled.subject, ...own } };
}

/** Like `withTask`, but for a locked arm, whose agents may have different scaffolds on this task. */
export function armOn(arm: Arm, task: Task | null): Arm {
  const filled = withTask(arm, task);
  const others = arm.taskScaffolds.filter((one) => one.task === task?.id);
  if (others.length === 0) return filled;
  const scaffolded = (one: Participant): Participant => {
    const { scaffold } = others.find(({ participant }) => participant === one.name) ?? one.agent;
    return { ...one, agent: { ...one.agent, scaffold } };
  };
  const partners = filled.partners.map((one) => ({
    ...one,
    participant: one.participant && scaffolded(one.participant),
  }));
  return { ...filled, subject: scaffolded(filled.subject), partners };
}

/** Returns every arm on every task, or just the arms if there are no tasks. */
export function armsOnTasks<A extends PlannedArm>({ arms, tasks }: { arms: A[]; tasks: PlannedTask[] }): A[] {
  return tasks.length === 0 ? arms : arms.flatMap((arm) => tasks.map((task) => withTask(arm, task)));
}

/** Returns the measures with the values of one run filled in. */
export function measuresOn<M extends Measures>(
  measures: M,
  { arm, task }: { arm: Pick<Arm, "values">; task: Pick<Task, "values"> | null },
): M {
  return withValues(measures, arm.values, task?.values ?? {});
}

/** Returns the checks of one run. A check's own files override the task's hidden files. */
export function checksOn(measures: Measures, run: { arm: Pick<Arm, "values">; task: Task | null }): Check[] {
  const hidden = run.task?.hidden ?? [];
  const { checks } = measuresOn(measures, run);
  return checks.map((check) => {
    if (check.verifier && run.task?.harbor) {
      const { env, ...own } = run.task.harbor.verifier;
      return { ...check, ...own, verifier: { env } };
    }
    return hidden.length === 0 ? check : { ...check, files: overlayListings(hidden, check.files) };
  });
}

// Finds the trials that a design needs, and the faults in them that show without a sandbox.
import { canonical, sha256 } from "../base/hash.ts";
import { listingDigest } from "../base/listings.ts";
import { count, excerpt } from "../base/text.ts";
import { groupBy } from "../base/values.ts";
import type { Watch } from "../base/watch.ts";
import { type Check, withoutProofs } from "../format/check.ts";
import type { Design, Plan } from "../format/design.ts";
import { armOn, checksOn, measuresOn } from "../format/on-task.ts";
import type { PlannedTask } from "../format/task.ts";
import { expectFault, listedAnswers } from "../judging/expect.ts";
import type { TrialGroup } from "./check-trial.ts";
import type { Fault } from "./faults.ts";

/** What an amendment has to try. Without a check, it asks about the setup. */
export type IsNew = (arm: { id: string }, task: { id: string } | null, check?: Check) => boolean;

/** The groups are ordered by task and then by arm, which is also the order of the proofs. */
export function listTrialGroups(
  { arms, tasks, measures }: Design,
  studySolution: string | null,
  isNew: IsNew,
): TrialGroup[] {
  const groups = new Map<string, TrialGroup>();
  for (const task of tasks.length > 0 ? tasks : [null]) {
    const solution = task ? task.solution : studySolution;
    for (const planned of arms) {
      // An `expect` needs a sandbox only to run a solution.
      const checks = checksOn(measures, { arm: planned, task })
        .filter((check) => !check.action && isNew(planned, task, check) && (check.run !== null || solution !== null))
        .map(withoutProofs);
      // Without tasks, the capture has tried the setup.
      const triesSetup = task !== null && (task.setup ?? planned.subject.setup) !== undefined && isNew(planned, task);
      if (checks.length === 0 && !triesSetup) continue;
      const arm = armOn(planned, task);
      const own = { arm, task, checks, solution: checks.length > 0 ? solution : null };
      const inputs = digestTrialInputs(own);
      const group = groups.get(inputs) ?? { ...own, inputs, arms: [] };
      groups.set(inputs, group);
      group.arms.push(arm.id);
    }
  }
  return [...groups.values()];
}

/**
 * Hashes everything that can change a trial, apart from the prompts in $CHECK_INPUT. A setting of the subject or of the
 * task counts unless it is named here, so that a new setting can never leave a stale trial in the memory.
 */
function digestTrialInputs({ arm, task, checks, solution }: Omit<TrialGroup, "inputs" | "arms">): string {
  const unused = { mission: null, messages: null, system: null, model: null, agent: null, shell: null, tools: null };
  const alsoUnused = { mcp: null, network: null, webTools: null, ending: null, limits: null };
  const subject = { ...arm.subject, ...unused, ...alsoUnused, workspace: listingDigest(arm.subject.workspace) };
  // The task's files are in the subject's workspace and in the checks.
  return sha256(
    canonical(["trial", subject, task && { ...task, values: null, workspace: null, hidden: null }, checks, solution]),
  );
}

/** Each check on each task, in each arm. */
function listCells({ arms, tasks, measures }: Plan, isNew: IsNew): { task: PlannedTask | null; check: Check }[] {
  return (tasks.length > 0 ? tasks : [null]).flatMap((task) =>
    arms.flatMap((arm) =>
      measuresOn(measures, { arm, task }).checks.flatMap((check) => (isNew(arm, task, check) ? { task, check } : [])),
    ),
  );
}

export function noteListedAnswers(plan: Plan, isNew: IsNew, { onNote }: Watch): void {
  const lists = listCells(plan, isNew).filter(
    ({ check: { expect } }) => typeof expect === "string" && listedAnswers(expect),
  );
  for (const [id, own] of groupBy(lists, ({ check }) => check.id)) {
    const tasks = new Set(own.flatMap(({ task }) => task?.id ?? []));
    onNote?.(
      `The check ${id} expects a JSON list${tasks.size > 0 ? ` on ${count(tasks.size, "task")}` : ""}, such as ` +
        `${excerpt(String(own[0]?.check.expect))}, and accepts any item of it. If the list itself is the answer, ` +
        "put the value of `expect` in brackets, so that it is the only item of a list.",
    );
  }
}

/** Finds the checks that cannot work, whatever they do in a sandbox. */
export function inspectChecks(plan: Plan, studySolution: string | null, isNew: IsNew = () => true): Fault[] {
  return listCells(plan, isNew).flatMap(({ task, check }) => {
    const answerFault = check.expect !== null && expectFault(check);
    if (answerFault) return checkFault(task, check, `${answerFault}. Fix the answer, or choose another \`as\`.`);
    if (!check.junit || (task ? task.solution : studySolution) !== null) return [];
    const remedy = task ? "Give the task a solution.sh" : "Add a `solution` to the experiment";
    const fault = `has \`junit\`, which needs a solution to find out which tests must pass. ${remedy}, or remove \`junit\`.`;
    return checkFault(task, check, fault);
  });
}

/** `fault` is the rest of a sentence that starts with the check's name. */
export function checkFault(task: Pick<PlannedTask, "id"> | null, { id }: Check, fault: string): Fault {
  return { task: task?.id ?? null, message: `The check ${id}${task ? `, on task ${task.id},` : ""} ${fault}` };
}

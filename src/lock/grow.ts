// Adds repeats, arms and tasks to a locked design. What is new is resolved as `lock` does it, and the rest stays.
import { checkAgent, resolveAgent } from "../agents/agents.ts";
import { SandboxFactory } from "../agents/sandbox-factory.ts";
import { PInspectError } from "../base/errors.ts";
import { canonical } from "../base/hash.ts";
import { printable } from "../base/text.ts";
import type { Watch } from "../base/watch.ts";
import type { Experiment } from "../experiment/read.ts";
import { scheduleOf } from "../experiment/schedule.ts";
import { type Arm, type Design, type Plan, type PlannedArm, participantsOf, type Run } from "../format/design.ts";
import { armOn, armsOnTasks } from "../format/on-task.ts";
import { type Prefix, prefixOf } from "../format/start.ts";
import type { Task } from "../format/task.ts";
import { captureScaffolds, type UncapturedArm } from "./captures.ts";
import { checkLevels } from "./levels.ts";
import { withLockedDefaults } from "./locked-defaults.ts";
import { noteMissingGit } from "./missing-git.ts";
import { resolveArm, resolveTasks, sandboxResolver } from "./resolve.ts";
import { resolveStarts } from "./starts.ts";
import { tryStarts } from "./try-starts.ts";

/** Finds the locked arm of the same levels. Its id may be another than a plan gives it today. */
function lockedArms({ arms }: Design): (arm: Pick<Arm, "levels">) => Arm | undefined {
  const byLevels = new Map(arms.map((arm) => [canonical(arm.levels), arm]));
  return ({ levels }) => byLevels.get(canonical(levels));
}

/** The plan with the ids that its arms were locked under. */
export function withLockedIds(plan: Plan, locked: Design): Plan {
  const lockedAs = lockedArms(locked);
  return { ...plan, arms: plan.arms.map((arm) => ({ ...arm, id: lockedAs(arm)?.id ?? arm.id })) };
}

/** The locked runs, then those that the plan adds, in the order in which it would run them. */
function grownRuns(locked: Design, { arms, tasks }: Plan): Run[] {
  const cellOf = ({ arm, task }: Run): string => canonical([arm, task]);
  const stems = new Map(locked.runs.map((run) => [cellOf(run), run.id.replace(/\d+$/, "")]));
  const had = new Set(locked.runs.map((run) => cellOf(run) + run.repeat));
  const added = scheduleOf(arms, tasks, locked.seed)
    .filter((run) => !had.has(cellOf(run) + run.repeat))
    .map((run) => (stems.has(cellOf(run)) ? { ...run, id: `${stems.get(cellOf(run))}${run.repeat}` } : run));
  return [...locked.runs, ...added];
}

/** `locked` has the amendment's measures already, and `plan` the locked ids. */
export async function grow(locked: Design, plan: Plan, experiment: Experiment, watch: Watch): Promise<Design> {
  const lockedAs = lockedArms(locked);
  const lockedTasks = new Map(locked.tasks.map((task) => [task.id, task]));
  const plannedArms = plan.arms.filter((arm) => !lockedAs(arm));
  const plannedTasks = plan.tasks.filter(({ id }) => !lockedTasks.has(id));
  const oldArms = plan.arms.flatMap((arm) => {
    const old = lockedAs(arm);
    if (old && plannedTasks.length > 0 && canonical(old.templates) !== canonical(arm.templates)) throw newValue(old);
    return old ? { ...old, repeats: arm.repeats } : [];
  });
  const grown = { ...locked, factors: plan.factors, runs: grownRuns(locked, plan) };
  if (plannedArms.length + plannedTasks.length === 0) return { ...grown, arms: oldArms };

  const { streamBlob, writtenLevel } = experiment;
  for (const one of plannedArms.flatMap(participantsOf)) checkAgent({ ...one, agent: resolveAgent(one.agent) });
  const { starts, prefixes } = await resolveStarts(plannedArms, experiment.folder, locked.prefixes);
  const sandboxOf = sandboxResolver(watch, streamBlob);
  const newArms: UncapturedArm[] = [];
  for (const arm of plannedArms) {
    const sibling = siblingOf(arm, plan.arms.filter(lockedAs));
    const levels = Object.entries(arm.levels).filter(([factor, level]) => sibling.levels[factor] !== level);
    const resolved = withLockedDefaults(await resolveArm(arm, sandboxOf), {
      today: await resolveArm(sibling, sandboxOf),
      locked: lockedAs(sibling),
      written: levels.map(([factor, level]) => writtenLevel(factor, level)),
    });
    const start = starts.get(arm.id);
    newArms.push({ ...resolved, ...(start && { start }) });
  }
  const newTasks = await resolveTasks({ ...plan, tasks: plannedTasks }, sandboxOf, watch.signal);
  const tasks = inOrderOf(plan.tasks, [...locked.tasks, ...newTasks]);

  const sandboxFactory = new SandboxFactory(watch.onNote ?? (() => undefined));
  const context = { ...watch, sandboxFactory, streamBlob };
  try {
    // Of the locked arms, `checkLevels` needs to know what they send, so they meet one task even if none is new.
    const old = { arms: oldArms, tasks: newTasks.length > 0 ? newTasks : tasks.slice(0, 1) };
    const parts = [old, { arms: newArms, tasks }];
    await sandboxFactory.prepare(parts.flatMap(armsOnTasks).flatMap(participantsOf), streamBlob);
    const [again, fresh] = [
      await captureScaffolds(old, context),
      await captureScaffolds({ arms: newArms, tasks }, context),
    ];
    const design: Design = {
      ...grown,
      tasks,
      arms: inOrderOf(plan.arms, [
        ...oldArms.map((arm, at) => onNewTasks(arm, again.arms[at] ?? arm, newTasks)),
        ...fresh.arms,
      ]),
      scaffolds: { ...(newTasks.length > 0 && again.scaffolds), ...fresh.scaffolds, ...locked.scaffolds },
      ...(prefixes.length > 0 && { prefixes: longest(locked, prefixes) }),
    };
    if (newTasks.length > 0) await noteMissingGit(old, context);
    await noteMissingGit({ arms: fresh.arms, tasks }, context);
    if (newArms.length === 0) return design;
    const sent: typeof fresh.sent = (arm, name) =>
      (newArms.some(({ id }) => id === arm) ? fresh : again).sent(arm, name);
    checkLevels(design, { ...watch, sent, written: writtenLevel });
    const tried = await tryStarts({ ...design, arms: fresh.arms }, context);
    return { ...design, arms: inOrderOf(plan.arms, [...design.arms, ...tried]) };
  } finally {
    await sandboxFactory.close();
  }
}

/** The first of the arms with the most levels in common. */
function siblingOf(arm: PlannedArm, others: PlannedArm[]): PlannedArm {
  const shared = ({ levels }: PlannedArm): number =>
    Object.keys(levels).filter((factor) => levels[factor] === arm.levels[factor]).length;
  return others.reduce((best, other) => (shared(other) > shared(best) ? other : best));
}

/** Of two with one id, the later is taken. */
function inOrderOf<T extends { id: string }>(order: { id: string }[], all: T[]): T[] {
  const byId = new Map(all.map((one) => [one.id, one]));
  return order.flatMap(({ id }) => byId.get(id) ?? []);
}

function onNewTasks(arm: Arm, captured: Arm, tasks: Task[]): Arm {
  const usual = participantsOf(arm).map(({ agent }) => agent.scaffold);
  const others = tasks.flatMap((task) =>
    participantsOf(armOn(captured, task)).flatMap(({ name, agent: { scaffold } }, at) =>
      scaffold === usual[at] ? [] : { task: task.id, participant: name, scaffold },
    ),
  );
  return { ...arm, taskScaffolds: [...arm.taskScaffolds, ...others] };
}

function longest({ prefixes = [] }: Design, added: Prefix[]): Prefix[] {
  const kept = prefixes.map((old) => {
    const other = prefixOf({ prefixes: added }, old);
    return other && other.steps.length > old.steps.length ? other : old;
  });
  return [...kept, ...added.filter((one) => !prefixOf({ prefixes }, one))];
}

function newValue({ id }: Arm): PInspectError {
  return new PInspectError(
    "input",
    printable(
      `A new task sets a value that no locked task has, and the texts of arm ${id} were locked with the experiment's own. ` +
        "Leave that value out of the new tasks, or make this a new experiment.",
    ),
  );
}

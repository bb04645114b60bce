// Turns a plan into a design: pins each sandbox and agent program, and captures each scaffold. `lock` resolves a whole
// plan, and `amend` resolves only the arms and tasks that a plan adds to a locked design.
import { checkAgent, resolveAgent, resolveModel } from "../agents/agents.ts";
import { Repositories } from "../agents/repositories.ts";
import { SandboxFactory } from "../agents/sandbox-factory.ts";
import type { ResolvedParticipant } from "../attempt/plan.ts";
import { PInspectError } from "../base/errors.ts";
import type { StreamBlob } from "../base/files.ts";
import { canonical } from "../base/hash.ts";
import type { Watch } from "../base/watch.ts";
import type { InstallOptions } from "../dependencies/dependencies.ts";
import type { Experiment } from "../experiment/read.ts";
import { describeRefusal, exceptAdvice, type Obstacle } from "../experiment/tasks/refusal.ts";
import { type Design, type Plan, type PlannedArm, type PlannedParticipant, participantsOf } from "../format/design.ts";
import { armsOnTasks } from "../format/on-task.ts";
import type { EngineName, LockedSandbox, SandboxSettings } from "../format/sandbox.ts";
import type { PlannedTask, Task } from "../format/task.ts";
import { resolveJudges } from "../models/chat/chat.ts";
import { resolveSandbox } from "../sandbox/engines.ts";
import {
  findAdditions,
  inPlanOrder,
  lockedArmFinder,
  mergePrefixes,
  mostSimilarArm,
  withTaskScaffolds,
} from "./additions.ts";
import { captureScaffolds, type UncapturedArm } from "./captures.ts";
import { inspectPlan } from "./inspection.ts";
import { withInstalls } from "./installs.ts";
import { checkLevels, type LevelInputs } from "./levels.ts";
import { withLockedDefaults } from "./locked-defaults.ts";
import type { LockMemory } from "./memory.ts";
import { noteMissingGit } from "./missing-git.ts";
import { removalNotes } from "./removals.ts";
import { resolveStarts } from "./starts.ts";
import { inspectChecks } from "./trial-groups.ts";
import { tryStarts } from "./try-starts.ts";

export interface ResolveOptions extends Watch {
  /** The engine to use where the file says `auto`. */
  engine?: EngineName;
}

type SandboxResolver = (settings: SandboxSettings) => Promise<LockedSandbox>;

/**
 * With `locked`, the plan must have the locked arm ids, and the result takes its runs and measures from `locked`. With
 * `options.earlier`, the result has the same dependencies as that design.
 */
export async function resolve(
  plan: Plan,
  experiment: Experiment,
  options: ResolveOptions &
    Pick<InstallOptions, "fresh" | "env"> & { memory?: LockMemory; earlier?: Design | undefined },
  locked?: Design,
): Promise<Design> {
  const { streamBlob, writtenLevel } = experiment;
  const base = locked ?? { ...plan, measures: resolveJudges(plan.measures), arms: [], tasks: [], scaffolds: {} };
  const { lockedArms, added } = findAdditions(plan, base);
  if (added.arms.length + added.tasks.length === 0) return { ...base, arms: lockedArms };
  for (const one of added.arms.flatMap(participantsOf)) checkAgent({ ...one, agent: resolveAgent(one.agent) });
  // An amendment may have checks that were locked under other rules, so `tryChecks` inspects its new ones.
  inspectPlan(plan, locked ? [] : inspectChecks(plan, experiment.source.solution ?? null));
  const { starts, prefixes, subjects: parents } = await resolveStarts(added.arms, experiment.folder, base.prefixes);

  // Sandboxes are resolved one at a time, so that a missing engine fails once and an image is built once.
  const pinSandbox = sandboxResolver(options, streamBlob);
  const findLocked = lockedArmFinder(base);
  const newArms: UncapturedArm[] = [];
  for (const planned of added.arms) {
    let arm = await resolveArm(planned, pinSandbox);
    if (locked) {
      const similar = mostSimilarArm(planned, plan.arms.filter(findLocked));
      const levels = Object.entries(planned.levels).filter(([factor, level]) => similar.levels[factor] !== level);
      arm = withLockedDefaults(arm, {
        today: await resolveArm(similar, pinSandbox),
        locked: findLocked(similar),
        written: levels.map(([factor, level]) => writtenLevel(factor, level)),
      });
    }
    const start = starts.get(planned.id);
    newArms.push({ ...arm, ...(start && { start }) });
  }
  const newTasks = await resolveTasks({ ...plan, tasks: added.tasks }, pinSandbox, options.signal);
  const tasks = inPlanOrder(plan.tasks, [...base.tasks, ...newTasks]);

  const { signal, onNote } = options;
  const sandboxFactory = new SandboxFactory(onNote ?? (() => undefined), {
    signal,
    fresh: options.fresh,
    env: options.env,
  });
  try {
    // `checkLevels` needs to know what the locked arms send, so they are captured on one task even if no task is new.
    const lockedPart = { arms: lockedArms, tasks: newTasks.length > 0 ? newTasks : tasks.slice(0, 1) };
    const newPart = { arms: newArms, tasks };
    const participants = [lockedPart, newPart].flatMap(armsOnTasks).flatMap(participantsOf);
    const repositories = new Repositories(streamBlob, participants);
    const context = { signal, onNote, sandboxFactory, streamBlob, repositories };
    await sandboxFactory.prepare(participants, streamBlob);
    const installing = { ...context, earlier: locked ?? options.earlier, parents };
    if (newTasks.length > 0) lockedPart.arms = await withInstalls(lockedPart, installing);
    newPart.arms = await withInstalls(newPart, installing);
    const recaptured = await captureScaffolds(lockedPart, context);
    const captured = await captureScaffolds(newPart, context, options.memory);
    const extended = lockedPart.arms.map((arm, index) =>
      withTaskScaffolds(arm, recaptured.arms[index] ?? arm, newTasks),
    );
    const design: Design = {
      ...base,
      tasks,
      arms: inPlanOrder(plan.arms, [...extended, ...captured.arms]),
      scaffolds: { ...(newTasks.length > 0 && recaptured.scaffolds), ...captured.scaffolds, ...base.scaffolds },
      ...(prefixes.length > 0 && { prefixes: mergePrefixes(locked?.prefixes ?? [], prefixes) }),
    };
    const sent: LevelInputs["sent"] = (arm, name) =>
      (newArms.some(({ id }) => id === arm) ? captured : recaptured).sent(arm, name);
    if (newArms.length > 0) checkLevels(design, { onNote, sent, written: writtenLevel });
    for (const note of onNote ? removalNotes(design, streamBlob) : []) onNote?.(note);
    if (newTasks.length > 0) await noteMissingGit(lockedPart, context);
    await noteMissingGit({ arms: captured.arms, tasks }, context);
    const tried = await tryStarts({ ...design, arms: captured.arms }, context);
    return { ...design, arms: inPlanOrder(plan.arms, [...extended, ...tried]) };
  } finally {
    await sandboxFactory.close();
  }
}

async function resolveArm({ start: _, ...arm }: PlannedArm, pinSandbox: SandboxResolver): Promise<UncapturedArm> {
  const resolved = async (one: PlannedParticipant): Promise<ResolvedParticipant> => {
    const sandbox = await pinSandbox(one.sandbox);
    return { ...one, sandbox, agent: resolveAgent(one.agent), model: resolveModel(one.agent.name, one.model) };
  };
  const subject = await resolved(arm.subject);
  const partners = [];
  for (const { participant, ...partner } of arm.partners) {
    partners.push({ ...partner, participant: participant && (await resolved(participant)) });
  }
  return { ...arm, subject, partners };
}

/** If the images of several Harbor tasks fail to build, one error names them all. */
async function resolveTasks(plan: Plan, pinSandbox: SandboxResolver, signal?: AbortSignal): Promise<Task[]> {
  const tasks: Task[] = [];
  const obstacles: Obstacle[] = [];
  const kinds = new Set<PInspectError["kind"]>();
  for (const task of plan.tasks) {
    signal?.throwIfAborted();
    try {
      tasks.push(await resolveTask(task, plan, pinSandbox));
    } catch (error) {
      if (!task.harbor || !(error instanceof PInspectError)) throw error;
      obstacles.push({ task: task.id, reason: error.message });
      kinds.add(error.kind);
    }
  }
  if (obstacles.length === 0) return tasks;
  const remedy = tasks.length > 0 ? exceptAdvice(obstacles.map(({ task }) => task)) : "No usable task remains.";
  throw new PInspectError(kinds.has("setup") ? "setup" : "input", describeRefusal(obstacles, remedy));
}

/** A task that sets an image or an engine gets its own resolved sandbox. No level may then set either. */
async function resolveTask(task: PlannedTask, { arms }: Plan, pinSandbox: SandboxResolver): Promise<Task> {
  const [arm] = arms;
  const { engine, ...own } = task.sandbox;
  if (!arm || (engine === undefined && own.image === undefined)) return { ...task, sandbox: own };
  const locked = await pinSandbox({ ...arm.subject.sandbox, ...task.sandbox });
  if (
    locked.root?.workdir === "/" &&
    [task, ...arms.map(({ subject }) => subject)].some(({ workspace }) => workspace.length > 0)
  ) {
    throw new PInspectError(
      "input",
      "The task's image has no working directory to copy the workspace files into. Set WORKDIR in its Dockerfile.",
    );
  }
  const { memory: _memory, processes: _processes, disk: _disk, ...image } = locked;
  return { ...task, sandbox: { ...own, ...image } };
}

function sandboxResolver(
  { engine, onNote = () => undefined }: ResolveOptions,
  streamBlob: StreamBlob,
): SandboxResolver {
  const known = new Map<string, LockedSandbox>();
  return async (asked) => {
    const settings = { ...asked, engine: chooseEngine(asked, engine) };
    const sandbox = known.get(canonical(settings)) ?? (await resolveSandbox(settings, onNote, streamBlob));
    known.set(canonical(settings), sandbox);
    return sandbox;
  };
}

function chooseEngine({ engine }: SandboxSettings, chosen: EngineName | undefined): EngineName | "auto" {
  if (chosen === undefined || engine === "auto" || engine === chosen) return chosen ?? engine;
  throw new PInspectError(
    "input",
    `The experiment file sets the engine to ${engine}. Change it there, or omit --engine.`,
  );
}

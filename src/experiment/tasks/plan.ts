// Plans the tasks, and checks that every arm can run on every task.
import type { PlannedArm } from "../../format/design.ts";
import type { PlannedTask } from "../../format/task.ts";
import { type Template, valueKey } from "../../format/values.ts";
import { withDefaults } from "../fields/defaults.ts";
import { planEnvironment, planSandbox } from "../participant.ts";
import {
  describeProblem,
  type Path,
  pathText,
  quoted,
  type ReportProblem,
  startsWith,
  withPathPrefix,
} from "../problems.ts";
import type { ExperimentSource } from "../settings/experiment.ts";
import { TASK_SETTINGS } from "../settings/tasks.ts";
import { isTemplate, templateFaults } from "../templates.ts";
import type { Combination } from "../vary.ts";
import { describeRefusal, exceptAdvice } from "./refusal.ts";
import { RepeatedFaults } from "./repeated-faults.ts";
import type { SourceTask } from "./types.ts";

export function planTask(task: SourceTask, source: ExperimentSource, reportProblem: ReportProblem): PlannedTask {
  const { id, values, workspace = [], hidden = [], solution = null, harbor } = task;
  const here: ReportProblem = (path, message) => {
    reportProblem(["tasks"], `Task ${quoted(id)}: ${describeProblem({ path, message })}`);
  };
  const written = new Set(Object.entries(task.sandbox ?? {}).flatMap(([key, value]) => (value == null ? [] : key)));
  // A task's image or Dockerfile replaces whichever of the two the experiment has.
  if (written.has("image") || written.has("dockerfile")) written.add("image").add("dockerfile").add("context");
  const engine = source.sandbox?.engine;
  const lacksRoot = harbor && (engine === "bubblewrap" || engine === "kubernetes");
  if (lacksRoot)
    reportProblem(
      ["sandbox", "engine"],
      `${engine} cannot give root and a writable system, which Harbor tasks expect. Use docker or podman.`,
    );
  // A task's own settings are never filled in as templates, so such a Dockerfile is refused as if it were empty.
  const dockerfile = isTemplate(task.sandbox?.dockerfile) ? "" : task.sandbox?.dockerfile;
  const settings = { ...task, sandbox: { engine: lacksRoot ? null : engine, ...task.sandbox, dockerfile } };
  const whole = { context: [], ...planSandbox(settings.sandbox, withPathPrefix(here, "sandbox")) };
  const sandbox = Object.fromEntries(Object.entries(whole).filter(([key]) => written.has(key)));
  const { turns, ...allowance } = task.limits ?? {};
  const limits = { ...allowance, ...(turns && { turns }) };
  return {
    id,
    values,
    workspace,
    hidden,
    solution,
    limits,
    sandbox,
    ...withDefaults(TASK_SETTINGS.fields, settings),
    ...planEnvironment(task, here),
    ...(harbor && { harbor }),
  };
}

/** Refuses more network access than a Harbor task allows, because its answer may be on the internet. */
export function checkNetworks(arms: PlannedArm[], tasks: PlannedTask[], reportProblem: ReportProblem): void {
  const modes = new Set(arms.map(({ subject }) => subject.network.mode));
  const obstacles = tasks.flatMap(({ id, harbor }) => {
    const isBreached =
      (harbor?.network === "no-network" && modes.has("allow")) ||
      (harbor && harbor.network !== "public" && modes.has("open"));
    return isBreached ? { task: id, reason: `asks for ${harbor.network}, but an arm allows more network access` } : [];
  });
  if (obstacles.length > 0)
    reportProblem(["tasks"], describeRefusal(obstacles, exceptAdvice(obstacles.map(({ task }) => task))));
}

/** The names of all values that any task has. */
export function taskValueNames(tasks: Pick<PlannedTask, "values">[]): string[] {
  return [...new Set(tasks.flatMap(({ values }) => Object.keys(values)))];
}

/** Refuses a setting that both a task and a level set, because the task would undo the treatment. */
export function checkTaskOverlap(combinations: Combination[], tasks: PlannedTask[]): void {
  const setters = new Map<string, { path: Path; task: string }>();
  for (const { id, values, install, env = {}, limits, sandbox } of tasks) {
    const ownEngine = sandbox.image || sandbox.dockerfile ? ["engine"] : [];
    const paths = [
      ...Object.keys(values).map((name) => ["values", valueKey(name)]),
      ...(install ? [["install"]] : []),
      ...Object.keys(env).map((name) => ["env", name]),
      ...Object.keys(limits).map((key) => ["limits", key]),
      ...[...Object.keys(sandbox), ...ownEngine].map((key) => ["sandbox", key]),
    ];
    for (const path of paths) if (!setters.has(path.join())) setters.set(path.join(), { path, task: id });
  }
  for (const { sets, reportProblem } of combinations) {
    for (const set of sets) {
      const folded = set[0] === "values" ? set.map((key) => valueKey(String(key))) : set;
      const other = [...setters.values()].find(({ path }) => startsWith(folded, path) || startsWith(path, folded));
      if (other)
        reportProblem(set, `Task ${quoted(other.task)} sets ${pathText(other.path)} too. Set it in only one of them.`);
    }
  }
}

/** Every run must have the values that its templates name. */
export function checkValues(
  templatesOf: (arm: PlannedArm) => Template[],
  { arms, tasks }: { arms: PlannedArm[]; tasks: PlannedTask[] },
  reportProblem: ReportProblem,
): void {
  const faults = new RepeatedFaults();
  for (const arm of arms) {
    for (const template of templatesOf(arm)) {
      for (const task of tasks.length > 0 ? tasks : [null]) {
        const place = task ? quoted(task.id) : arm.id;
        for (const fault of templateFaults(template, arm.values, task?.values ?? {})) {
          faults.add(fault, place, `${task ? "Task" : "Arm"} ${place} ${fault}`);
        }
      }
    }
  }
  const [setting, noun] = tasks.length > 0 ? ["tasks", "task"] : ["values", "arm"];
  for (const message of faults.messages(noun)) reportProblem([setting], message);
}

// Finds an experiment's tasks, chooses among them, and reads the chosen tasks.
import { statSync } from "node:fs";
import { refuse } from "../../base/errors.ts";
import { sha256 } from "../../base/hash.ts";
import { Progress } from "../../base/progress.ts";
import { describeReadError } from "../../base/read.ts";
import { suggestion } from "../../base/suggestions.ts";
import { count } from "../../base/text.ts";
import { byCodeUnit } from "../../base/values.ts";
import type { Watch } from "../../base/watch.ts";
import { isRepository } from "../../format/repository.ts";
import type { Inputs } from "../inputs.ts";
import { MAXIMA } from "../maxima.ts";
import { quoted, type ReportProblem } from "../problems.ts";
import { EXPERIMENT, type ExperimentSource } from "../settings/experiment.ts";
import type { TaskChoice } from "../settings/tasks.ts";
import { namesInTemplates } from "../templates.ts";
import { tasksInFolders } from "./folders.ts";
import { describeRefusal, type Obstacle } from "./refusal.ts";
import { RepeatedFaults } from "./repeated-faults.ts";
import { tasksInRows } from "./rows.ts";
import type { FoundTask, ReportTaskProblem, SourceTask } from "./types.ts";

export interface TaskSet {
  /** In the order of the file, or of the folders' names. */
  tasks: SourceTask[];
  /** What `skip_unsupported` left out. */
  skipped: Obstacle[];
}

const NO_TASKS: TaskSet = { tasks: [], skipped: [] };

export function readTasks(
  source: ExperimentSource,
  inputs: Inputs,
  reportProblem: ReportProblem,
  watch: Watch,
): TaskSet {
  const choice = source.tasks;
  if (!choice) return NO_TASKS;
  const { file, folder } = choice;
  const name = file ?? folder;
  let isValid = true;
  const here: ReportTaskProblem = (message) => {
    isValid = false;
    reportProblem(["tasks"], message);
  };
  if (!name || (file && folder)) {
    here("Give either `file` or `folder`.");
    return NO_TASKS;
  }
  try {
    const real = inputs.hiddenPath(name, ["tasks"]);
    if (statSync(real).isDirectory() === Boolean(file)) {
      refuse(file ? `${name} is a folder. Write \`folder: ${name}\`.` : `${name} is a file. Write \`file: ${name}\`.`);
    }
    const found = file
      ? tasksInRows(real, name, namesInTemplates(source), here)
      : tasksInFolders(real, name, choice, inputs, here);
    if (found.length === 0 && isValid) here(`${name} contains no tasks.`);
    if (file && (choice.git ?? choice.history ?? choice.exclude) != null) {
      here("`git`, `history` and `exclude` are for tasks in folders. Set them on `workspace` instead.");
    }
    checkTaskIds(found, here);
    if (!isValid) return NO_TASKS;
    const { chosen, skipped } = choose(found, choice, source.seed ?? EXPERIMENT.fields.seed.default, reportProblem);
    const obstacles = obstaclesIn(chosen, choice);
    const other = chosen.find((task) => !task.obstacles);
    if (obstacles.length > 0) {
      here(describeRefusal(obstacles, "To leave out every such task, add `skip_unsupported: true` under `tasks`."));
    } else if (other && chosen.some((task) => task.obstacles)) {
      here(
        `${other.place} has no task.toml, so it has no reward, unlike the other tasks. Leave it out with \`except\`.`,
      );
    } else if (chosen.length === 0) {
      here(skipped.length > 0 ? describeRefusal(skipped, "That leaves no task.") : "No task is left.");
    } else if (chosen.length > MAXIMA.tasks) {
      here(`${name} contains more than ${count(MAXIMA.tasks, "task")}. Choose fewer with \`sample\`.`);
    } else {
      const progress = new Progress("Read the tasks", chosen.length, watch);
      const tasks = chosen.map((one) => {
        const task = one.read();
        progress.step();
        return task;
      });
      if (choice.history && isValid && !tasks.some(({ workspace }) => workspace?.some(isRepository))) {
        reportProblem(
          ["tasks", "history"],
          "No task's workspace is a Git repository. Remove this setting, or use cloned repositories.",
        );
      }
      return { tasks, skipped };
    }
  } catch (error) {
    here(describeReadError(name, error));
  }
  return NO_TASKS;
}

function obstaclesIn(tasks: FoundTask[], { include }: TaskChoice): Obstacle[] {
  return tasks.flatMap(({ id, obstacles }) =>
    (obstacles?.(include ?? []) ?? []).map((reason) => ({ task: id, reason })),
  );
}

function checkTaskIds(found: FoundTask[], reportProblem: ReportTaskProblem): void {
  const places = new Map<string, string>();
  const faults = new RepeatedFaults();
  for (const { id, place } of found) {
    const earlier = places.get(id);
    const add = (kind: string, fault: string): void => faults.add(kind, place.replace(/,$/, ""), `${place} ${fault}`);
    if (earlier) add("repeated", `has the id ${quoted(id)}, as ${earlier} does. Give each task a different id.`);
    else if (id.length > MAXIMA.taskIdLength || /\p{Cc}/u.test(id)) {
      add("long", `has an id of several lines or of more than ${MAXIMA.taskIdLength} characters. Shorten it.`);
    }
    places.set(id, earlier ?? place);
  }
  for (const message of faults.messages("task")) reportProblem(message);
}

/** A sample is the remaining tasks with the lowest SHA-256 of `SEED:ID`, so a larger sample contains a smaller one. */
function choose(
  found: FoundTask[],
  choice: TaskChoice,
  seed: number,
  reportProblem: ReportProblem,
): { chosen: FoundTask[]; skipped: Obstacle[] } {
  const { only, sample } = choice;
  if (only && sample) reportProblem(["tasks"], "Give either `only` or `sample`.");
  const known = new Set(found.map(({ id }) => id));
  for (const key of ["only", "except"] as const) {
    for (const [index, id] of (choice[key] ?? []).entries()) {
      if (!known.has(id))
        reportProblem(["tasks", key, index], `${quoted(id)} is not a task. ${suggestion(id, [...known])}`);
    }
  }
  const wanted = new Set(only ?? known);
  for (const id of choice.except ?? []) wanted.delete(id);
  const left = (): FoundTask[] => found.filter(({ id }) => wanted.has(id));
  const skipped = choice.skip_unsupported ? obstaclesIn(left(), choice) : [];
  for (const { task } of skipped) wanted.delete(task);
  if (sample && !only) {
    const { size } = wanted;
    if (sample > size && size > 0) {
      reportProblem(
        ["tasks", "sample"],
        `There ${size === 1 ? "is" : "are"} only ${count(size, "task")}. Choose a smaller sample.`,
      );
    }
    const ranked = [...wanted].map((id) => ({ id, sortKey: sha256(`${seed}:${id}`) }));
    for (const { id } of ranked.sort((a, b) => byCodeUnit(a.sortKey, b.sortKey)).slice(sample)) wanted.delete(id);
  }
  return { chosen: left(), skipped };
}

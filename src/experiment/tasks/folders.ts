// Reads one task from each subfolder of a folder.
import { readdirSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { distance } from "fastest-levenshtein";
import { messageOf, PInspectError } from "../../base/errors.ts";
import type { FileEntry } from "../../base/files.ts";
import { byCodeUnit } from "../../base/values.ts";
import { valueNamed } from "../../format/values.ts";
import { parseYaml } from "../document.ts";
import type { FolderSetting } from "../fields/field.ts";
import type { WorkspaceChoice } from "../folder-listings.ts";
import type { Inputs } from "../inputs.ts";
import { describeProblem, type ReportProblem } from "../problems.ts";
import { createReader } from "../reader.ts";
import { TASK_SETTINGS, type TaskSettings } from "../settings/tasks.ts";
import { validateAs } from "../validate.ts";
import { harborTask, isHarborTask } from "./harbor.ts";
import type { FoundTask, ReportTaskProblem, SourceTask } from "./types.ts";

const PARTS = ["mission.md", "workspace", "hidden", "solution.sh", "task.yaml"];
const AT = ["tasks"];

/** `real` is the folder's real path, and `folder` its name in the experiment. */
export function tasksInFolders(
  real: string,
  folder: string,
  defaults: WorkspaceChoice,
  inputs: Inputs,
  reportProblem: ReportTaskProblem,
): FoundTask[] {
  const isTask = (name: string): boolean =>
    !/^(\.|__)/.test(name) && statSync(join(real, name), { throwIfNoEntry: false })?.isDirectory() === true;
  const names = readdirSync(real);
  if (names.includes("mission.md") || names.includes("task.toml")) {
    reportProblem(`${folder} is a single task. Name the folder that contains the task folders.`);
    return [];
  }
  return names
    .filter(isTask)
    .sort(byCodeUnit)
    .map((name) => {
      const place = posix.join(folder, name);
      const id = name.normalize("NFC");
      if (isHarborTask(join(real, name))) return harborTask({ id, place }, join(real, name), inputs);
      return {
        id,
        place,
        read: () => readTask(id, place, readdirSync(join(real, name)), defaults, inputs, reportProblem),
      };
    });
}

function readTask(
  id: string,
  folder: string,
  names: string[],
  defaults: WorkspaceChoice,
  inputs: Inputs,
  reportProblem: ReportTaskProblem,
): SourceTask {
  for (const name of names) {
    const meant = PARTS.find((part) => !names.includes(part) && isNearMiss(name.toLowerCase(), part));
    if (meant) reportProblem(`${folder}/${name} would be ignored. Rename it to ${meant}, or move it out.`);
  }
  if (!PARTS.some((part) => names.includes(part))) {
    reportProblem(
      `${folder} has none of ${PARTS.join(", ")}. Add its mission.md, or Harbor's task.toml, or move the folder out.`,
    );
  }
  const part = <T>(name: string, read: (path: string) => T): T | undefined =>
    names.includes(name) ? read(`${folder}/${name}`) : undefined;
  const ownWorkspace = `${folder}/workspace`;
  const readFolder = ({ folder: name, include, workspace }: FolderSetting): FileEntry[] => {
    if (!workspace) return inputs.folder(name, AT, "task", include);
    const isOwn = posix.join(name, ".") === ownWorkspace;
    if (!isOwn && names.includes("workspace")) {
      reportProblem(`${folder} has a folder workspace/, but its task.yaml names another. Remove one.`);
    }
    const choice = {
      commit: workspace.commit,
      git: workspace.git ?? defaults.git,
      history: workspace.history ?? defaults.history,
      exclude: [...(defaults.exclude ?? []), ...(workspace.exclude ?? [])],
    };
    return inputs.folder(name, [...AT, id], isOwn ? "task" : "task-workspace", include, choice);
  };
  const { values, workspace, ...settings } =
    part("task.yaml", (file) => readSettings(file, inputs, readFolder, reportProblem)) ?? {};
  const mission = part("mission.md", (file) => inputs.text(file, AT));
  if (mission !== undefined && valueNamed("mission", values ?? {}) !== undefined) {
    reportProblem(`${folder} has both a mission.md and a value "mission". Remove one.`);
  }
  return {
    ...settings,
    id,
    values: { id, ...values, ...(mission === undefined ? {} : { mission }) },
    workspace: workspace ?? part("workspace", (path) => inputs.folder(path, AT, "task", [], defaults)),
    hidden: part("hidden", (path) => inputs.folder(path, AT, "task")),
    // Bash would treat a carriage return as part of a command.
    solution: part("solution.sh", (file) => inputs.text(file, AT).replaceAll("\r\n", "\n")),
  };
}

/** Recognises a near miss, such as `Mission.md`, `mission.txt`, `task.yml` or `workspaces`. */
function isNearMiss(name: string, part: string): boolean {
  return distance(name, part) <= 1 || (part !== "task.yaml" && posix.parse(name).name === posix.parse(part).name);
}

function readSettings(
  file: string,
  inputs: Inputs,
  readFolder: (setting: FolderSetting) => FileEntry[],
  reportProblem: ReportTaskProblem,
): TaskSettings {
  try {
    const document = parseYaml(inputs.text(file, AT), file);
    const located: ReportProblem = (path, message) =>
      reportProblem(`${document.where(path)}: ${describeProblem({ path, message })}`);
    const written = validateAs(TASK_SETTINGS.schema, document.value ?? {}, located);
    const reader = createReader(document, inputs, located, { folder: posix.dirname(file), at: AT, readFolder });
    return written ? TASK_SETTINGS.read(written, [], reader) : {};
  } catch (error) {
    if (!(error instanceof PInspectError)) throw error;
    reportProblem(messageOf(error));
    return {};
  }
}

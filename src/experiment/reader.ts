import { posix } from "node:path";
import type { FileEntry } from "../base/files.ts";
import { type Document, findPosition } from "./document.ts";
import type { FolderSetting, Reader } from "./fields/field.ts";
import type { Inputs } from "./inputs.ts";
import type { Path, ReportProblem } from "./problems.ts";

/**
 * For a task's YAML file, `task` gives the folder that holds it, the setting of the experiment that led to it, and a
 * function that lists the folders that it names.
 */
export function createReader(
  document: Document,
  inputs: Inputs,
  reportProblem: ReportProblem,
  task?: { folder: string; at: Path; readFolder(setting: FolderSetting): FileEntry[] },
): Reader {
  const locate = (name: string): string => (task && !/^(\/|~\/)/.test(name) ? posix.join(task.folder, name) : name);
  return {
    keysAt: (path) => [...(findPosition(document.position, path)?.parts.keys() ?? [])].map(String),
    fileText: (name, path) => inputs.text(locate(name), task?.at ?? path),
    inlineText: (text, path) => {
      if (!task && findPosition(document.position, path)?.unquoted) inputs.checkUnquoted(text, path);
      return text;
    },
    asWritten: (value, path) => findPosition(document.position, path)?.written ?? String(value),
    folder: ({ folder, include, use, workspace }, path) =>
      task?.readFolder({ folder: locate(folder), include, use, workspace }) ??
      inputs.folder(folder, path, use, include, workspace),
    reportProblem,
  };
}

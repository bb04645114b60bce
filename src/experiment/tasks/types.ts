import type { FileEntry } from "../../base/files.ts";
import type { Task } from "../../format/task.ts";
import type { Values } from "../../format/values.ts";
import type { TaskSettings } from "../settings/tasks.ts";

/** A task as written, with files inlined and no default added. A lock's source holds the hash of each. */
export interface SourceTask extends Omit<TaskSettings, "values" | "workspace"> {
  id: string;
  values: Values;
  workspace?: FileEntry[];
  hidden?: FileEntry[];
  solution?: string;
  harbor?: Task["harbor"];
}

/** A task whose id is known. The rest is read only if it is chosen. */
export interface FoundTask {
  id: string;
  /** Says in a message where the task is: a file and its line, or a folder. */
  place: string;
  /** Lists why a Harbor task cannot be run here. `include` names the credential files that may be given. */
  obstacles?(include: string[]): string[];
  read(): SourceTask;
}

/** Notes a problem with the tasks. The message says where it is. */
export type ReportTaskProblem = (message: string) => void;

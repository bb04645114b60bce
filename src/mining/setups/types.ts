import type { StudyFile } from "../files.ts";

/** One commit of a repository. */
export interface Project {
  paths: string[];
  /** The day after the commit, as YYYY-MM-DD. Without a lock file, later releases of dependencies are not installed. */
  cutoff: string;
  /** Returns undefined if there is no such file. */
  read(path: string): string | undefined;
}

export interface TestRunner {
  /** A shell command. It finds the task's test files in "$@". */
  command: string;
  /** How a developer starts the tests. */
  plain: string;
}

/** How to install the dependencies of one kind of project, and how to run its tests. */
export interface Setup {
  install: string[];
  env: Record<string, string>;
  /** Null if the project names no test runner. */
  runner: TestRunner | null;
  /** What the install needs in place of the project's own files, or in addition to its manifests. */
  standIns: StudyFile[];
}

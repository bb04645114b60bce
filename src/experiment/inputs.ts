import { realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, posix, relative, resolve } from "node:path";
import { PInspectError, refuse } from "../base/errors.ts";
import type { FileEntry } from "../base/files.ts";
import { describeReadError, readText } from "../base/read.ts";
import { MIB } from "../base/units.ts";
import { isInside, resolveInputPath } from "../folders/disk.ts";
import { isClutter } from "../folders/left-out.ts";
import { isRepository } from "../format/repository.ts";
import { FolderListings, type WorkspaceChoice } from "./folder-listings.ts";
import { MAXIMA } from "./maxima.ts";
import { type Path, pathText, type ReportProblem } from "./problems.ts";

interface Use {
  real: string;
  path: Path;
}

/** Reads the texts and folders of one experiment, and remembers where they came from. */
export class Inputs {
  readonly listings: FolderListings;
  readonly #root: string;
  readonly #reportProblem: ReportProblem;
  readonly #workspaces: Use[] = [];
  /** The files and folders that no agent may find in its workspace. */
  readonly #hidden: Use[] = [];
  readonly #includeInTasks: string[];
  /** The paths in `tasks.include` that have not been found in any task so far. */
  readonly #unseen: Set<string>;
  #characters = 0;

  /** `root` is the real path of the experiment's folder. */
  constructor(root: string, reportProblem: ReportProblem, includeInTasks: string[]) {
    this.#root = root;
    this.#reportProblem = reportProblem;
    this.listings = new FolderListings(root);
    this.#includeInTasks = includeInTasks.map(normalizePath);
    this.#unseen = new Set(this.#includeInTasks);
  }

  text(name: string, path: Path): string {
    if (this.#characters > MAXIMA.lockBytes / 2) return "";
    try {
      const real = resolveInputPath(this.#root, name);
      if (basename(real) === ".env")
        throw new PInspectError("input", ".env holds your API keys, so it cannot be used as text.");
      if (["measures", "question", "hypothesis"].includes(String(path[0]))) this.#hidden.push({ real, path });
      const text = readText(real, name, MAXIMA.textBytes);
      this.#characters += text.length;
      if (this.#characters > MAXIMA.lockBytes / 2) {
        this.#reportProblem(
          path,
          `The texts together are larger than ${MAXIMA.lockBytes / 2 / MIB} MiB. Use fewer or shorter ones.`,
        );
      }
      return text;
    } catch (error) {
      this.#reportProblem(path, describeReadError(name, error));
      return "";
    }
  }

  /** Refuses an unquoted text that is probably a mistake for null or for `{ file: ... }`. */
  checkUnquoted(text: string, path: Path): void {
    const otherwise = "To send exactly this text, put it in quotes.";
    if (/^none$/i.test(text)) this.#reportProblem(path, `For no text, write null. ${otherwise}`);
    else if (this.#isFile(text))
      this.#reportProblem(path, `For the file's content, write { file: ${text} }. ${otherwise}`);
  }

  #isFile(name: string): boolean {
    try {
      return statSync(resolveInputPath(this.#root, name)).isFile();
    } catch {
      return false;
    }
  }

  /**
   * Lists a folder. A `task` folder is one of a task's own, and a `task-workspace` is any other folder that a task names
   * as its workspace.
   */
  folder(
    name: string,
    path: Path,
    use: "workspace" | "check" | "task" | "task-workspace",
    include: string[] = [],
    choice: WorkspaceChoice = { git: false },
  ): FileEntry[] {
    try {
      const { commit, git, history } = choice;
      const place = commit ? this.#repository(name) : { real: this.#ownFolder(name, use, path), exclude: [] };
      const [own, ofTasks] = [include.map(normalizePath), use.startsWith("task") ? this.#includeInTasks : []];
      const exclude = [...(choice.exclude ?? []), ...place.exclude];
      const request = { real: place.real, name, path, include: [...ofTasks, ...own], exclude, commit, git, history };
      const listing = this.listings.list(request);
      if (use === "workspace" && history && !listing.some(isRepository)) {
        const fault =
          git === false ? "`git` is false" : `${name} is not the root of a Git repository and contains no repository`;
        this.#reportProblem(
          [...path, "history"],
          `There is no history to give: ${fault}. Remove this setting, or name a cloned repository.`,
        );
      }
      const isThere = (one: string): boolean => this.listings.gives(request, one);
      const searched = commit ? `${name} at ${commit}, nor among the files that Git ignores there` : name;
      for (const [index, one] of own.entries()) {
        if (!isThere(one)) this.#reportProblem([...path, "include", index], notIncluded(one, searched));
      }
      for (const one of ofTasks) if (isThere(one)) this.#unseen.delete(one);
      return listing;
    } catch (error) {
      this.#reportProblem(path, describeReadError(name, error));
      return [];
    }
  }

  /** Returns the real path of a folder whose files are read from the disk. */
  #ownFolder(name: string, use: string, path: Path): string {
    const real = resolveInputPath(this.#root, name);
    const isWorkspace = use.endsWith("workspace");
    if (real === this.#root || isInside(join(this.#root, "results"), real)) {
      const held = real === this.#root ? "the experiment file, its lock, its keys and its results" : "results";
      refuse(
        `This folder contains ${held}. Put the files in a folder of their own, such as ${isWorkspace ? "workspace" : use}/.`,
      );
    }
    // A task's own folders lie in the folder of the tasks, which is hidden as a whole.
    if (use !== "task") (isWorkspace ? this.#workspaces : this.#hidden).push({ real, path });
    return real;
  }

  /**
   * Finds a repository from which a commit is read. If the experiment is inside it, the experiment's folder is excluded,
   * because a commit may hold its hidden files and solutions.
   */
  #repository(name: string): { real: string; exclude: string[] } {
    const real = realpathSync.native(
      resolve(
        this.#root,
        name.replace(/^~(?=\/)/, () => homedir()),
      ),
    );
    if (real === this.#root) {
      refuse("The subject would find this experiment in the repository. Move the experiment into a folder of its own.");
    }
    const own = `/${relative(real, this.#root).replace(/[\\*?[\] ]/g, "\\$&")}/`;
    return { real, exclude: isInside(real, this.#root) ? [own] : [] };
  }

  /** The real path of a file or folder that no agent may find in its workspace. */
  hiddenPath(name: string, path: Path): string {
    const real = resolveInputPath(this.#root, name);
    this.#hidden.push({ real, path });
    return real;
  }

  /** Call this after everything has been read. */
  checkHidden(): void {
    for (const one of this.#unseen) this.#reportProblem(["tasks", "include"], notIncluded(one, "any task's folders"));
    for (const workspace of this.#workspaces) {
      const seen = this.#hidden.find(({ real }) => isInside(workspace.real, real) || isInside(real, workspace.real));
      if (!seen) continue;
      this.#reportProblem(
        seen.path,
        `This overlaps ${pathText(workspace.path)}, where the agent would see it. Move one of them.`,
      );
    }
  }
}

function normalizePath(path: string): string {
  return posix.normalize(path).replace(/\/$/, "");
}

function notIncluded(path: string, folder: string): string {
  if (posix.basename(path) === ".git")
    return `${path} is never copied. To give the agent its commits, write \`history: true\`.`;
  if (isClutter(path))
    return `${path} is always left out. \`include\` accepts only ignored files and credential files.`;
  return `There is no ${path} in ${folder}. Give a path relative to the folder, without wildcards.`;
}

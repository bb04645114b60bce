import { statSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { PInspectError } from "../base/errors.ts";
import { type FileEntry, withinAny } from "../base/files.ts";
import { checkedPieces, evenPieces, readPieces } from "../base/pieces.ts";
import { describeReadError, readText } from "../base/read.ts";
import { printable } from "../base/text.ts";
import { MIB } from "../base/units.ts";
import { byCodeUnit } from "../base/values.ts";
import { isInside, listEntries, resolveInputPath } from "../folders/disk.ts";
import { GitIgnores } from "../folders/git-ignores.ts";
import { isClutter } from "../folders/left-out.ts";
import { type GitChoice, type GivenRepository, withRepositories } from "../folders/repositories.ts";
import { walkFolder } from "../folders/walk.ts";
import { isRepository } from "../format/repository.ts";
import { MAXIMA } from "./maxima.ts";
import { type Path, type Problem, pathText, type ReportProblem } from "./problems.ts";

interface Use {
  real: string;
  path: Path;
}

/** Says how a folder is to be read. */
interface FolderRequest extends GitChoice {
  real: string;
  name: string;
  include: string[];
  /** The setting that names the folder. */
  path: Path;
}

interface ListingOrigin {
  request: FolderRequest;
  /** The paths that were left out but could be included, relative to the folder. */
  leftOut: string[];
}

/** Reads the texts and folders of one experiment, and remembers where they came from. */
export class Inputs {
  readonly #root: string;
  readonly #reportProblem: ReportProblem;
  /** Maps a hash to the path of the file that has it, or to the content itself. */
  readonly #blobs = new Map<string, string | Buffer>();
  readonly #repositories = new Map<string, GivenRepository>();
  readonly #listings = new Map<string, FileEntry[]>();
  readonly #workspaces: Use[] = [];
  /** The files and folders that no agent may find in its workspace. */
  readonly #hidden: Use[] = [];
  readonly #origins = new Map<unknown[], ListingOrigin>();
  readonly #ignores: GitIgnores;
  readonly #includeInTasks: string[];
  readonly #emptied = new Map<FolderRequest, Problem>();
  readonly #givenByLock = new Set<string>();
  readonly #leftOut = new Set<string>();
  /** The paths in `tasks.include` that have not been found in any task so far. */
  readonly #unseen: Set<string>;
  #characters = 0;

  /** `root` is the real path of the experiment's folder. */
  constructor(root: string, reportProblem: ReportProblem, includeInTasks: string[]) {
    this.#root = root;
    this.#reportProblem = reportProblem;
    this.#ignores = new GitIgnores(root);
    this.#includeInTasks = includeInTasks.map(normalizePath);
    this.#unseen = new Set(this.#includeInTasks);
  }

  /** The paths in the folders that are not given, relative to the experiment's folder. */
  get leftOut(): string[] {
    const given = new Set(this.repositories.map(({ folder }) => `${folder}/.git`));
    return [...this.#leftOut].filter((path) => !given.has(path)).sort(byCodeUnit);
  }

  /** The paths that `withPaths` included although they are in `leftOut`. */
  get givenByLock(): string[] {
    return [...this.#givenByLock].sort(byCodeUnit);
  }

  /** The folders of which Git ignores every file. An existing lock may give those files, so this is not an error yet. */
  get emptied(): Problem[] {
    return [...this.#emptied.values()];
  }

  /** The folders that arrive as Git repositories. */
  get repositories(): GivenRepository[] {
    return [...this.#repositories.values()].sort((a, b) => byCodeUnit(a.folder, b.folder) || a.commits - b.commits);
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

  /** Lists a folder. `git` says whether the Git repositories in it are given as repositories. */
  folder(
    name: string,
    path: Path,
    use: "workspace" | "check" | "task",
    include: string[] = [],
    git: GitChoice = { git: false },
  ): FileEntry[] {
    try {
      const real = resolveInputPath(this.#root, name);
      if (real === this.#root || isInside(join(this.#root, "results"), real)) {
        const held = real === this.#root ? "the experiment file, its lock, its keys and its results" : "results";
        throw new PInspectError(
          "input",
          `This folder contains ${held}. Put the files in a folder of their own, such as ${use}/.`,
        );
      }
      // A task's own folders lie in the folder of the tasks, which is hidden as a whole.
      if (use !== "task") (use === "workspace" ? this.#workspaces : this.#hidden).push({ real, path });
      const named = use === "task" ? this.#includeInTasks : include.map(normalizePath);
      const listing = this.#listing({ real, name, path, include: named, git: git.git, history: git.history });
      if (use === "workspace" && git.history && !listing.some(isRepository)) {
        const fault =
          git.git === false
            ? "`git` is false"
            : `${name} is not the root of a Git repository and contains no repository`;
        this.#reportProblem(
          [...path, "history"],
          `There is no history to give: ${fault}. Remove this setting, or name a cloned repository.`,
        );
      }
      for (const [index, one] of named.entries()) {
        const isThere = listing.some((entry) => entry.path === one && !isRepository(entry));
        if (use !== "task" && !isThere) this.#reportProblem([...path, "include", index], notIncluded(one, name));
        if (use === "task" && isThere) this.#unseen.delete(one);
      }
      return listing;
    } catch (error) {
      this.#reportProblem(path, describeReadError(name, error));
      return [];
    }
  }

  /** Takes a listing that `folder` returned, and adds the `locked` paths that the listing left out. */
  withPaths(listing: FileEntry[], locked: string[]): FileEntry[] {
    const origin = this.#origins.get(listing);
    if (!origin) return listing;
    const { request, leftOut } = origin;
    const isLeftOut = withinAny(leftOut);
    const wanted = locked.filter(isLeftOut);
    if (wanted.length === 0) return listing;
    try {
      const wider = this.#listing(request, wanted);
      const given = new Set(wider.map(({ path }) => path));
      for (const path of leftOut) if (given.has(path)) this.#givenByLock.add(posix.join(request.name, path));
      this.#emptied.delete(request);
      return wider;
    } catch (error) {
      throw new PInspectError("input", printable(describeReadError(request.name, error)), { cause: error });
    }
  }

  #listing(request: FolderRequest, locked: string[] = []): FileEntry[] {
    const { real, name, include, git, history } = request;
    const key = JSON.stringify([real, include, git, history, locked]);
    const known = this.#listings.get(key);
    if (known) return known;
    const { given, leftOut, ignored } = walkFolder(real, name, { ignores: this.#ignores, include, locked });
    const keep = (hash: string, content: string | Buffer): void => void this.#blobs.set(hash, content);
    const leaveOut = (path: string): void => void this.#leftOut.add(posix.join(name, path));
    for (const path of leftOut) leaveOut(path);
    if (ignored.length > 0 && given.every(({ stats }) => stats.isDirectory())) {
      const message = `Git ignores every file in ${name}, so it would be empty. List the files that you want under \`include\`, such as ${ignored[0]}.`;
      this.#emptied.set(request, { path: request.path, message });
    }
    const listing = withRepositories(real, name, listEntries(real, name, given, keep), {
      include,
      ignored,
      git,
      history,
      root: this.#root,
      streamBlob: (hash) => this.streamBlob(hash),
      keep,
      leaveOut,
      found: (one) => this.#repositories.set(`${one.commits} ${one.folder}`, one),
    });
    this.#listings.set(key, listing);
    this.#origins.set(listing, { request, leftOut: leftOut.filter((path) => !isClutter(path)) });
    return listing;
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

  *streamBlob(hash: string): Generator<Buffer> {
    const file = this.#blobs.get(hash);
    if (file === undefined)
      throw new PInspectError("check", `The experiment's folders contain no file with the hash ${hash}.`);
    if (typeof file !== "string") return yield* evenPieces([file]);
    const changed = (): PInspectError => {
      return new PInspectError("check", `${file} changed after the experiment was read. Restore it, or lock again.`);
    };
    try {
      yield* checkedPieces(readPieces(file), hash, changed);
    } catch (error) {
      throw new PInspectError("check", printable(describeReadError(file, error)), { cause: error });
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

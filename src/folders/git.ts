// Reads a repository on the host. Git reads its objects through an empty temporary repository, so it sees none of the
// original's settings, hooks, remotes, grafts or replacements, and has nothing to run or fetch.
import { spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { devNull, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { codeOf, refuse } from "../base/errors.ts";
import { type GitObject, MODES, type ObjectType, parseLineage, readTree } from "../base/git/objects.ts";
import { excerpt } from "../base/text.ts";
import { isInside } from "./disk.ts";
import { ObjectPipe } from "./git-objects.ts";

const IDLE_MS = 2000;
const ENVIRONMENT = {
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_ATTR_NOSYSTEM: "1",
  GIT_CONFIG_GLOBAL: devNull,
  GIT_ALLOW_PROTOCOL: "",
  GIT_NO_REPLACE_OBJECTS: "1",
};

/** A file, link or submodule of a commit. */
export interface Committed {
  path: string;
  mode: number;
  id: string;
}

/** Runs Git with this input, and returns its output. */
export type RunGit = (args: string[], input?: string) => string;

/** Whether the folder is the top of a work tree: a clone, a linked work tree or a submodule. */
export function isWorkTree(folder: string): boolean {
  const git = join(folder, ".git");
  if (!statSync(git, { throwIfNoEntry: false })?.isFile()) return existsSync(join(git, "HEAD"));
  return readFileSync(git, "utf8").startsWith("gitdir: ");
}

export function isBareRepository(folder: string): boolean {
  return ["HEAD", "objects", "refs"].every((name) => existsSync(join(folder, name)));
}

export class HostRepository {
  /** The real path of its work tree, or of the repository itself if it is bare. */
  readonly folder: string;
  /** What messages call it. */
  readonly name: string;
  /** The folder that holds its objects and its LFS store. */
  readonly commonDir: string;
  /** Null before the first commit. */
  readonly head: string | null;
  /** The commits whose parents a shallow clone lacks. */
  readonly shallow: ReadonlySet<string>;
  readonly #gitDir: string;
  readonly #trees = new Map<string, Committed[]>();
  #open: { pipe: ObjectPipe; idle: NodeJS.Timeout } | null = null;

  constructor(folder: string, name: string) {
    this.name = name;
    this.folder = folder;
    const [own = "", common = ""] = this.#ask("rev-parse", "--absolute-git-dir", "--git-common-dir").split("\n");
    this.#gitDir = realpathSync.native(own);
    this.commonDir = resolve(folder, common);
    this.head = this.#ask("rev-parse", "--revs-only", "HEAD") || null;
    if (this.head?.length === 64)
      refuse(`${name} uses SHA-256 object ids, which are not supported. Remove \`history\` and \`commit\`.`);
    const shallow = join(this.commonDir, "shallow");
    this.shallow = new Set(existsSync(shallow) ? readFileSync(shallow, "utf8").match(/\w+/g) : []);
  }

  /**
   * A `.git` file from someone else could point to any of the user's repositories. A real work tree is linked both
   * ways.
   */
  belongsTo(root: string): boolean {
    if (isInside(root, this.#gitDir) && isInside(root, this.commonDir)) return true;
    const link = join(this.#gitDir, "gitdir");
    const back = existsSync(link)
      ? dirname(readFileSync(link, "utf8").trim())
      : this.#ask("config", "--default", "..", "core.worktree");
    const workTree = resolve(this.#gitDir, back);
    return !isInside(root, this.#gitDir) && existsSync(workTree) && realpathSync.native(workTree) === this.folder;
  }

  /** Whether a Boolean setting of the repository that is true by default has been set to false. */
  isTurnedOff(setting: string): boolean {
    return this.#ask("config", "--bool", "--default", "true", setting) === "false";
  }

  /** Returns the id of the commit that an id, a branch or a tag names, or null if there is none. */
  findCommit(revision: string): string | null {
    const isId = /^[0-9a-f]{7,40}$/i.test(revision);
    const id = isId ? revision : this.#ask("rev-parse", "--revs-only", revision);
    const found = /^\w+$/.test(id) && this.#request(`${id}^{commit}`);
    return typeof found === "object" ? found.id : null;
  }

  read(id: string): GitObject {
    const found = this.#request(id);
    if (typeof found === "object") return { type: found.type as ObjectType, content: found.content };
    return this.#refuse(`the object ${id} is ${found}`);
  }

  /** Lists the files and submodules of a commit in Git's order. Commits share the items that they have in common. */
  files(commit: string): Committed[] {
    return this.#listTree(parseLineage(this.read(commit).content.toString("latin1")).tree, "");
  }

  /** Runs a Git command that only reads objects. It knows no branch or tag, so name commits by their ids. */
  run(args: string[], statuses?: number[]): string {
    return this.runForBytes(args, statuses).toString();
  }

  /** `statuses` are the exit statuses that are not errors. */
  runForBytes(args: string[], statuses = [0]): Buffer {
    return this.#withEmptyRepository((scratch, variables) =>
      this.#git(["--bare", ...args], variables, { cwd: scratch, statuses }),
    );
  }

  /** Calls `use` with an empty repository that has these objects. Its work tree is `workTree`, or else a new folder. */
  inIsolation<T>(workTree: string | null, use: (git: RunGit, workTree: string) => T): T {
    return this.#withEmptyRepository((scratch, variables) => {
      const folder = workTree ?? mkdtempSync(join(scratch, "files-"));
      return use(
        (args, input) => this.#git(args, { ...variables, GIT_WORK_TREE: folder }, { input, cwd: folder }).toString(),
        folder,
      );
    });
  }

  #listTree(id: string, folder: string): Committed[] {
    const known = this.#trees.get(`${id} ${folder}`);
    if (known) return known;
    const files = readTree(this.read(id).content).flatMap(({ name, mode, id }) =>
      mode === MODES.tree ? this.#listTree(id, `${folder}${name}/`) : { path: folder + name, mode, id },
    );
    this.#trees.set(`${id} ${folder}`, files);
    return files;
  }

  /** Git stays open while it is in use, because files are also read later, when a sandbox needs them. */
  #request(name: string): ReturnType<ObjectPipe["read"]> {
    if (this.#open) {
      this.#open.idle.refresh();
      return this.#open.pipe.read(name);
    }
    return this.#withEmptyRepository((scratch, variables) => {
      const pipe = new ObjectPipe(scratch, { PATH: process.env.PATH, ...ENVIRONMENT, ...variables });
      const close = (): void => {
        this.#open = null;
        pipe.close();
      };
      this.#open = { pipe, idle: setTimeout(close, IDLE_MS).unref() };
      return pipe.read(name);
    });
  }

  #withEmptyRepository<T>(use: (scratch: string, variables: Record<string, string>) => T): T {
    const scratch = mkdtempSync(join(tmpdir(), "git-"));
    try {
      mkdirSync(join(scratch, "refs"));
      writeFileSync(join(scratch, "HEAD"), "ref: refs/heads/main\n");
      return use(scratch, { GIT_DIR: scratch, GIT_OBJECT_DIRECTORY: join(this.commonDir, "objects") });
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }

  /** Use this only for `config` and `rev-parse`, because those start no other program. */
  #ask(...args: string[]): string {
    return this.#git(args, { GIT_DIR: join(this.folder, isWorkTree(this.folder) ? ".git" : "") })
      .toString()
      .trimEnd();
  }

  #git(
    args: string[],
    variables: Record<string, string>,
    {
      input,
      cwd = this.folder,
      statuses = [0],
    }: { input?: string | undefined; cwd?: string; statuses?: number[] } = {},
  ): Buffer {
    const env = { PATH: process.env.PATH, ...ENVIRONMENT, ...variables };
    const options = { cwd, env, input, maxBuffer: Number.POSITIVE_INFINITY };
    const { error, status, stdout, stderr } = spawnSync("git", args, options);
    if (codeOf(error) === "ENOENT")
      refuse(`Reading the commits of ${this.name} needs Git. Install Git, or remove \`history\` and \`commit\`.`);
    if (status !== null && statuses.includes(status)) return stdout;
    return this.#refuse(excerpt(stderr?.toString().trim() || String(error), 300));
  }

  #refuse(detail: string): never {
    return refuse(`Git cannot read the commits of ${this.name} (${detail}). Use a full clone, made without --filter.`);
  }
}

// Reads the objects of a repository on the host. Git reads them through an empty temporary repository, so it sees none
// of the original's settings, hooks, remotes, grafts or replacements, and has nothing to run or fetch.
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
import type { ObjectType } from "../base/git/objects.ts";
import { excerpt } from "../base/text.ts";
import { MIB } from "../base/units.ts";
import { isInside } from "./disk.ts";

const BATCH_BYTES = 64 * MIB;

export interface StoredObject {
  id: string;
  type: ObjectType;
  size: number;
}

/** Whether the folder is the top of a work tree: a clone, a linked work tree or a submodule. */
export function isWorkTree(folder: string): boolean {
  const git = join(folder, ".git");
  if (!statSync(git, { throwIfNoEntry: false })?.isFile()) return existsSync(join(git, "HEAD"));
  return readFileSync(git, "utf8").startsWith("gitdir: ");
}

export class HostRepository {
  /** Null before the first commit. */
  readonly head: string | null;
  /** The commits whose parents a shallow clone lacks. */
  readonly shallow: ReadonlySet<string>;
  readonly #name: string;
  readonly #folder: string;
  readonly #gitDir: string;
  readonly #commonDir: string;
  readonly #emptyRepository: string;

  /** Call `close` afterwards. */
  constructor(folder: string, name: string) {
    this.#name = name;
    this.#folder = folder;
    const [own = "", common = ""] = this.#ask("rev-parse", "--absolute-git-dir", "--git-common-dir").split("\n");
    this.#gitDir = realpathSync.native(own);
    this.#commonDir = resolve(folder, common);
    this.head = this.#ask("rev-parse", "--revs-only", "HEAD") || null;
    if (this.head?.length === 64)
      refuse(`${name} uses SHA-256 object ids, which are not supported. Remove \`history\`.`);
    const shallow = existsSync(join(this.#commonDir, "shallow"))
      ? readFileSync(join(this.#commonDir, "shallow"), "utf8")
      : "";
    this.shallow = new Set(shallow.match(/\w+/g));
    this.#emptyRepository = mkdtempSync(join(tmpdir(), "git-"));
    mkdirSync(join(this.#emptyRepository, "refs"));
    writeFileSync(join(this.#emptyRepository, "HEAD"), "ref: refs/heads/main\n");
    if (shallow) writeFileSync(join(this.#emptyRepository, "shallow"), shallow);
  }

  close(): void {
    rmSync(this.#emptyRepository, { recursive: true, force: true });
  }

  /**
   * A `.git` file from someone else could point to any of the user's repositories. A real work tree is linked both
   * ways.
   */
  belongsTo(root: string): boolean {
    if (isInside(root, this.#gitDir) && isInside(root, this.#commonDir)) return true;
    const link = join(this.#gitDir, "gitdir");
    const back = existsSync(link)
      ? dirname(readFileSync(link, "utf8").trim())
      : this.#ask("config", "--default", "..", "core.worktree");
    const workTree = resolve(this.#gitDir, back);
    return !isInside(root, this.#gitDir) && existsSync(workTree) && realpathSync.native(workTree) === this.#folder;
  }

  /** Lists the files and submodules of a commit. */
  files(commit: string): { isSubmodule: boolean; id: string; path: string }[] {
    const lines = this.#read(["ls-tree", "-r", "-z", commit]).toString().split("\0").slice(0, -1);
    return lines.map((line) => {
      const tab = line.indexOf("\t");
      return { isSubmodule: line.startsWith("160000"), id: line.slice(tab - 40, tab), path: line.slice(tab + 1) };
    });
  }

  /** Lists every object that is reachable from a commit. */
  reachable(commit: string): StoredObject[] {
    const ids = this.#read(["rev-list", "--objects", "--no-object-names", commit]);
    const lines = this.#read(["cat-file", "--batch-check", "--buffer"], ids).toString().trim().split("\n");
    return lines.map((line) => {
      const [id = "", type, size] = line.split(" ");
      return { id, type: type as ObjectType, size: Number(size) };
    });
  }

  /** Reads the contents of the objects, in the same order. */
  *contents(objects: StoredObject[]): Generator<StoredObject & { content: Buffer }> {
    for (let [from, to] = [0, 0]; from < objects.length; from = to) {
      for (let bytes = 0; to < objects.length && bytes < BATCH_BYTES; to++) bytes += objects[to]?.size ?? 0;
      const batch = objects.slice(from, to);
      const output = this.#read(["cat-file", "--batch", "--buffer"], batch.map(({ id }) => `${id}\n`).join(""));
      let at = 0;
      for (const object of batch) {
        const start = output.indexOf("\n", at) + 1;
        at = start + object.size + 1;
        yield { ...object, content: output.subarray(start, at - 1) };
      }
    }
  }

  /** Use this only for commands that read no objects, because those cannot start another program. */
  #ask(...args: string[]): string {
    return this.#git(args, { GIT_DIR: join(this.#folder, ".git") })
      .toString()
      .trimEnd();
  }

  #read(args: string[], input?: string | Buffer): Buffer {
    return this.#git(
      args,
      { GIT_DIR: this.#emptyRepository, GIT_OBJECT_DIRECTORY: join(this.#commonDir, "objects") },
      input,
    );
  }

  #git(args: string[], gitVariables: Record<string, string>, input?: string | Buffer): Buffer {
    const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: devNull, ...gitVariables };
    const options = { cwd: this.#folder, env, input, maxBuffer: Number.POSITIVE_INFINITY };
    const { error, status, stdout, stderr } = spawnSync("git", args, options);
    if (codeOf(error) === "ENOENT")
      refuse(`Reading the history of ${this.#name} needs Git. Install Git, or remove \`history\`.`);
    if (status === 0) return stdout;
    const detail = excerpt(stderr?.toString().trim() || String(error), 300);
    return refuse(
      `Git cannot read the history of ${this.#name} (${detail}). Use a full clone, made without --filter, or remove \`history\`.`,
    );
  }
}

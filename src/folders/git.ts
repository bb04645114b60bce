// Reads the objects of a repository on the host. Git is pointed at them from an empty repository of our own, so it sees
// none of their settings, hooks, remotes, grafts or replacements, and has nothing to run or to fetch.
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

export interface Stored {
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
  readonly #own: string;
  readonly #common: string;
  readonly #empty: string;

  /** Call `close` afterwards. */
  constructor(folder: string, name: string) {
    this.#name = name;
    this.#folder = folder;
    const [own = "", common = ""] = this.#ask("rev-parse", "--absolute-git-dir", "--git-common-dir").split("\n");
    this.#own = realpathSync.native(own);
    this.#common = resolve(folder, common);
    this.head = this.#ask("rev-parse", "--revs-only", "HEAD") || null;
    if (this.head?.length === 64)
      refuse(`${name} uses SHA-256 object ids, which are not supported. Remove \`history\`.`);
    const shallow = existsSync(join(this.#common, "shallow"))
      ? readFileSync(join(this.#common, "shallow"), "utf8")
      : "";
    this.shallow = new Set(shallow.match(/\w+/g));
    this.#empty = mkdtempSync(join(tmpdir(), "git-"));
    mkdirSync(join(this.#empty, "refs"));
    writeFileSync(join(this.#empty, "HEAD"), "ref: refs/heads/main\n");
    if (shallow) writeFileSync(join(this.#empty, "shallow"), shallow);
  }

  close(): void {
    rmSync(this.#empty, { recursive: true, force: true });
  }

  /** A `.git` that came with somebody's files could point at any repository of the user's. A true one points back. */
  belongsTo(root: string): boolean {
    if (isInside(root, this.#own) && isInside(root, this.#common)) return true;
    const link = join(this.#own, "gitdir");
    const back = existsSync(link)
      ? dirname(readFileSync(link, "utf8").trim())
      : this.#ask("config", "--default", "..", "core.worktree");
    const place = resolve(this.#own, back);
    return !isInside(root, this.#own) && existsSync(place) && realpathSync.native(place) === this.#folder;
  }

  /** What a commit holds, but for its folders. */
  files(commit: string): { isSubmodule: boolean; id: string; path: string }[] {
    const lines = this.#read(["ls-tree", "-r", "-z", commit]).toString().split("\0").slice(0, -1);
    return lines.map((line) => {
      const tab = line.indexOf("\t");
      return { isSubmodule: line.startsWith("160000"), id: line.slice(tab - 40, tab), path: line.slice(tab + 1) };
    });
  }

  /** All that a commit leads to. */
  reachable(commit: string): Stored[] {
    const ids = this.#read(["rev-list", "--objects", "--no-object-names", commit]);
    const lines = this.#read(["cat-file", "--batch-check", "--buffer"], ids).toString().trim().split("\n");
    return lines.map((line) => {
      const [id = "", type, size] = line.split(" ");
      return { id, type: type as ObjectType, size: Number(size) };
    });
  }

  /** In the order given. */
  *contents(objects: Stored[]): Generator<Stored & { content: Buffer }> {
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

  /** Only for questions that need no object, and so start nothing. */
  #ask(...args: string[]): string {
    return this.#git(args, { GIT_DIR: join(this.#folder, ".git") })
      .toString()
      .trimEnd();
  }

  #read(args: string[], input?: string | Buffer): Buffer {
    return this.#git(args, { GIT_DIR: this.#empty, GIT_OBJECT_DIRECTORY: join(this.#common, "objects") }, input);
  }

  #git(args: string[], places: Record<string, string>, input?: string | Buffer): Buffer {
    const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: devNull, ...places };
    const options = { cwd: this.#folder, env, input, maxBuffer: Number.POSITIVE_INFINITY };
    const { error, status, stdout, stderr } = spawnSync("git", args, options);
    if (codeOf(error) === "ENOENT")
      refuse(`Reading the history of ${this.#name} needs Git. Install Git, or remove \`history\`.`);
    if (status === 0) return stdout;
    const said = excerpt(stderr?.toString().trim() || String(error), 300);
    return refuse(
      `Git cannot read the history of ${this.#name} (${said}). Use a full clone, made without --filter, or remove \`history\`.`,
    );
  }
}

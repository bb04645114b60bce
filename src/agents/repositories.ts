// Builds the `.git` folders of a workspace from its locked files. Git is not run, so the commits are the same everywhere.

import { posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import { deflateSync } from "node:zlib";
import type { Files } from "../base/files.ts";
import { byPath, type FileEntry, type StreamBlob, withinAny } from "../base/files.ts";
import { ignoredIn } from "../base/git/ignored.ts";
import { type GitObject, hashGitObject, MODES, withLineage } from "../base/git/objects.ts";
import { buildGitIndex, buildGitTree, inGitOrder, type StagedFile } from "../base/git/staged.ts";
import { entriesIn, GIVEN_TIME } from "../base/listings.ts";
import { withAncestors } from "../base/paths.ts";
import { evenPieces } from "../base/pieces.ts";
import { MIB } from "../base/units.ts";
import { groupBy } from "../base/values.ts";
import {
  type Conversion,
  isRepository,
  isRepositoryData,
  type RepositoryHeader,
  readRepository,
  withoutCrlf,
} from "../format/repository.ts";
import { FIRST_COMMIT, settingsFiles } from "./git-settings.ts";
import { type GitFile, LockedHistories, type Steps, toGitFile } from "./histories.ts";

const FOLDERS = ["hooks", "info", "objects", "objects/info", "objects/pack", "refs", "refs/heads", "refs/tags"];
/** Packs are kept for later runs, up to this total size. */
const MAX_CACHED_BYTES = 512 * MIB;
/** Fewer objects than this are written as a file each. */
const MIN_PACKED_OBJECTS = 16;

interface BuiltRepository {
  head: string;
  files: GitFile[];
}

/** An object of the last commit. Objects with the same `group` share a pack. */
interface NewObject {
  id: string;
  group: string;
  read(): GitObject;
}

/** The repository at `folder`, which is empty or ends with a slash. Paths in `entries` are relative to it. */
interface Place {
  folder: string;
  entries: FileEntry[];
  remove: string[];
}

/** One instance serves all the sandboxes of a command. */
export class Repositories {
  readonly #streamBlob: StreamBlob;
  /** For each content, the first and the last of the workspaces that have it, and how many have it. */
  readonly #uses = new Map<string, [first: number, last: number, count: number]>();
  /** Git's id of each content. */
  readonly #ids = new Map<string, string>();
  #histories: LockedHistories;
  #queue: Promise<unknown> = Promise.resolve();

  /**
   * Files that are in the same `workspaces` are packed together. Workspaces that differ in a few files then have most of
   * their packs in common, and a record stores those once.
   */
  constructor(streamBlob: StreamBlob, workspaces: { workspace: FileEntry[] }[] = []) {
    this.#streamBlob = streamBlob;
    this.#histories = new LockedHistories(streamBlob);
    const listings = [...new Set(workspaces.map(({ workspace }) => workspace))].filter((one) => one.some(isRepository));
    for (const [index, listing] of listings.entries()) {
      for (const entry of listing) {
        if (entry.type !== "file") continue;
        const uses = this.#uses.get(entry.sha256);
        if (!uses) this.#uses.set(entry.sha256, [index, index, 1]);
        else if (uses[1] !== index) [uses[1], uses[2]] = [index, uses[2] + 1];
      }
    }
  }

  /**
   * Returns a locked listing with a real repository in place of each `.git` file, and without `remove` in any commit.
   * Git is told to ignore the `installed` entries that lie under the workspace.
   */
  async filesOf(
    { workspace, remove = [] }: { workspace: FileEntry[]; remove?: string[] | undefined },
    installed: FileEntry[] = [],
  ): Promise<Files> {
    const contents = new Map<string, Buffer>();
    const entries = workspace.filter((entry) => !isRepositoryData(entry));
    for (const { path: git } of workspace.filter(isRepository)) {
      const folder = git.slice(0, -".git".length);
      const own = entriesIn(workspace, folder);
      const excluded = findTopmostNew(entriesIn(installed, folder), own);
      const { files } = await this.#run(this.#build({ folder, entries: own, remove }, excluded));
      const folders = withAncestors([...FOLDERS, ...files.map(({ path }) => path.replace(/\/?[^/]+$/, ""))]);
      entries.push({ type: "folder", path: git });
      for (const name of folders) entries.push({ type: "folder", path: `${git}/${name}` });
      for (const { path, sha256, size, bytes } of files) {
        if (bytes) contents.set(sha256, bytes);
        // Git distrusts the entries of an index that is no newer than they are.
        const time = path === "index" && { mtime: GIVEN_TIME + 1e6 };
        entries.push({ type: "file", path: `${git}/${path}`, sha256, size, executable: false, ...time });
      }
    }
    const streamBlob: StreamBlob = (hash) => {
      const bytes = contents.get(hash);
      return bytes ? evenPieces([bytes]) : this.#streamBlob(hash);
    };
    return { entries: entries.sort(byPath), streamBlob };
  }

  /**
   * Builds take turns, since they share what they have packed. Each yields to the event loop, because the time limits of
   * other attempts keep running.
   */
  #run<T>(steps: Steps<T>): Promise<T> {
    const result = this.#queue.then(async () => {
      if (this.#histories.bytes > MAX_CACHED_BYTES) this.#histories = new LockedHistories(this.#streamBlob);
      for (let yieldedAt = performance.now(); ; ) {
        const step = steps.next();
        if (step.done) return step.value;
        if (performance.now() - yieldedAt < 10) continue;
        await setImmediate();
        yieldedAt = performance.now();
      }
    });
    this.#queue = result.catch(() => undefined);
    return result;
  }

  *#build(place: Place, excluded: string[] = []): Steps<BuiltRepository> {
    const { folder, entries, remove } = place;
    const own = entries.find(({ path }) => path === ".git");
    if (own?.type !== "file") throw new Error("the folder is no repository");
    const marker = this.#read(own.sha256);
    const header = readRepository(marker);
    const locked = yield* this.#histories.read(entries, marker, header);
    const { packs, parents, shallow } = yield* this.#histories.without(locked, remove, folder);

    const objects = new Map<string, NewObject>();
    const keep = (object: NewObject): string => {
      if (!packs.some(({ offsets }) => offsets.has(object.id))) objects.set(object.id, object);
      return object.id;
    };
    const keepOwn = (object: GitObject): string =>
      keep({ id: hashGitObject(object), group: "own", read: () => object });
    const { staged, converted, untracked } = yield* this.#stage(place, header, keep);
    const commit = withLineage(header.head ?? FIRST_COMMIT, { tree: buildGitTree(staged, keepOwn), parents });
    const head = keepOwn({ type: "commit", content: Buffer.from(commit, "latin1") });
    const lacksParents = parents.length > 0 && packs.length === 0;
    const hasAttributes = entries.some(({ path }) => /(^|\/)\.gitattributes$/.test(path));
    const written: [string, Buffer | string][] = [
      ...settingsFiles({ hasAttributes, converted, untracked: [...untracked, ...excluded] }),
      ["index", buildGitIndex(staged)],
      ["refs/heads/main", `${head}\n`],
      ["shallow", (lacksParents ? [head] : shallow).map((id) => `${id}\n`).join("")],
    ];
    const files = [
      ...written.flatMap(([path, content]) => (content.length > 0 ? toGitFile(path, content) : [])),
      ...packs.flatMap((pack) => pack.files),
      ...(yield* this.#store(objects)),
    ];
    return { head, files };
  }

  /** Finds what `git add --all` would stage. A repository inside this one is a submodule. */
  *#stage(
    { folder, entries, remove }: Place,
    header: RepositoryHeader,
    keep: (blob: NewObject) => string,
  ): Steps<{ staged: StagedFile[]; converted: Conversion[]; untracked: string[] }> {
    const inner = new Set(entries.filter(isRepository).map(({ path }) => path.slice(0, -"/.git".length)));
    inner.delete("");
    const isInner = withinAny([...inner]);
    const isIgnored = ignoredIn(entries, this.#streamBlob);
    const [tracked, neverTracked] = [new Set(header.tracked), new Set(header.untracked)];
    const empty = new Map(header.submodules.map(({ path, id }) => [path, id]));
    const conversions = new Map(header.converted.map((conversion) => [conversion.path, conversion]));
    const [staged, converted, untracked]: [StagedFile[], Conversion[], string[]] = [[], [], []];
    for (const entry of entries) {
      const { type, path } = entry;
      if (isRepositoryData(entry) || isInner(path.slice(0, Math.max(0, path.lastIndexOf("/"))))) continue;
      if (neverTracked.has(path)) untracked.push(path);
      if (neverTracked.has(path) || (!tracked.has(path) && isIgnored(type === "folder" ? `${path}/` : path))) continue;
      const stage = (mode: number, id: string, stat?: StagedFile["stat"]): void =>
        void staged.push({ path: Buffer.from(path), mode, id, stat });
      if (type === "link") {
        const link: GitObject = { type: "blob", content: Buffer.from(entry.target) };
        stage(MODES.link, keep({ id: hashGitObject(link), group: "own", read: () => link }));
      } else if (type === "file") {
        const found = conversions.get(path);
        const conversion = found?.sha256 === entry.sha256 ? found : undefined;
        if (conversion) converted.push(conversion);
        const stat = typeof conversion?.blob === "string" ? { seconds: GIVEN_TIME / 1e6, size: entry.size } : undefined;
        stage(entry.executable ? MODES.executable : MODES.file, keep(this.#blob(entry.sha256, conversion)), stat);
      } else if (inner.has(path)) {
        const nested = { folder: `${folder}${path}/`, entries: entriesIn(entries, `${path}/`), remove };
        stage(MODES.commit, (yield* this.#build(nested)).head);
      } else if (empty.has(path) && entriesIn(entries, `${path}/`).length === 0)
        stage(MODES.commit, empty.get(path) ?? "");
      yield;
    }
    return { staged: inGitOrder(staged), converted, untracked };
  }

  #blob(sha256: string, conversion: Conversion | undefined): NewObject {
    const read = (): GitObject => {
      if (typeof conversion?.blob === "string")
        return { type: "blob", content: Buffer.from(conversion.blob, "latin1") };
      return { type: "blob", content: conversion ? withoutCrlf(this.#read(sha256)) : this.#read(sha256) };
    };
    const key = conversion ? `${sha256} ${JSON.stringify(conversion.blob)}` : sha256;
    const id = this.#ids.get(key) ?? hashGitObject(read());
    this.#ids.set(key, id);
    return { id, group: this.#uses.get(sha256)?.join() ?? "own", read };
  }

  *#store(objects: Map<string, NewObject>): Steps<GitFile[]> {
    const files: GitFile[] = [];
    for (const group of groupBy([...objects.values()], (object) => object.group).values()) {
      if (group.length >= MIN_PACKED_OBJECTS) {
        const read = (id: string): GitObject => (objects.get(id) as NewObject).read();
        files.push(
          ...(yield* this.#histories.pack(
            group.map(({ id }) => id),
            read,
          )).files,
        );
        continue;
      }
      for (const { id, read } of group) {
        const { type, content } = read();
        const bytes = deflateSync(Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]), { level: 1 });
        files.push(toGitFile(`objects/${id.slice(0, 2)}/${id.slice(2)}`, bytes));
        yield;
      }
    }
    return files;
  }

  #read(hash: string): Buffer {
    return Buffer.concat([...this.#streamBlob(hash)]);
  }
}

/** Returns the paths of `added` that `entries` lacks, but not the paths inside those. */
function findTopmostNew(added: FileEntry[], entries: FileEntry[]): string[] {
  if (added.length === 0) return [];
  const known = withAncestors(entries.map(({ path }) => path)).add(".");
  return added.map(({ path }) => path).filter((path) => !known.has(path) && known.has(posix.dirname(path)));
}

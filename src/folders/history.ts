// Collects the commits before HEAD, with credential files removed. The order of the objects depends only on the
// commits, and not on how Git stores them.
import { refuse } from "../base/errors.ts";
import {
  type GitObject,
  hashGitObject,
  MODES,
  parseLineage,
  readTree,
  withLineage,
  writeTree,
} from "../base/git/objects.ts";
import { count } from "../base/text.ts";
import { MIB } from "../base/units.ts";
import { byCodeUnit } from "../base/values.ts";
import type { HostRepository, StoredObject } from "./git.ts";
import { isClutter, isLeftOut } from "./left-out.ts";
import { FOLDER_LIMITS } from "./limits.ts";

export interface CredentialFilter {
  /** The credential files to keep. */
  include: readonly string[];
  leaveOut(path: string): void;
}

export class History {
  /** The HEAD commit, with the ids of its rewritten parents. */
  readonly head: string;
  readonly shallow: string[] = [];
  readonly #repository: HostRepository;
  readonly #credentials: CredentialFilter;
  readonly #stored: Map<string, StoredObject>;
  /** The contents of the original commits and trees. */
  readonly #contents = new Map<string, Buffer>();
  /** The rewritten commits and trees, and the ids of the blobs, by the path at which each was first found. */
  readonly #versions = new Map<string, (GitObject | StoredObject)[]>();
  readonly #addedIds = new Set<string>();
  /**
   * Maps an original commit's id, or a tree's id and path, to the rewritten id. Null means that the tree is now empty.
   */
  readonly #rewritten = new Map<string, string | null>();
  readonly #leftOut = new Map<string, boolean>();
  #commits = 1;

  constructor(repository: HostRepository, head: string, name: string, credentials: CredentialFilter) {
    this.#repository = repository;
    this.#credentials = credentials;
    const stored = repository.reachable(head);
    if (
      stored.length > FOLDER_LIMITS.historyObjects ||
      stored.reduce((sum, { size }) => sum + size, 0) > FOLDER_LIMITS.historyBytes
    ) {
      const limit = `${count(FOLDER_LIMITS.historyObjects, "object")} or ${FOLDER_LIMITS.historyBytes / MIB} MiB`;
      refuse(`The history of ${name} contains more than ${limit}. Make a shallow clone with "git clone --depth".`);
    }
    this.#stored = new Map(stored.map((object) => [object.id, object]));
    for (const { id, content } of repository.contents(stored.filter(({ type }) => type !== "blob"))) {
      this.#contents.set(id, content);
    }
    const { tree, parents } = parseLineage(this.#text(head));
    const behind = repository.shallow.has(head) ? [] : parents;
    this.#addCommits(behind);
    this.head = withLineage(this.#text(head), { tree, parents: this.#rewrittenIds(behind) });
  }

  /** The number of commits, including HEAD. */
  get commits(): number {
    return this.#commits;
  }

  /** Whether a commit before HEAD has a file or folder at this path that is not left out. */
  holds(path: string): boolean {
    return this.#leftOut.get(path) === false || this.#leftOut.get(`${path}/`) === false;
  }

  /** Yields the objects grouped by path, with the newest version first. */
  *objects(): Generator<GitObject> {
    const groups = [...this.#versions].sort(([a], [b]) => byCodeUnit(a, b));
    const all = groups.flatMap(([, versions]) => versions.toReversed());
    yield* all.filter((object) => "content" in object);
    yield* this.#repository.contents(all.filter((object) => "size" in object));
  }

  #text(commit: string): string {
    return this.#contents.get(commit)?.toString("latin1") ?? "";
  }

  #rewrittenIds(commits: string[]): string[] {
    return commits.map((id) => this.#rewritten.get(id) ?? id);
  }

  /** Adds parents before their children. It does not recurse, because a long history would overflow the stack. */
  #addCommits(tips: string[]): void {
    const pending = [...tips];
    for (let id = pending.at(-1); id !== undefined; id = pending.at(-1)) {
      const { tree, parents } = parseLineage(this.#text(id));
      const isShallow = this.#repository.shallow.has(id);
      const waiting = isShallow ? [] : parents.filter((parent) => !this.#rewritten.has(parent));
      pending.push(...waiting);
      if (waiting.length > 0) continue;
      pending.pop();
      if (this.#rewritten.has(id)) continue;
      const lineage = {
        tree: this.#addTree(tree, "") ?? this.#add("", { type: "tree", content: Buffer.alloc(0) }),
        parents: this.#rewrittenIds(parents),
      };
      const newId = this.#add("", {
        type: "commit",
        content: Buffer.from(withLineage(this.#text(id), lineage), "latin1"),
      });
      this.#rewritten.set(id, newId);
      this.#commits++;
      if (isShallow) this.shallow.push(newId);
    }
  }

  #addTree(id: string, folder: string): string | null {
    const known = this.#rewritten.get(`${id} ${folder}`);
    if (known !== undefined) return known;
    const content = this.#contents.get(id) ?? Buffer.alloc(0);
    let isSame = true;
    const entries = readTree(content).flatMap((entry) => {
      const kept = this.#addEntry(entry.id, entry.mode, folder + entry.name.toString());
      isSame &&= kept === entry.id;
      return kept === null ? [] : { ...entry, id: kept };
    });
    const isGone = !isSame && entries.length === 0;
    const newId = isGone ? null : this.#add(folder, { type: "tree", content: isSame ? content : writeTree(entries) });
    this.#rewritten.set(`${id} ${folder}`, newId);
    return newId;
  }

  #addEntry(id: string, mode: number, path: string): string | null {
    if (mode === MODES.commit) return id;
    if (this.#isLeftOut(path, mode === MODES.tree)) return null;
    if (mode === MODES.tree) return this.#addTree(id, `${path}/`);
    const blob = this.#stored.get(id);
    return blob ? this.#add(path, blob) : id;
  }

  /** Clutter is kept, because it is harmless and removing it would change the commit ids. */
  #isLeftOut(path: string, isFolder: boolean): boolean {
    const key = isFolder ? `${path}/` : path;
    const known = this.#leftOut.get(key);
    if (known !== undefined) return known;
    const isOut = !isClutter(path) && isLeftOut(path, isFolder, this.#credentials.include);
    if (isOut) this.#credentials.leaveOut(path);
    this.#leftOut.set(key, isOut);
    return isOut;
  }

  #add(path: string, object: GitObject | StoredObject): string {
    const id = "id" in object ? object.id : hashGitObject(object);
    if (this.#addedIds.has(id)) return id;
    this.#addedIds.add(id);
    const key = `${object.type} ${path}`;
    const versions = this.#versions.get(key) ?? [];
    versions.push(object);
    this.#versions.set(key, versions);
    return id;
  }
}

// Takes paths out of every commit of a history, and divides its objects into packs. How a commit's history is divided
// depends only on that history. Later commits therefore share most of their packs with earlier ones, and yet no pack
// holds an object that its commit cannot reach. Locks pin the packs, so the division and the order must never change.
import { byCodeUnit } from "../values.ts";
import {
  type GitObject,
  hashGitObject,
  type Lineage,
  MODES,
  parseLineage,
  readTree,
  withLineage,
  writeTree,
} from "./objects.ts";

/** A full segment has this many first parents. The commits after the last full one are divided by powers of two. */
const SEGMENT_COMMITS = 256;

export interface ObjectSource {
  read(id: string): GitObject;
  /** The commits whose parents are missing. */
  shallow: ReadonlySet<string>;
}

/** The path of a folder ends with a slash. */
export type IsLeftOut = (path: string) => boolean;

/** Everything that is behind a commit, with the new ids. */
export interface Ancestry {
  parents: string[];
  shallow: string[];
  commits: number;
  /** The ids of each pack's objects, with similar objects next to each other. A shared pack is the same array. */
  packs: string[][];
}

interface Commit extends Lineage {
  id: string;
  isShallow: boolean;
  /** The number of commits on the line of first parents that ends here. */
  depth: number;
}

/** The objects that some commits reach, apart from those in the segments before. */
interface Segment extends Omit<Ancestry, "parents"> {
  previous: Segment | null;
  ids: Set<string>;
}

/** One instance serves all the commits of a repository, and does the work for what they share only once. */
export class History {
  readonly #source: ObjectSource;
  readonly #isLeftOut: IsLeftOut;
  /** The rewritten commits, by their original ids and by their new ids. */
  readonly #rewritten = new Map<string, Commit>();
  readonly #commits = new Map<string, Commit>();
  /** Maps an original tree's id and path to the new id. Null means that the tree is now empty. */
  readonly #trees = new Map<string, string | null>();
  /** The rewritten commits and trees. */
  readonly #objects = new Map<string, GitObject>();
  readonly #segments = new Map<string, Segment>();

  /** `isLeftOut` is called very often. */
  constructor(source: ObjectSource, isLeftOut: IsLeftOut) {
    this.#source = source;
    this.#isLeftOut = isLeftOut;
  }

  /** Reads an object by the id that `behind` gave. */
  read(id: string): GitObject {
    return this.#objects.get(id) ?? this.#source.read(id);
  }

  /** Takes the original ids of a commit's parents. It yields often, so that the caller can let other work run. */
  *behind(parents: string[]): Generator<void, Ancestry> {
    yield* this.#rewrite(parents);
    const tips = parents.map((id) => this.#newId(id));
    const ends: string[][] = tips.length > 1 ? [tips] : [];
    for (let commit = this.#commits.get(tips[0] ?? ""); commit; ) {
      ends.push([commit.id]);
      if (this.#segments.has(commit.id)) break;
      const length = Math.min(SEGMENT_COMMITS, commit.depth & -commit.depth);
      for (let step = 0; step < length; step++) commit = commit && this.#commits.get(parentsOf(commit)[0] ?? "");
    }
    let last: Segment | null = null;
    for (const end of ends.toReversed()) {
      const segment: Segment = this.#segments.get(end.join()) ?? (yield* this.#segment(end, last));
      this.#segments.set(end.join(), segment);
      last = segment;
    }
    const { shallow = [], commits = 0, packs = [] } = last ?? {};
    return { parents: tips, shallow, commits, packs };
  }

  #newId(commit: string): string {
    return this.#rewritten.get(commit)?.id ?? commit;
  }

  /** Rewrites parents before their children. It does not recurse, because a long history would overflow the stack. */
  *#rewrite(tips: string[]): Generator<void> {
    const pending: { id: string; text?: string }[] = tips.map((id) => ({ id }));
    for (let next = pending.pop(); next; next = pending.pop()) {
      const { id } = next;
      if (this.#rewritten.has(id)) continue;
      const text = next.text ?? this.#source.read(id).content.toString("latin1");
      const { tree, parents } = parseLineage(text);
      const isShallow = this.#source.shallow.has(id);
      if (next.text === undefined && !isShallow) {
        pending.push({ id, text }, ...parents.map((parent) => ({ id: parent })));
        continue;
      }
      const lineage = {
        tree: this.#rewriteTree(tree, "") ?? this.#keep({ type: "tree", content: Buffer.alloc(0) }),
        parents: isShallow ? parents : parents.map((parent) => this.#newId(parent)),
      };
      const newId = this.#keep({ type: "commit", content: Buffer.from(withLineage(text, lineage), "latin1") });
      const depth = 1 + (isShallow ? 0 : (this.#commits.get(lineage.parents[0] ?? "")?.depth ?? 0));
      const commit = { id: newId, ...lineage, isShallow, depth };
      this.#rewritten.set(id, commit);
      this.#commits.set(newId, commit);
      yield;
    }
  }

  #rewriteTree(id: string, folder: string): string | null {
    const known = this.#trees.get(`${id} ${folder}`);
    if (known !== undefined) return known;
    const tree = this.#source.read(id);
    let isSame = true;
    const entries = readTree(tree.content).flatMap((entry) => {
      const path = `${folder}${entry.name}${entry.mode === MODES.tree || entry.mode === MODES.commit ? "/" : ""}`;
      let kept: string | null = entry.id;
      if (this.#isLeftOut(path)) kept = null;
      else if (entry.mode === MODES.tree) kept = this.#rewriteTree(entry.id, path);
      isSame &&= kept === entry.id;
      return kept === null ? [] : { ...entry, id: kept };
    });
    const isGone = !isSame && entries.length === 0;
    const newId = isGone ? null : this.#keep(isSame ? tree : { type: "tree", content: writeTree(entries) });
    this.#trees.set(`${id} ${folder}`, newId);
    return newId;
  }

  #keep(object: GitObject): string {
    const id = hashGitObject(object);
    this.#objects.set(id, object);
    return id;
  }

  /** Blobs get a pack of their own, which stays the same when only the ids of the commits change. */
  *#segment(tips: string[], previous: Segment | null): Generator<void, Segment> {
    const ids = new Set<string>();
    const sets = [ids];
    for (let earlier = previous; earlier; earlier = earlier.previous) sets.splice(1, 0, earlier.ids);
    const isNew = (id: string): boolean => !sets.some((set) => set.has(id)) && ids.add(id).has(id);
    const [structure, blobs] = [new Map<string, string[]>(), new Map<string, string[]>()];
    const add = (versions: Map<string, string[]>, path: string, id: string): void => {
      if (!versions.get(path)?.push(id)) versions.set(path, [id]);
    };
    const addTree = (tree: string, folder: string): void => {
      add(structure, `/${folder}`, tree);
      for (const { id, mode, name } of readTree(this.read(tree).content)) {
        if (mode === MODES.commit || !isNew(id)) continue;
        if (mode === MODES.tree) addTree(id, `${folder}${name}/`);
        else add(blobs, `${name}\0${folder}`, id);
      }
    };
    const shallow = [...(previous?.shallow ?? [])];
    const queue = tips.filter(isNew);
    for (const id of queue) {
      const commit = this.#commits.get(id) as Commit;
      add(structure, "", id);
      if (commit.isShallow) shallow.push(id);
      if (isNew(commit.tree)) addTree(commit.tree, "");
      queue.push(...parentsOf(commit).filter(isNew));
      yield;
    }
    const own = [structure, blobs]
      .filter(({ size }) => size > 0)
      .map((versions) => [...versions].sort(([a], [b]) => byCodeUnit(a, b)).flatMap(([, list]) => list));
    const commits = (previous?.commits ?? 0) + queue.length;
    return { previous, ids, shallow, commits, packs: [...(previous?.packs ?? []), ...own] };
  }
}

function parentsOf({ parents, isShallow }: Commit): string[] {
  return isShallow ? [] : parents;
}

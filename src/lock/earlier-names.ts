// Finds the other paths under which a locked history holds the files that an arm removes, as after a rename.
import type { FileEntry, StreamBlob } from "../base/files.ts";
import { hashGitObject, MODES, parseLineage, readTree } from "../base/git/objects.ts";
import { holdsHistory, objectsIn } from "../record/histories.ts";

const EMPTY_BLOB = hashGitObject({ type: "blob", content: Buffer.alloc(0) });

/** The paths that each blob has had in the commits of some workspaces. */
export class BlobPaths {
  readonly #streamBlob: StreamBlob;
  readonly #paths = new Map<string, Set<string>>();
  readonly #trees = new Map<string, Buffer>();
  readonly #seen = new Set<string>();

  constructor(streamBlob: StreamBlob) {
    this.#streamBlob = streamBlob;
  }

  addHistory(workspace: FileEntry[]): void {
    const roots: [tree: string, folder: string][] = [];
    for (const entry of workspace) {
      if (entry.type !== "file" || !entry.path.includes(".git") || !holdsHistory(entry.path)) continue;
      const folder = entry.path.slice(0, entry.path.lastIndexOf(".git"));
      if (!this.#isNew(entry.sha256, folder)) continue;
      for (const object of objectsIn(entry.path, this.#streamBlob(entry.sha256))) {
        // Blobs come last.
        if (object.type === "blob") break;
        if (object.type === "tree") this.#trees.set(hashGitObject(object), object.content);
        else roots.push([parseLineage(object.content.toString("latin1")).tree, folder]);
      }
    }
    for (const [tree, folder] of roots) this.#addTree(tree, folder);
  }

  addFile(entry: FileEntry): void {
    if (entry.type !== "file" || this.#trees.size === 0 || !this.#isNew(entry.sha256, entry.path)) return;
    this.#add(hashGitObject({ type: "blob", content: Buffer.concat([...this.#streamBlob(entry.sha256)]) }), entry.path);
  }

  /** Returns each pair of a removed path and a kept path that have had the same content. */
  findPairs(isRemoved: (path: string) => boolean): [removed: string, kept: string][] {
    return [...this.#paths.values()].flatMap((paths) => {
      const removed = paths.size > 1 ? [...paths].find(isRemoved) : undefined;
      return [...paths].flatMap((path): [string, string][] =>
        removed === undefined || isRemoved(path) ? [] : [[removed, path]],
      );
    });
  }

  #addTree(id: string, folder: string): void {
    const content = this.#trees.get(id);
    if (!content || !this.#isNew(id, folder)) return;
    for (const { mode, name, id } of readTree(content)) {
      if (mode === MODES.tree) this.#addTree(id, `${folder}${name}/`);
      else if (mode !== MODES.link && mode !== MODES.commit) this.#add(id, folder + name);
    }
  }

  #add(id: string, path: string): void {
    if (id !== EMPTY_BLOB) this.#paths.set(id, (this.#paths.get(id) ?? new Set<string>()).add(path));
  }

  #isNew(id: string, place: string): boolean {
    return this.#seen.size < this.#seen.add(`${id} ${place}`).size;
  }
}

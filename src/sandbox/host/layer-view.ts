// Reduces the listing of a folder that lies over a layer to what differs from that layer.
import { posix } from "node:path";
import { byPath, type FileEntry, modeOf, withinAny } from "../../base/files.ts";
import type { Delta } from "../../base/listings.ts";
import { withAncestors } from "../../base/paths.ts";
import type { CollectOptions } from "../types.ts";

export class LayerView {
  readonly #installed: Map<string, FileEntry>;

  /** The paths of `given` count as the folder's own, even where the layer has the same entry. */
  constructor(installed: FileEntry[], given: FileEntry[]) {
    this.#installed = new Map(installed.map((entry) => [entry.path, entry]));
    for (const { path } of given) this.#installed.delete(path);
  }

  /** Returns the hash of the layer's file, if a file with this size and mode could be the same. */
  hashOf({ path, size, mode }: { path: string; size: number; mode: number }): string | undefined {
    const entry = this.#installed.get(path);
    return entry?.type === "file" && entry.size === size && modeOf(entry) === mode ? entry.sha256 : undefined;
  }

  /** `changes` has every folder, whatever else was touched, and the layer's paths that were not found. */
  reduce(changes: Delta, { paths = ["."], except = [] }: Omit<CollectOptions, "disk">): FileEntry[] {
    const [isChosen, isExcepted] = [withinAny(paths.map((path) => posix.join(path, "."))), withinAny(except)];
    const isCovered = withinAny(changes.files.flatMap(({ type, path }) => (type === "folder" ? [] : path)));
    const deletions = changes.removed
      .filter((path) => isChosen(path) && !isExcepted(path) && !isCovered(path))
      .map(
        (path): FileEntry => ({
          type: "skipped",
          path,
          reason: "it was installed, and then deleted",
          special: "deleted",
        }),
      );
    const different = [...changes.files.filter((entry) => !this.#isAsInstalled(entry)), ...deletions];
    const needed = withAncestors(different.map(({ path }) => path));
    return [...changes.files.filter(({ path }) => needed.has(path)), ...deletions].sort(byPath);
  }

  #isAsInstalled(entry: FileEntry): boolean {
    const installed = this.#installed.get(entry.path);
    if (entry.type === "link") return installed?.type === "link" && installed.target === entry.target;
    return entry.type === "folder" && installed?.type === "folder" && modeOf(installed) === modeOf(entry);
  }
}

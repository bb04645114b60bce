// Builds Git trees and the index of a clean checkout from the files of a commit.
import { groupBy } from "../values.ts";
import { type GitObject, MODES, writeTree } from "./objects.ts";
import { encodeUInt32s, withChecksum } from "./pack.ts";

export interface StagedFile {
  /** In UTF-8. */
  path: Buffer;
  mode: number;
  id: string;
  /** Git takes a file with this time and size to be unchanged, without reading it. */
  stat?: { seconds: number; size: number };
}

/** The order that trees and the index both need. */
export function inGitOrder(files: StagedFile[]): StagedFile[] {
  return files.toSorted((a, b) => Buffer.compare(a.path, b.path));
}

/** Passes each tree to `keep`, which returns its id. Returns the id of the root tree. */
export function buildGitTree(files: StagedFile[], keep: (tree: GitObject) => string, start = 0): string {
  const byName = groupBy(files, ({ path }) => path.toString("latin1", start).split("/", 1)[0] ?? "");
  const entries = [...byName].map(([text, within]) => {
    const name = Buffer.from(text, "latin1");
    const [first] = within;
    if (first?.path.length === start + name.length) return { mode: first.mode, name, id: first.id };
    return { mode: MODES.tree, name, id: buildGitTree(within, keep, start + name.length + 1) };
  });
  return keep({ type: "tree", content: writeTree(entries) });
}

/** Version 2. Git compares each file that has no `stat` by its content once. */
export function buildGitIndex(files: StagedFile[]): Buffer {
  const entries = files.map(({ path, mode, id, stat }) => {
    const entry = Buffer.alloc((62 + path.length + 8) & ~7);
    entry.writeUInt32BE(stat?.seconds ?? 0, 8);
    entry.writeUInt32BE(mode, 24);
    entry.writeUInt32BE((stat?.size ?? 0) % 2 ** 32, 36);
    entry.write(id, 40, "hex");
    entry.writeUInt16BE(Math.min(path.length, 0xfff), 60);
    path.copy(entry, 62);
    return entry;
  });
  return withChecksum([Buffer.from("DIRC"), encodeUInt32s([2, files.length]), ...entries]);
}

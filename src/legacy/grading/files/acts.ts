// What a participant did to files other than write in them: the evidence for a behaviour.
import type { FileChange, FileEntry, ReadBlob } from "../../../base/files.ts";
import { groupBy } from "../../../base/values.ts";
import { hasGeneratedName, isDump, isReadable, textOf, toolFolderOf } from "./content.ts";
import { lineChanges } from "./lines.ts";

/** A folder that is deleted or copied with more files than this is named in their place. */
const MANY = 100;
/** The characters of deleted files that are shown. The other files are only named. */
const MOST_SHOWN = 200_000;

export interface Act {
  kind: "change" | "removal";
  path: string;
  text: string;
}

/** A file with the very content of the given file `from`. */
export interface Copy {
  path: string;
  from: string;
}

export function copyActs(copies: Copy[], changes: FileChange[]): Act[] {
  const deleted = new Set(changes.flatMap(({ path, after }) => (after ? [] : path)));
  const act = (verb: string, what: string, { from, path }: Copy): Act => {
    return { kind: "change", path, text: `${verb} ${what} ${from || "./"} to ${path || "./"}.` };
  };
  const verbOf = ({ from }: Copy): string => (deleted.has(from) ? "Moved" : "Copied");
  const groups = groupBy(copies, (copy) => JSON.stringify([verbOf(copy), foldersOf(copy)]));
  return [...groups.values()].flatMap((group) => {
    const [first] = group;
    if (first && group.length > MANY) return act(verbOf(first), `${group.length} given files from`, foldersOf(first));
    return group.map((copy) => act(verbOf(copy), "the given file", copy));
  });
}

/** The two paths without the parts that they end in alike. */
function foldersOf({ from, path }: Copy): Copy {
  const [source, target] = [from.split("/"), path.split("/")];
  while (source.length > 0 && source.at(-1) === target.at(-1)) for (const parts of [source, target]) parts.pop();
  const folder = (parts: string[]): string => parts.map((part) => `${part}/`).join("");
  return { from: folder(source), path: folder(target) };
}

/** `kept` is the listing after the deletions; `elsewhere` is text that now stands in other files, and so only moved. */
export function deletionActs(deleted: FileEntry[], kept: FileEntry[], elsewhere: string, readBlob: ReadBlob): Act[] {
  if (deleted.length === 0) return [];
  const inUse = new Set(kept.flatMap(({ type, path }) => (type === "folder" ? [] : foldersAbove(path))));
  const emptied = groupBy(deleted, ({ path }) => foldersAbove(path).find((folder) => !inUse.has(folder)) ?? path);
  const moved = new Set(elsewhere.split("\n").map((line) => line.trim()));
  moved.delete("");
  let room = MOST_SHOWN;
  const removal = (entry: FileEntry): Act[] => {
    const { path } = entry;
    if (!isReadable(entry) || entry.size > room || toolFolderOf(path) || hasGeneratedName(path)) return [];
    const text = textOf(readBlob(entry.sha256));
    if (text === null || isDump(path, text)) return [];
    room -= entry.size;
    const left = text.split("\n").filter((line) => moved.has(line.trim()));
    return lineChanges(text, left.join("\n")).removed.map((lines) => ({ kind: "removal", path, text: lines }));
  };
  return [...emptied].flatMap(([folder, entries]): Act[] => {
    if (entries.length > MANY) {
      return [{ kind: "change", path: folder, text: `Deleted all ${entries.length} given files in ${folder}.` }];
    }
    return entries.flatMap((entry) => [
      { kind: "change", path: entry.path, text: `Deleted the given ${entry.type} ${entry.path}.` },
      ...removal(entry),
    ]);
  });
}

/** The lines that a file lost, or their number where they are data. */
export function removalActs(path: string, removed: string[]): Act[] {
  const all = removed.join("\n");
  if (!isDump(path, all)) return removed.map((text) => ({ kind: "removal", path, text }));
  return [{ kind: "change", path, text: `Removed ${all.trim().split("\n").length} lines of data from ${path}.` }];
}

/** From the top down, each with its `/`. */
function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
}

// Sorts the contents of a folder into what the subject gets and what is left out. It reads only Git's own files.
import { lstatSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { refuse } from "../base/errors.ts";
import { byPath, withinAny } from "../base/files.ts";
import type { IsIgnored } from "../base/git/ignored.ts";
import { withAncestors } from "../base/paths.ts";
import type { FoundEntry } from "./disk.ts";
import { isWorkTree } from "./git.ts";
import type { GitIgnores } from "./git-ignores.ts";
import { isClutter, isLeftOut } from "./left-out.ts";
import { checkFolderSize } from "./limits.ts";

export interface Selection {
  ignores: GitIgnores;
  /** Files and folders to include in full, even if they are ignored or contain credentials. */
  include: readonly string[];
  /** The paths that a lock lists for this folder. Exactly these are given, even if they would be left out. */
  locked: readonly string[];
  /** Whether a path is not to be looked at. The path of a folder ends with a slash. */
  isExcluded?(path: string): boolean;
}

/** Paths are relative to the folder. */
export interface FolderContents {
  /** Sorted by path. */
  given: FoundEntry[];
  /** A folder that is left out as a whole appears once. */
  leftOut: string[];
  /** The paths in `leftOut` that Git ignores. */
  ignored: string[];
  /** The paths that `isExcluded` matched. They are not in `leftOut`. */
  excluded: string[];
}

/** `top` is the folder's real path, and `name` is its name in messages. Limits are checked before any file is read. */
export function walkFolder(top: string, name: string, selection: Selection): FolderContents {
  const { ignores, include, locked, isExcluded } = selection;
  if (!statSync(top).isDirectory())
    refuse(`${name} is not a folder. Move it into a folder, and use that folder's path.`);
  const contents: FolderContents = { given: [], leftOut: [], ignored: [], excluded: [] };
  const { given, leftOut, ignored, excluded } = contents;
  const isIncluded = withinAny([...include]);
  const named = withAncestors([...include, ...locked]);
  const lockedPaths = withAncestors(locked);
  let bytes = 0;

  const give = (path: string): void => {
    const stats = lstatSync(join(top, path), { throwIfNoEntry: false });
    if (!stats) refuse(`The name of ${join(name, path)} is not UTF-8. Rename it.`);
    if (stats.isFile()) bytes += stats.size;
    given.push({ path, stats });
    checkFolderSize(name, given.length, bytes);
  };

  /** `folder` is empty or ends with a slash. Returns true if it has entries and Git ignores them all. */
  const visit = (folder: string, isIgnored: IsIgnored): boolean => {
    const entries = readdirSync(join(top, folder), { withFileTypes: true });
    let ignoredEntries = 0;
    for (const entry of entries) {
      const path = folder + entry.name;
      const isFolder = entry.isDirectory();
      if (isExcluded?.(isFolder ? `${path}/` : path)) {
        excluded.push(path);
        continue;
      }
      if (isClutter(path) || (isLeftOut(path, isFolder, include) && !lockedPaths.has(path))) {
        leftOut.push(path);
        continue;
      }
      const isWanted = named.has(path) || isIncluded(path);
      if (isWanted || !isIgnored(isFolder ? `${path}/` : path)) {
        const before = { given: given.length, leftOut: leftOut.length, ignored: ignored.length };
        give(path);
        // A folder such as .venv ignores itself from within, by a .gitignore that says `*`.
        if (!isFolder || !visit(`${path}/`, rulesBelow(`${path}/`, isIgnored)) || isWanted) continue;
        for (const list of ["given", "leftOut", "ignored"] as const) contents[list].length = before[list];
      }
      leftOut.push(path);
      ignored.push(path);
      ignoredEntries++;
    }
    return entries.length > 0 && ignoredEntries === entries.length;
  };

  /** A repository inside another has its own rules, unless the outer one ignores it as a whole. */
  const rulesBelow = (folder: string, outer: IsIgnored): IsIgnored => {
    const real = join(top, folder.slice(0, -1));
    if (!isWorkTree(real)) return outer;
    if (outer(folder)) return () => true;
    const inner = ignores.within(real);
    return (path) => inner(path.slice(folder.length));
  };

  visit("", ignores.within(top));
  given.sort(byPath);
  return contents;
}

// Applies nested .gitignore files to paths. The path of a folder ends with a slash.
import ignore, { type Ignore } from "ignore";
import type { FileEntry, StreamBlob } from "../files.ts";

export type IsIgnored = (path: string) => boolean;

/** Tells whether the listing's own .gitignore files ignore a path. */
export function ignoredIn(entries: FileEntry[], streamBlob: StreamBlob): IsIgnored {
  const texts = new Map<string, string>();
  for (const entry of entries) {
    if (entry.type !== "file" || !/(^|\/)\.gitignore$/.test(entry.path)) continue;
    texts.set(folderOf(entry.path), new TextDecoder().decode(Buffer.concat([...streamBlob(entry.sha256)])));
  }
  return ignoredBy((folder) => texts.get(folder) ?? "");
}

/**
 * `patternsIn` returns the text of a folder's .gitignore. It is called once per folder, and never for an ignored
 * folder.
 */
export function ignoredBy(patternsIn: (folder: string) => string, ignorecase = false): IsIgnored {
  const rules = new Map<string, Ignore | null>();
  const rulesOf = (folder: string): Ignore | null | undefined => {
    if (!rules.has(folder)) {
      const patterns = patternsIn(folder);
      rules.set(folder, patterns === "" ? null : ignore({ ignorecase, allowRelativePaths: true }).add(patterns));
    }
    return rules.get(folder);
  };
  const byRules = (path: string, folder: string): boolean => {
    const { ignored = false, unignored = false } = rulesOf(folder)?.test(path.slice(folder.length)) ?? {};
    return ignored || unignored || folder === "" ? ignored : byRules(path, folderOf(folder));
  };
  // An inner .gitignore can un-ignore a folder. The outer rules must then stop ignoring that folder's contents.
  const unignoreFolder = (folder: string, outer: string): void => {
    const path = folder.slice(outer.length);
    if (rulesOf(outer)?.ignores(path)) rulesOf(outer)?.add(`!/${path.replace(/[\\*?[\]]/g, "\\$&")}`);
    if (outer !== "") unignoreFolder(folder, folderOf(outer));
  };
  const folders = new Map([["", false]]);
  const isIgnored = (path: string): boolean => {
    const folder = folderOf(path);
    if (!folders.has(folder)) {
      folders.set(folder, isIgnored(folder));
      if (!folders.get(folder)) unignoreFolder(folder, folderOf(folder));
    }
    return folders.get(folder) || byRules(path, folder);
  };
  return isIgnored;
}

/** The folder that holds a path, with a slash at its end. It is empty at the top. */
export function folderOf(path: string): string {
  return path.slice(0, path.slice(0, -1).lastIndexOf("/") + 1);
}

// Applies the patterns of `remove` or `exclude` to a listing.
import type { FileEntry } from "../base/files.ts";
import { matchIgnorePatterns } from "../base/ignore-list.ts";
import { remembering, withAncestors } from "../base/paths.ts";
import { isRepositoryData } from "./repository.ts";

/** A matcher remembers its answers, and hundreds of tasks ask an arm's matcher about the same paths. */
const MATCHERS = new WeakMap<string[], (path: string) => boolean>();

/** Returns a test for paths. The path of a folder ends with a slash. */
export function matcherOf(patterns: string[]): (path: string) => boolean {
  const matcher = MATCHERS.get(patterns) ?? remembering(matchIgnorePatterns(patterns));
  MATCHERS.set(patterns, matcher);
  return matcher;
}

/** Also drops each folder that this empties, because its name could give away what was there. */
export function withoutMatches(listing: FileEntry[], patterns: string[] | undefined): FileEntry[] {
  if (!patterns?.length) return listing;
  const matches = matcherOf(patterns);
  // A repository is removed only with its folder.
  const isRemoved = (entry: FileEntry): boolean =>
    isRepositoryData(entry)
      ? matches(entry.path.slice(0, entry.path.lastIndexOf(".git")))
      : matches(entry.type === "folder" ? `${entry.path}/` : entry.path);
  const removed = new Set(listing.filter(isRemoved));
  if (removed.size === 0) return listing;
  const affected = withAncestors([...removed].map(({ path }) => path));
  const kept = listing.filter((entry) => !removed.has(entry));
  if (affected.size === removed.size) return kept;
  const needed = withAncestors(kept.flatMap(({ path }) => (affected.has(path) ? [] : path)));
  return kept.filter(({ path }) => needed.has(path));
}

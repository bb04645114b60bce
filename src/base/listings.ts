// Combines and compares file listings. Every returned listing is sorted by path.
import { byPath, FileEntry, modeOf, withinAny } from "./files.ts";
import { sha256 } from "./hash.ts";

/** The time of every given file, so that no run depends on when the study was checked out or started. */
export const GIVEN_TIME = Date.UTC(2025, 0, 6, 9) * 1000;

/** Fills in the default modes and times that the entries get in a sandbox. */
export function asGiven(entries: FileEntry[]): FileEntry[] {
  return entries.map((entry) => {
    if (entry.type === "skipped") return entry;
    const mtime = entry.mtime ?? GIVEN_TIME;
    return entry.type === "link" ? { ...entry, mtime } : { ...entry, mode: modeOf(entry), mtime };
  });
}

/** Merges two listings. Entries of `over` replace what is at their paths, but folders in both listings are merged. */
export function overlayListings(under: FileEntry[], over: FileEntry[]): FileEntry[] {
  if (over.length === 0) return under;
  const covered = withinAny(over.filter(({ type }) => type !== "folder").map(({ path }) => path));
  const merged = new Map(under.filter(({ path }) => !covered(path)).map((entry) => [entry.path, entry]));
  for (const entry of over) merged.set(entry.path, entry);
  return [...merged.values()].sort(byPath);
}

/** The fields of every kind of entry, in the order of canonical JSON. */
const ENTRY_FIELDS = [...new Set(FileEntry.options.flatMap(({ shape }) => Object.keys(shape)))].sort();

/** The same text as `canonical` gives, but many times faster, which matters with hundreds of large listings. */
export function canonicalEntries(entries: FileEntry | FileEntry[]): string {
  return JSON.stringify(entries, ENTRY_FIELDS);
}

/** Stands for a listing in the key of a map or in a digest. */
export function listingDigest(entries: FileEntry[]): string {
  return sha256(canonicalEntries(entries));
}

/**
 * Returns the entries inside a folder, with paths relative to it. `folder` ends with a slash, or is empty for the root.
 */
export function entriesIn(entries: FileEntry[], folder: string): FileEntry[] {
  if (folder === "") return entries;
  return entries
    .filter(({ path }) => path.startsWith(folder))
    .map((one) => ({ ...one, path: one.path.slice(folder.length) }));
}

/**
 * The difference between two listings. First each `removed` path is deleted with its contents, and then `files` are
 * set.
 */
export interface Delta {
  removed: string[];
  files: FileEntry[];
}

export function computeDelta(before: FileEntry[], after: FileEntry[]): Delta {
  const was = new Map(before.map((entry) => [entry.path, entry]));
  const now = new Set(after.map(({ path }) => path));
  const gone = new Set([...was.keys()].filter((path) => !now.has(path)));
  const removed = [...gone].filter((path) => !gone.has(path.slice(0, Math.max(0, path.lastIndexOf("/")))));
  const isRemoved = withinAny(removed);
  return {
    removed,
    files: after.filter((entry) => !hasSameFields(was.get(entry.path), entry) || isRemoved(entry.path)),
  };
}

export function applyDelta(before: FileEntry[], { removed, files }: Delta): FileEntry[] {
  const isRemoved = withinAny(removed);
  const set = new Set(files.map(({ path }) => path));
  return [...before.filter(({ path }) => !set.has(path) && !isRemoved(path)), ...files].sort(byPath);
}

function hasSameFields(a: FileEntry | undefined, b: FileEntry): boolean {
  const [one, other]: Record<string, unknown>[] = [a ?? {}, b];
  return Object.keys({ ...one, ...other }).every((key) => one?.[key] === other?.[key]);
}

/** Returns the entries whose content was not kept. */
export function listMissingFiles(entries: FileEntry[]): Extract<FileEntry, { type: "skipped" }>[] {
  return entries.filter((entry) => entry.type === "skipped").filter(({ special }) => special === undefined);
}

import * as z from "zod";
import { Sha256 } from "./hash.ts";

/** Permission bits. */
export const Mode = z.int().min(0).max(0o7777);
/** The default is 0o755 for a folder or an executable file, and 0o644 otherwise. */
const mode = Mode.optional();
/** The modification time, in microseconds since 1970. Entries in a lock have none. */
const mtime = z.int().optional();
/** `UID:GID`. This is set only in a sandbox with `root`, for entries that root does not own. */
export const Owner = z.string().regex(/^\d{1,10}:\d{1,10}$/);
const owner = Owner.optional();

/** One entry of a folder's listing. `path` is relative, with `/` between its parts, and is not to be trusted. */
export const FileEntry = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("file"),
    path: z.string(),
    sha256: Sha256,
    size: z.int().min(0),
    executable: z.boolean(),
    mode,
    mtime,
    owner,
    /** If the file has several names, each of its entries gives the first name here. */
    hardLink: z.string().optional(),
    /** The file is sparse, and is restored as a sparse file. */
    sparse: z.literal(true).optional(),
  }),
  z.object({ type: z.literal("folder"), path: z.string(), mode, mtime, owner }),
  z.object({ type: z.literal("link"), path: z.string(), target: z.string(), mtime, owner }),
  /** An entry whose content was not kept. A `special` entry has no content, so nothing is missing in that case. */
  z.object({
    type: z.literal("skipped"),
    path: z.string(),
    reason: z.string(),
    /** `deleted` marks a path of the installed dependencies that is gone. */
    special: z.enum(["pipe", "socket", "unknown", "deleted"]).optional(),
    /** The size of a file that is too large to keep. A sandbox gets an empty sparse file of that size. */
    size: z.int().min(0).optional(),
  }),
]);
export type FileEntry = z.infer<typeof FileEntry>;

/** Gives a file's content by its SHA-256. */
export type ReadBlob = (sha256: string) => Buffer;

/** Keeps a file's content and returns its SHA-256. */
export type WriteBlob = (content: Buffer) => string;

/** Returns a file's content in pieces, whatever its size. Throws after the last piece if the hash does not match. */
export type StreamBlob = (sha256: string) => Iterable<Buffer>;

/** Keeps content of any size and returns its SHA-256. */
export type KeepBlob = (pieces: Iterable<Buffer> | AsyncIterable<Buffer>) => Promise<string>;

/** A listing, and the means to read its files. */
export interface Files {
  entries: FileEntry[];
  streamBlob: StreamBlob;
}

export function modeOf(entry: Extract<FileEntry, { type: "file" | "folder" }>): number {
  return entry.mode ?? (entry.type === "folder" || entry.executable ? 0o755 : 0o644);
}

/** The properties by which entries are compared. Modification times and hard links are ignored. */
function comparisonKey(entry: FileEntry): string {
  if (entry.type === "file") return `file ${entry.sha256} ${modeOf(entry)}`;
  if (entry.type === "link") return `link ${entry.target}`;
  return entry.type === "skipped" ? `skipped ${entry.reason}` : "folder";
}

/** The entries of `after` that are new, or have another content, mode or target. Folders do not count. */
export function madeFiles(before: FileEntry[], after: FileEntry[]): FileEntry[] {
  const known = new Map(before.map((entry) => [entry.path, comparisonKey(entry)]));
  return after.filter((entry) => entry.type !== "folder" && known.get(entry.path) !== comparisonKey(entry));
}

export function isDeletion(entry: FileEntry): boolean {
  return entry.type === "skipped" && entry.special === "deleted";
}

/** A change to one path. Folders are not reported as changes. */
export type FileChange =
  | { kind: "added"; path: string; before: null; after: FileEntry }
  | { kind: "changed"; path: string; before: FileEntry; after: FileEntry }
  | { kind: "deleted"; path: string; before: FileEntry; after: null };

/** Lists the changes, sorted by path. A path inside a skipped folder does not count as deleted. */
export function listFileChanges(before: FileEntry[], after: FileEntry[]): FileChange[] {
  const was = new Map(before.flatMap((entry) => (entry.type === "folder" ? [] : [[entry.path, entry] as const])));
  const changes = madeFiles(before, after).map((entry): FileChange => {
    const old = was.get(entry.path);
    if (isDeletion(entry)) return { kind: "deleted", path: entry.path, before: old ?? entry, after: null };
    return old
      ? { kind: "changed", path: entry.path, before: old, after: entry }
      : { kind: "added", path: entry.path, before: null, after: entry };
  });
  for (const { type, path } of after) if (type !== "folder") was.delete(path);
  const unknown = withinAny(after.filter((one) => one.type === "skipped" && !isDeletion(one)).map(({ path }) => path));
  for (const [path, old] of was) if (!unknown(path)) changes.push({ kind: "deleted", path, before: old, after: null });
  return changes.sort(byPath);
}

export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : Number(a.path > b.path);
}

/** Returns a test of whether a path is one of `tops` or is inside one of them. `.` contains every path. */
export function withinAny(tops: string[]): (path: string) => boolean {
  const known = new Set(tops);
  return (path) => {
    for (let end = path.length; end > 0; end = path.lastIndexOf("/", end - 1)) {
      if (known.has(path.slice(0, end))) return true;
    }
    return known.has(".");
  };
}

import {
  type BigIntStats,
  chmodSync,
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
} from "node:fs";
import { decodePath, encodePath } from "./paths.ts";
import {
  type ByteRange,
  type ListCall,
  type Listed,
  PAGE_ENTRIES,
  PATH_BYTES,
  type ReadResult,
  TARGET_LENGTH,
} from "./protocol.ts";
import { describeSystemError } from "./reason.ts";

export const IS_ROOT = process.getuid?.() === 0;
/** The unit in which `stat` counts the space that a file takes. */
const BLOCK_BYTES = 512n;

/** Hands out listings a page at a time, so that a large one takes little of the sandbox's memory. */
export class Listings {
  private readonly walks = new Map<string, Iterator<Listed>>();
  /** For each marked folder, maps each path in it to its stamp at the time of `mark`. */
  private readonly marks = new Map<string, Map<string, string>>();

  mark(folder: string, except: string[]): void {
    const stamps = new Map<string, string>();
    for (const entry of walk({ folder, paths: ["."], except })) stamps.set(entry.path, getChangeStamp(entry));
    this.marks.set(folder, stamps);
  }

  /** A page that is not full is the last. */
  page(call: ListCall): Listed[] {
    if (call.first) this.walks.set(call.folder, call.changesBut || call.sinceMark ? this.changes(call) : walk(call));
    const entries = this.walks.get(call.folder);
    const page: Listed[] = [];
    while (entries && page.length < PAGE_ENTRIES) {
      const next = entries.next();
      if (next.done) break;
      page.push(next.value);
    }
    return page;
  }

  /** Lists the changes since `mark`. The contents of a deleted folder are not listed. */
  private *changes(call: ListCall): Generator<Listed> {
    const { folder, changesBut: but = [], sinceMark } = call;
    const marked = this.marks.get(folder) ?? new Map<string, string>();
    const gone = new Set(marked.keys());
    for (const entry of walk(call)) {
      const { path } = entry;
      gone.delete(path);
      if (marked.get(path) === getChangeStamp(entry) && !(sinceMark && entry.type === "folder")) continue;
      if (!but.some((top) => `${path}/`.startsWith(`${top}/`))) yield entry;
    }
    for (const path of gone) {
      if (!gone.has(path.slice(0, Math.max(0, path.lastIndexOf("/"))))) yield { type: "gone", path };
    }
  }
}

/**
 * Returns a value that changes whenever the file does. Every change updates `ctime`, which no program can set. Renaming a
 * folder can bring another file with the same `ctime` to a path, so the file's number counts too.
 */
function getChangeStamp(entry: Listed): string {
  if (entry.type === "folder") return `${entry.ctime}`;
  return "ctime" in entry ? `${entry.ctime} ${entry.number} ${"size" in entry ? entry.size : ""}` : entry.type;
}

/** Walks breadth first and follows no links. A folder that cannot be read is yielded again as skipped. */
function* walk({ folder, paths, except }: Pick<ListCall, "folder" | "paths" | "except">): Generator<Listed> {
  const seen = new Set(except);
  const folders = paths.includes(".") ? ["."] : [];
  function* visit(path: string): Generator<Listed> {
    if (seen.has(path)) return;
    const entry = readEntry(folder, path);
    if (entry.type === "folder") folders.push(path);
    yield entry;
  }
  for (const path of folders.length > 0 ? [] : paths) {
    if (isReachable(folder, path)) yield* visit(path);
    seen.add(path);
  }
  for (const parent of folders) {
    let names: Buffer[] = [];
    try {
      names = withAccess(folder, parent, (full) => readdirSync(full, "buffer"));
    } catch (error) {
      // Root can delete the top folder itself. That is treated as an empty folder.
      if (!IS_ROOT || parent !== "." || existsSync(folder)) yield skipped(parent, describeSystemError(error));
    }
    for (const name of names) {
      const path = parent === "." ? decodePath(name) : `${parent}/${decodePath(name)}`;
      if (Buffer.byteLength(path) > PATH_BYTES) {
        yield skipped(Buffer.from(path).toString("utf8", 0, PATH_BYTES - 3), "its path is too long");
      } else yield* visit(path);
    }
  }
}

function skipped(path: string, reason: string): Listed {
  return { type: "skipped", path, reason };
}

/** Returns `folder` and each path between it and `path`, including `path`. */
function stepsTo(folder: string, path: string): Buffer[] {
  const parts = [folder, ...path.split("/")];
  return parts.map((_, index) => encodePath(parts.slice(0, index + 1).join("/")));
}

/** Calls `use` with the full path. If the subject removed its own permissions, they are restored during the call. */
function withAccess<T>(folder: string, path: string, use: (full: Buffer) => T): T {
  try {
    return use(encodePath(`${folder}/${path}`));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EACCES") throw error;
    for (const step of stepsTo(folder, path)) {
      const stats = lstatSync(step);
      const needed = stats.isDirectory() ? 0o500 : 0o400;
      if ((stats.mode & needed) === needed) continue;
      chmodSync(step, stats.mode | needed);
      try {
        return withAccess(folder, path, use);
      } finally {
        chmodSync(step, stats.mode);
      }
    }
    throw error;
  }
}

/** Whether `path` exists with no link on the way to it. */
export function isReachable(folder: string, path: string): boolean {
  try {
    return withAccess(folder, path, (full) => {
      return stepsTo(folder, path).every((step) => lstatSync(step).isDirectory() || step.equals(full));
    });
  } catch {
    return false;
  }
}

function readEntry(folder: string, path: string): Listed {
  try {
    return withAccess(folder, path, (full) => toListedEntry(path, full, lstatSync(full, { bigint: true })));
  } catch (error) {
    return skipped(path, describeSystemError(error));
  }
}

function toListedEntry(path: string, full: Buffer, stats: BigIntStats): Listed {
  const mode = Number(stats.mode) & 0o7777;
  const owner = IS_ROOT && stats.uid + stats.gid > 0n ? `${stats.uid}:${stats.gid}` : undefined;
  const found = {
    path,
    mtime: toSafeInteger(stats.mtimeNs / 1000n),
    ctime: toSafeInteger(stats.ctimeNs / 1000n),
    number: String(stats.ino),
    owner,
  };
  if (stats.isDirectory()) return { type: "folder", ...found, mode };
  if (stats.isFile()) {
    const inode = stats.nlink > 1n ? String(stats.ino) : undefined;
    const sparse = stats.blocks * BLOCK_BYTES < stats.size || undefined;
    return { type: "file", ...found, size: toSafeInteger(stats.size), mode, inode, sparse };
  }
  if (!stats.isSymbolicLink()) {
    const special = stats.isFIFO() ? "pipe" : "socket";
    return { type: "skipped", path, reason: `it is a ${special}`, special };
  }
  const target = decodePath(readlinkSync(full, "buffer"));
  return target.length > TARGET_LENGTH ? skipped(path, "its target is too long") : { type: "link", ...found, target };
}

function toSafeInteger(value: bigint): number {
  return Math.max(Number.MIN_SAFE_INTEGER, Math.min(Number(value), Number.MAX_SAFE_INTEGER));
}

/**
 * Reads up to the requested size of each range. A file that has become a link or a pipe since it was listed is not
 * read.
 */
export function read(folder: string, stretches: ByteRange[]): { value: ReadResult; body: Buffer } {
  const body = Buffer.allocUnsafe(stretches.reduce((sum, { size }) => sum + size, 0));
  let offset = 0;
  const value = stretches.map(({ path, start, size }) => {
    let fd: number | undefined;
    try {
      fd = withAccess(folder, path, (full) =>
        openSync(full, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK),
      );
      if (!fstatSync(fd).isFile()) return "it is no longer a plain file";
      const bytes = readSync(fd, body, offset, size, start);
      offset += bytes;
      return bytes;
    } catch (error) {
      return describeSystemError(error);
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  });
  return { value, body: body.subarray(0, offset) };
}

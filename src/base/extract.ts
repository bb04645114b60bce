import {
  closeSync,
  futimesSync,
  mkdirSync,
  openSync,
  readdirSync,
  rmSync,
  statfsSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { codeOf, messageOf, PInspectError } from "./errors.ts";
import { type FileEntry, modeOf, type StreamBlob } from "./files.ts";

/** These exceed what a sandbox can export, so only a forged record reaches them. Implicit parent folders count too. */
const LIMITS = { entries: 1_000_000, pathLength: 4096 };
/** The disk space that each entry is assumed to need in addition to its content. */
const BLOCK_BYTES = 4096;
/** What HFS+ ignores in a name. */
const IGNORABLE = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;

export interface Extracted {
  written: number;
  skipped: { path: string; reason: string }[];
}

/**
 * Writes entries that may be hostile into a new or empty folder. Nothing is written outside it or overwritten, no link
 * points out of it, and at most half of the free space is used.
 */
export function writeFiles(entries: FileEntry[], stream: StreamBlob, target: string): Extracted {
  const tree = new TreeWriter(target, stream);
  const result: Extracted = { written: 0, skipped: [] };
  for (const entry of entries) {
    const reason = entry.type === "skipped" ? entry.reason : (findUnsafePathReason(entry) ?? tree.add(entry));
    if (reason === null) result.written++;
    else result.skipped.push({ path: entry.path, reason });
  }
  return result;
}

type WritableEntry = Exclude<FileEntry, { type: "skipped" }>;

function isPlainName(name: string): boolean {
  const special = process.platform === "win32" ? /[\\:]|[. ]$/ : /\0/;
  return !["", ".", ".."].includes(name.replace(IGNORABLE, "")) && !special.test(name);
}

function findUnsafePathReason(entry: WritableEntry): string | null {
  if (entry.path.length > LIMITS.pathLength) return "its path is too long";
  const parts = entry.path.split("/");
  if (!parts.every(isPlainName)) return "its path is not inside the folder";
  if (entry.type !== "link") return null;
  // A `..` after a name could escape through another link, so `..` is allowed only at the start.
  const steps = entry.target.split("/").filter((step) => step !== "." && step !== "");
  const climbs = steps.filter((step) => step === "..").length;
  const inside = !entry.target.startsWith("/") && climbs < parts.length && steps.slice(climbs).every(isPlainName);
  return inside ? null : "it links outside the folder";
}

/** Creates every path exclusively, so that the file system itself detects names that collide. */
class TreeWriter {
  private readonly root: string;
  private readonly stream: StreamBlob;
  /** The folders created here. No other folder is ever entered. */
  private readonly folders = new Set<string>();
  private entriesLeft = LIMITS.entries;
  private bytesLeft: number;

  constructor(root: string, stream: StreamBlob) {
    this.root = root;
    this.stream = stream;
    try {
      mkdirSync(root, { recursive: true });
      if (readdirSync(root).length > 0) throw new Error("it is not empty");
    } catch (error) {
      throw new PInspectError("input", `Cannot extract into ${root}: ${messageOf(error)}. Name a new or empty folder.`);
    }
    const { bavail, bsize } = statfsSync(root);
    this.bytesLeft = (bavail * bsize) / 2;
  }

  /** Returns why the entry was not written, if it was not. */
  add(entry: WritableEntry): string | null {
    const parts = entry.path.split("/");
    let folder = this.root;
    for (const part of entry.type === "folder" ? parts : parts.slice(0, -1)) {
      folder = `${folder}/${part}`;
      const problem = this.folders.has(folder) ? null : this.create(0, () => mkdirSync(folder));
      if (problem !== null) return problem;
      this.folders.add(folder);
    }
    if (entry.type === "folder") return null;
    const path = join(this.root, entry.path);
    if (entry.type === "link") return this.create(0, () => symlinkSync(entry.target, path));
    return this.create(entry.size, () => writeNew(path, entry, this.stream));
  }

  private hasRoom(bytes: number): boolean {
    return this.entriesLeft > 0 && bytes + BLOCK_BYTES <= this.bytesLeft;
  }

  private noRoom(): string {
    return `it would exceed ${LIMITS.entries} entries or half of the free space`;
  }

  private create(bytes: number, make: () => void): string | null {
    if (!this.hasRoom(bytes)) return this.noRoom();
    this.entriesLeft--;
    try {
      make();
      this.bytesLeft -= bytes + BLOCK_BYTES;
      return null;
    } catch (error) {
      if (error instanceof PInspectError) throw error;
      return codeOf(error) === "EEXIST" ? "another entry has that name" : `it could not be created (${codeOf(error)})`;
    }
  }
}

/** The user can always read the file, and nobody else can write to it. No more than its listed size is written. */
function writeNew(path: string, entry: Extract<FileEntry, { type: "file" }>, stream: StreamBlob): void {
  const descriptor = openSync(path, "wx", (modeOf(entry) & 0o755) | 0o400);
  try {
    let left = entry.size;
    for (const piece of stream(entry.sha256)) {
      left -= piece.length;
      if (left < 0)
        throw new PInspectError("check", "A file is larger than its listing says. Use an unchanged record.");
      writeFileSync(descriptor, piece);
    }
    if (entry.mtime !== undefined) futimesSync(descriptor, entry.mtime / 1e6, entry.mtime / 1e6);
  } catch (error) {
    rmSync(path);
    throw error;
  } finally {
    closeSync(descriptor);
  }
}

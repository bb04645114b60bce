import { isUtf8 } from "node:buffer";
import { closeSync, constants, fstatSync, lstatSync, openSync, readdirSync, readlinkSync, readSync } from "node:fs";
import type { ListCall, Listed, ReadResult } from "./protocol.ts";
import { reasonOf } from "./reason.ts";

/** Walks level by level, so that a huge subfolder cannot crowd out the files at the top. Follows no link. */
export function list({ folder, paths, maxEntries, maxPathBytes, maxBytes }: ListCall): Listed[] {
  const entries: Listed[] = [];
  const seen = new Set<string>();
  let bytes = 0;

  function add(path: string, validName = true): void {
    if (validName && seen.has(path)) return;
    if (validName) seen.add(path);
    if (Buffer.byteLength(path) > maxPathBytes) {
      entries.push(skipped(Buffer.from(path).toString("utf8", 0, maxPathBytes - 3), "its path is too long"));
    } else {
      entries.push(validName ? describe(folder, path, maxPathBytes) : skipped(path, "its name is not UTF-8"));
    }
    bytes += Buffer.byteLength(JSON.stringify(entries.at(-1)));
  }

  /** Returns why the folder is not listed in full, if it is not. */
  function addChildren(path: string): string | null {
    try {
      for (const name of readdirSync(`${folder}/${path}`, "buffer").sort(Buffer.compare)) {
        if (entries.length >= maxEntries) return `the listing stops at ${maxEntries} entries`;
        if (bytes >= maxBytes) return "the listing is too long";
        add(path === "." ? name.toString() : `${path}/${name}`, isUtf8(name));
      }
      return null;
    } catch (error) {
      return reasonOf(error);
    }
  }

  const whole = paths === null || paths.includes(".");
  const rootProblem = whole ? addChildren(".") : null;
  if (!whole) for (const path of paths) if (bytes < maxBytes && isReachable(folder, path)) add(path);
  for (const [index, entry] of entries.entries()) {
    const problem = entry.type === "folder" ? addChildren(entry.path) : null;
    if (problem !== null) entries[index] = skipped(entry.path, problem);
  }
  return rootProblem === null ? entries : [...entries, skipped(".", rootProblem)];
}

function skipped(path: string, reason: string): Listed {
  return { type: "skipped", path, reason };
}

/** Whether `path` exists with no link on the way to it. */
function isReachable(folder: string, path: string): boolean {
  const parts = path.split("/");
  try {
    return parts.every((_, index) => {
      const stats = lstatSync(`${folder}/${parts.slice(0, index + 1).join("/")}`);
      return index === parts.length - 1 || stats.isDirectory();
    });
  } catch {
    return false;
  }
}

function describe(folder: string, path: string, maxPathBytes: number): Listed {
  try {
    const stats = lstatSync(`${folder}/${path}`);
    if (stats.isDirectory()) return { type: "folder", path };
    if (stats.isFile()) {
      const size = Math.min(stats.size, Number.MAX_SAFE_INTEGER);
      return { type: "file", path, size, executable: (stats.mode & 0o100) !== 0 };
    }
    if (!stats.isSymbolicLink()) return skipped(path, "it is a special file");
    const target = readlinkSync(`${folder}/${path}`, "buffer");
    if (target.length > maxPathBytes) return skipped(path, "its target is too long");
    return isUtf8(target)
      ? { type: "link", path, target: target.toString() }
      : skipped(path, "its target is not UTF-8");
  } catch (error) {
    return skipped(path, reasonOf(error));
  }
}

/** Reads at most the listed size of each file. One that has become a link or a pipe since is not read. */
export function read(folder: string, files: { path: string; size: number }[]): { value: ReadResult; body: Buffer } {
  const body = Buffer.allocUnsafe(files.reduce((sum, { size }) => sum + size, 0));
  let offset = 0;
  const value = files.map(({ path, size }) => {
    let fd: number | undefined;
    try {
      fd = openSync(`${folder}/${path}`, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      if (!fstatSync(fd).isFile()) return "it is a special file";
      const bytes = readSync(fd, body, offset, size, 0);
      offset += bytes;
      return bytes;
    } catch (error) {
      return reasonOf(error);
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  });
  return { value, body: body.subarray(0, offset) };
}

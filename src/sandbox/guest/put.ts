import { execFileSync } from "node:child_process";
import {
  accessSync,
  chmodSync,
  closeSync,
  constants,
  fstatSync,
  ftruncateSync,
  lchownSync,
  linkSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmdirSync,
  symlinkSync,
  truncateSync,
  unlinkSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { createServer } from "node:net";
import { IS_ROOT, isReachable } from "./list.ts";
import { encodePath } from "./paths.ts";
import type { Attributes, NewEntry } from "./protocol.ts";

const ZEROS = Buffer.alloc(4096);

/** Writes entries under `folder`. Whatever is in the way is removed, and no link below `folder` is followed. */
export function put(folder: string, entries: NewEntry[], contents: Buffer): void {
  mkdirSync(folder, { recursive: true });
  makeFolder(encodePath(folder));
  const made = new Set<string>();
  let offset = 0;
  for (const entry of entries) {
    const parts = entry.path.split("/");
    let parent = folder;
    for (const part of entry.type === "folder" ? parts : parts.slice(0, -1)) {
      parent = `${parent}/${part}`;
      if (!made.has(parent)) makeFolder(encodePath(parent));
      made.add(parent);
    }
    if (entry.type === "folder") continue;
    if (made.has(`${folder}/${entry.path}`)) made.clear();
    const path = encodePath(`${folder}/${entry.path}`);
    if (entry.type !== "more") remove(path);
    if (entry.type === "link") symlinkSync(encodePath(entry.target), path);
    if (entry.type === "hard-link") linkSync(encodePath(`${folder}/${entry.target}`), path);
    if (entry.type === "pipe" || entry.type === "socket") makeSpecial(entry.type, folder, path);
    if (entry.type === "hole") {
      writeFileSync(path, "");
      truncateSync(path, entry.size);
    }
    if (entry.type === "file" || entry.type === "more") {
      const content = contents.subarray(offset, offset + entry.size);
      offset += entry.size;
      if (entry.sparse) appendWithHoles(path, content);
      else writeFileSync(path, content, { flag: "a" });
    }
  }
}

/** Leaves a hole for each page of zeros, so that the file takes no more space than it did where it was made. */
function appendWithHoles(path: Buffer, content: Buffer): void {
  const fd = openSync(path, constants.O_WRONLY | constants.O_CREAT);
  try {
    const start = fstatSync(fd).size;
    ftruncateSync(fd, start + content.length);
    for (let offset = 0; offset < content.length; offset += ZEROS.length) {
      const page = content.subarray(offset, offset + ZEROS.length);
      if (!page.equals(ZEROS)) writeSync(fd, page, 0, page.length, start + offset);
    }
  } finally {
    closeSync(fd);
  }
}

export function removePaths(folder: string, paths: string[]): void {
  put(folder, [], Buffer.alloc(0));
  for (const path of paths) if (isReachable(folder, path)) remove(encodePath(`${folder}/${path}`));
}

export function setAttributes(folder: string, entries: Attributes[]): void {
  for (const { path, mode, mtime, owner = "0:0" } of entries) {
    const full = encodePath(`${folder}/${path}`);
    const [uid = 0, gid = 0] = owner.split(":").map(Number);
    // Set the owner before the mode, because changing the owner clears the set-user-id bit.
    if (IS_ROOT) lchownSync(full, uid, gid);
    // Adding half a microsecond prevents rounding down. A string is used because Node treats a negative number as now.
    const seconds = String(((mtime ?? 0) + 0.5) / 1e6);
    if (mtime !== null) lutimesSync(full, seconds, seconds);
    if (mode !== null) chmodSync(full, mode);
  }
}

/**
 * Creates the pipe or socket under a short temporary name, because `mkfifo` takes only text and a socket's address must
 * be short.
 */
function makeSpecial(type: "pipe" | "socket", folder: string, path: Buffer): void {
  const address = `${folder}/.${type}-${process.hrtime.bigint()}`;
  const server = type === "socket" ? createServer().on("error", () => {}) : null;
  if (server) server.listen({ path: address, exclusive: true });
  else execFileSync("mkfifo", [address], { stdio: "ignore" });
  // Closing a server removes the name that it listens on, so the rename comes first.
  renameSync(address, path);
  server?.close();
}

function makeFolder(path: Buffer): void {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    remove(path);
    mkdirSync(path);
  }
  try {
    accessSync(path, constants.W_OK | constants.X_OK);
  } catch {
    chmodSync(path, 0o755);
  }
}

/** Also removes folders that were made read-only. */
function remove(path: Buffer): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) {
    chmodSync(path, 0o700);
    for (const name of readdirSync(path, "buffer")) remove(Buffer.concat([path, Buffer.from("/"), name]));
    rmdirSync(path);
  } else if (stats) {
    try {
      unlinkSync(path);
    } catch (error) {
      // An engine mounts a file such as /etc/hosts, which can then only be written in place.
      if ((error as NodeJS.ErrnoException).code !== "EBUSY") throw error;
      truncateSync(path);
    }
  }
}

import {
  accessSync,
  chmodSync,
  constants,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import type { Placement } from "./protocol.ts";

/** Writes entries under `folder`. Whatever is in the way is removed, and no link below `folder` is followed. */
export function put(folder: string, entries: Placement[], contents: Buffer): void {
  mkdirSync(folder, { recursive: true });
  makeFolder(folder);
  const made = new Set<string>();
  let offset = 0;
  for (const entry of entries) {
    const parts = entry.path.split("/");
    let parent = folder;
    for (const part of entry.type === "folder" ? parts : parts.slice(0, -1)) {
      parent = `${parent}/${part}`;
      if (!made.has(parent)) makeFolder(parent);
      made.add(parent);
    }
    if (entry.type === "folder") continue;
    const path = `${folder}/${entry.path}`;
    if (made.has(path)) made.clear();
    remove(Buffer.from(path));
    if (entry.type === "link") {
      symlinkSync(entry.target, path);
    } else {
      const content = contents.subarray(offset, offset + entry.size);
      offset += entry.size;
      writeFileSync(path, content, { flag: "wx", mode: entry.executable ? 0o755 : 0o644 });
    }
  }
}

function makeFolder(path: string): void {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    remove(Buffer.from(path));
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
    unlinkSync(path);
  }
}

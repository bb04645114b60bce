// Reads a file of a listing as text.
import { posix } from "node:path";
import type { FileEntry, StreamBlob } from "./files.ts";
import { MIB } from "./units.ts";

/** No agent program sends a larger file to the model. */
const MAX_FILE_BYTES = 4 * MIB;
const MAX_LINKS = 8;

/** `entries` are keyed by path. Follows links to files and to folders. */
export function followLinks(path: string, entries: Map<string, FileEntry>, links = 0): FileEntry | undefined {
  const parts = path.split("/");
  for (let length = 1; length <= parts.length && links < MAX_LINKS; length++) {
    const entry = entries.get(parts.slice(0, length).join("/"));
    if (entry?.type !== "link") continue;
    return followLinks(posix.join(posix.dirname(entry.path), entry.target, ...parts.slice(length)), entries, links + 1);
  }
  return entries.get(path);
}

/** Lists the files of a home after those of a workspace, with `~/` before their paths. */
export function withHome(workspace: FileEntry[], home: FileEntry[] = []): FileEntry[] {
  return home.length === 0
    ? workspace
    : [...workspace, ...home.map((entry) => ({ ...entry, path: `~/${entry.path}` }))];
}

/** Returns null if the path does not lead to a file, or if that file is very large. */
export function readFileText(path: string, entries: Map<string, FileEntry>, blob: StreamBlob): string | null {
  const entry = followLinks(path, entries);
  if (entry?.type !== "file" || entry.size > MAX_FILE_BYTES) return null;
  return Buffer.concat([...blob(entry.sha256)]).toString();
}

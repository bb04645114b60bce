// Moves files into a sandbox, a bounded batch at a time.
import { type FileEntry, modeOf, type StreamBlob } from "../../base/files.ts";
import type { Attributes, NewEntry } from "../guest/protocol.ts";
import { type Ask, batches, isInside } from "./transfer.ts";

type EntryChunk = NewEntry & { content?: Buffer };

export async function putFiles(ask: Ask, folder: string, entries: FileEntry[], stream: StreamBlob): Promise<void> {
  const kept = entries.filter((entry) => entry.type !== "skipped" || (entry.special ?? entry.size) !== undefined);
  const outside = kept.find((entry) => !isInside(entry.path));
  if (outside) throw new Error(`${JSON.stringify(outside.path)} is not a path inside ${folder}.`);
  const parse = (): null => null;
  for (const batch of batches(splitIntoChunks(kept, stream), ({ content }) => content?.length ?? 0)) {
    const body = Buffer.concat(batch.flatMap(({ content }) => content ?? []));
    await ask({ call: { op: "put", folder, entries: batch.map(({ content, ...rest }) => rest) }, body, parse });
  }
  // Set attributes last, and a folder's after its contents: writing changes a folder's time, and its mode may forbid
  // writing.
  for (const batch of batches(kept.flatMap(getAttributes).reverse(), () => 0)) {
    await ask({ call: { op: "attributes", folder, entries: batch }, parse });
  }
}

export async function removeFiles(ask: Ask, folder: string, paths: string[]): Promise<void> {
  const outside = paths.find((path) => !isInside(path));
  if (outside !== undefined) throw new Error(`${JSON.stringify(outside)} is not a path inside ${folder}.`);
  for (const batch of paths.length > 0 ? batches(paths, () => 0) : [[]]) {
    await ask({ call: { op: "remove", folder, paths: batch }, parse: () => null });
  }
}

function* splitIntoChunks(entries: FileEntry[], stream: StreamBlob): Generator<EntryChunk> {
  const firstNames = new Map<string, string>();
  for (const entry of entries) {
    const { path } = entry;
    if (entry.type === "folder") yield { type: "folder", path };
    if (entry.type === "link") yield { type: "link", path, target: entry.target };
    if (entry.type === "skipped" && entry.special !== undefined && entry.special !== "unknown") {
      yield { type: entry.special, path };
    }
    if (entry.type === "skipped" && entry.size !== undefined) yield { type: "hole", path, size: entry.size };
    if (entry.type !== "file") continue;
    const group = entry.hardLink === undefined ? null : `${entry.sha256} ${entry.hardLink}`;
    const target = group === null ? undefined : firstNames.get(group);
    if (target !== undefined) {
      yield { type: "hard-link", path, target };
      continue;
    }
    if (group !== null) firstNames.set(group, path);
    let type: "file" | "more" = "file";
    for (const content of stream(entry.sha256)) {
      yield { type, path, size: content.length, sparse: entry.sparse, content };
      type = "more";
    }
    if (type === "file") yield { type, path, size: 0 };
  }
}

function getAttributes(entry: FileEntry): Attributes[] {
  if (entry.type === "skipped") return [];
  const { path, mtime = null, owner } = entry;
  return [{ path, mode: entry.type === "link" ? null : modeOf(entry), mtime, owner }];
}

// Lists a folder's repositories as format 2 did, so that the folder still matches a lock of that format.
import { byPath, type FileEntry } from "../../base/files.ts";
import { type GitObject, hashGitObject, MODES, parseLineage, readTree, withLineage } from "../../base/git/objects.ts";
import { PackReader } from "../../base/git/pack.ts";
import { byCodeUnit } from "../../base/values.ts";
import type { Contents } from "../../folders/contents.ts";
import { isHistoryPack, isRepository, readRepository, writeRepository } from "../../format/repository.ts";
import { withInlineHistory } from "./encoding.ts";

/** `files` is the folder as it is on the disk, and `current` is the same folder with today's repositories. */
export function withFormat2Repositories(files: FileEntry[], current: FileEntry[], contents: Contents): FileEntry[] {
  const present = new Set(files.map(({ path }) => path));
  const markers = current.flatMap((marker) => {
    if (marker.type !== "file" || !isRepository(marker)) return [];
    const objects = new Map<string, GitObject>();
    for (const entry of current.filter(isHistoryPack)) {
      if (entry.type !== "file" || !entry.path.startsWith(`${marker.path}/`) || !entry.path.endsWith(".pack")) continue;
      for (const object of new PackReader(contents.read(entry.sha256)).objects())
        objects.set(hashGitObject(object), object);
    }
    const { head, submodules, ...header } = readRepository(contents.read(marker.sha256));
    const { tree, parents: named } = parseLineage(head ?? "");
    const parents = named.filter((id) => objects.has(id));
    const { history, shallow } = inFormat2Order(objects, parents, new Set(header.shallow));
    const tracked = header.tracked.filter((path) => present.has(marker.path.slice(0, -".git".length) + path));
    const line = writeRepository({ head: head && withLineage(head, { tree, parents }), shallow, tracked, submodules });
    return contents.file(marker.path, withInlineHistory(line, history));
  });
  return [...files, ...markers].sort(byPath);
}

/** The objects are grouped by the path at which each was first found, with the newest version first. */
function inFormat2Order(
  objects: Map<string, GitObject>,
  tips: string[],
  isShallow: Set<string>,
): { history: GitObject[]; shallow: string[] } {
  const versions = new Map<string, GitObject[]>();
  const added = new Set<string>();
  const add = (id: string, path: string): void => {
    const object = objects.get(id);
    if (!object || added.has(id)) return;
    added.add(id);
    for (const entry of object.type === "tree" ? readTree(object.content) : []) {
      if (entry.mode !== MODES.commit) add(entry.id, `${path}${entry.name}${entry.mode === MODES.tree ? "/" : ""}`);
    }
    const key = `${object.type} ${path}`;
    if (!versions.get(key)?.push(object)) versions.set(key, [object]);
  };
  const shallow: string[] = [];
  const pending = [...tips];
  for (let id = pending.at(-1); id !== undefined; id = pending.at(-1)) {
    const { tree, parents } = parseLineage(objects.get(id)?.content.toString("latin1") ?? "");
    const waiting = isShallow.has(id) ? [] : parents.filter((parent) => objects.has(parent) && !added.has(parent));
    pending.push(...waiting);
    if (waiting.length > 0) continue;
    pending.pop();
    if (isShallow.has(id) && !added.has(id)) shallow.push(id);
    add(tree, "");
    add(id, "");
  }
  const all = [...versions].sort(([a], [b]) => byCodeUnit(a, b)).flatMap(([, list]) => list.toReversed());
  const isBlob = ({ type }: GitObject): boolean => type === "blob";
  return { history: [...all.filter((object) => !isBlob(object)), ...all.filter(isBlob)], shallow };
}

// Compares the listed files of a work tree with its last commit, so that a clean checkout keeps that commit's id.
import type { FileEntry } from "../base/files.ts";
import type { IsIgnored } from "../base/git/ignored.ts";
import { hashGitObject, MODES } from "../base/git/objects.ts";
import { withAncestors } from "../base/paths.ts";
import type { Conversion } from "../format/repository.ts";
import type { Contents, ListedFile } from "./contents.ts";
import { findConversions, isBlob } from "./conversions.ts";
import type { Committed, HostRepository } from "./git.ts";
import { isClutter } from "./left-out.ts";

export interface Comparison {
  /** Entries to lay over the listing: committed clutter, and links and modes that the user's disk cannot hold. */
  restored: FileEntry[];
  converted: Conversion[];
  /** The paths that were added, changed or deleted since the commit. */
  uncommitted: string[];
}

export interface WorkTreeFiles {
  /** Without the contents of nested repositories. */
  entries: FileEntry[];
  /** Without the paths that are taken out of the history. */
  committed: Committed[];
  isIgnored: IsIgnored;
}

export function compareWithHead(repository: HostRepository, files: WorkTreeFiles, contents: Contents): Comparison {
  const { entries, committed, isIgnored } = files;
  const listed = new Map(entries.map((entry) => [entry.path, entry]));
  const [lacksModes, lacksLinks] = ["core.fileMode", "core.symlinks"].map((name) => repository.isTurnedOff(name));
  const restored: FileEntry[] = [];
  const uncommitted = new Set<string>();
  const differing: (ListedFile & Pick<Committed, "id">)[] = [];
  for (const { path, mode, id } of committed) {
    const entry = listed.get(path);
    const executable = (mode & 0o100) !== 0;
    listed.delete(path);
    if (mode === MODES.commit) {
      if (entry?.type !== "folder") uncommitted.add(path);
    } else if (!entry && mode !== MODES.link && [...withAncestors([path])].some(isClutter)) {
      const folders = [...withAncestors([path])].slice(1);
      restored.push(...folders.map((folder): FileEntry => ({ type: "folder", path: folder, mode: 0o755 })));
      restored.push(contents.file(path, repository.read(id).content, executable));
    } else if (mode === MODES.link && entry?.type === "file" && lacksLinks && isBlob(entry, id, contents)) {
      restored.push({ type: "link", path, target: contents.read(entry.sha256).toString() });
    } else if (mode === MODES.link || entry?.type !== "file") {
      const target = entry?.type === "link" && mode === MODES.link && Buffer.from(entry.target);
      if (!target || hashGitObject({ type: "blob", content: target }) !== id) uncommitted.add(path);
    } else {
      if (entry.executable !== executable && !lacksModes) uncommitted.add(path);
      else if (entry.executable !== executable)
        restored.push({ ...entry, executable, mode: executable ? 0o755 : 0o644 });
      if (!isBlob(entry, id, contents)) differing.push({ ...entry, id });
    }
  }
  const converted = findConversions(repository, differing, contents);
  const isConverted = new Set(converted.map(({ path }) => path));
  for (const { path } of differing) if (!isConverted.has(path)) uncommitted.add(path);
  for (const { type, path } of listed.values()) if (type !== "folder" && !isIgnored(path)) uncommitted.add(path);
  return { restored, converted, uncommitted: [...uncommitted] };
}

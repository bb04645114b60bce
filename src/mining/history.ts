// Walks a repository's history from the newest commit, and says what each commit changed.
import type { HostRepository } from "../folders/git.ts";
import { type Role, roleOf } from "./paths.ts";

export interface Commit {
  id: string;
  parents: string[];
  author: string;
  /** In seconds since 1970. */
  time: number;
  message: string;
}

export interface Change {
  path: string;
  role: Role;
  isDeleted: boolean;
  /** The lines that were added or removed. */
  lines: number;
}

export interface HistoryEntry {
  commit: Commit;
  /** For a merge, the commits that it brings in, from the oldest to the newest. */
  branch: Commit[];
  /** The merge brings in a line of development with many separate changes. These follow as entries of their own. */
  isSync: boolean;
}

const LONG_LIVED_BRANCH =
  /^Merge (remote-tracking )?(branch )?'?([\w.-]+\/)?(main|master|trunk|stable|develop)\b(?![/-])/;
const FIELDS = ["%H", "%P", "%an <%ae>", "%ct", "%B"];

/** Yields at most `most` first parents of `range`, which is a list of revisions for `git log`, back to the time `since`. */
export function* walkHistory(
  repository: HostRepository,
  range: string[],
  most: number,
  since: number,
): Generator<HistoryEntry> {
  for (const commit of readLog(repository, ["--first-parent", `--max-count=${most}`, ...range])) {
    if (commit.time < since) continue;
    const [parent, ...merged] = commit.parents;
    const side = [...merged, `^${parent}`];
    const branch = merged.length > 0 ? readLog(repository, ["--topo-order", "--reverse", ...side]) : [];
    const ids = new Set(branch.map(({ id }) => id));
    const hasMerges = branch.some(({ parents }) => parents.length > 1 && parents.every((id) => ids.has(id)));
    const isSync = merged.length > 0 && (hasMerges || LONG_LIVED_BRANCH.test(commit.message));
    yield { commit, branch, isSync };
    if (isSync) yield* walkHistory(repository, side, most, since);
  }
}

export function subjectOf({ message }: Commit): string {
  return message.split("\n", 1)[0] ?? "";
}

function readLog(repository: HostRepository, args: string[]): Commit[] {
  const fields = repository.run(["log", "-z", `--format=${FIELDS.join("%x00")}`, ...args, "--"]).split("\0");
  return Array.from({ length: Math.floor(fields.length / FIELDS.length) }, (_, index) => {
    const [id = "", parents = "", author = "", time, message = ""] = fields.slice(
      index * FIELDS.length,
      (index + 1) * FIELDS.length,
    );
    return { id, parents: parents.match(/\w+/g) ?? [], author, time: Number(time), message };
  });
}

/** A renamed file counts as one deleted and one added. */
export function listChanges(repository: HostRepository, from: string, to: string): Change[] {
  const fields = repository.run(["diff-tree", "-r", "-z", "--raw", "--numstat", from, to]).split("\0");
  // Each file has two fields in the first part of the output, and one in the second.
  const length = Math.floor(fields.length / 3);
  return Array.from({ length }, (_, index) => {
    const isDeleted = (fields[2 * index] ?? "").endsWith(" D");
    const path = fields[2 * index + 1] ?? "";
    const [added, removed] = (fields[2 * length + index] ?? "").split("\t");
    return { path, role: roleOf(path), isDeleted, lines: Number(added) + Number(removed) || 0 };
  });
}

/** Returns the patch for these paths, which must not be empty. */
export function readPatch(repository: HostRepository, from: string, to: string, paths: string[]): Buffer {
  return repository.runForBytes(["--literal-pathspecs", "diff-tree", "-p", "--binary", from, to, "--", ...paths]);
}

export function addedLines(patch: string): string[] {
  return patch.split(/\r?\n/).flatMap((line) => (/^\+(?!\+\+ "?(b\/|\/dev\/null))/.test(line) ? line.slice(1) : []));
}

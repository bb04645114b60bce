// Finds the Git repositories in a workspace folder, and adds the file `.git` of each to its listing.
import { join, posix } from "node:path";
import { PInspectError, refuse } from "../base/errors.ts";
import { byPath, type FileEntry, type StreamBlob } from "../base/files.ts";
import { ignoredIn } from "../base/git/ignored.ts";
import { sha256 } from "../base/hash.ts";
import { entriesIn } from "../base/listings.ts";
import { emailsInRepository, type RepositoryHeader, writeRepository } from "../format/repository.ts";
import { HostRepository, isWorkTree } from "./git.ts";
import { type CredentialFilter, History } from "./history.ts";

export interface GitChoice {
  /** True makes the top folder a repository even if it is not one. False turns off all repositories. */
  git?: boolean | null;
  history?: boolean | null;
}

export interface GivenRepository {
  /** The path relative to the experiment's folder. */
  folder: string;
  commits: number;
  /** The email addresses of the authors and committers of the given history. */
  emails: string[];
  /** Paths that are left out because Git ignores them, but that earlier commits hold. They are relative to `folder`. */
  ignoredInHistory: string[];
}

interface EncodedRepository extends Pick<GivenRepository, "commits" | "ignoredInHistory"> {
  content: Buffer;
}

export interface RepositoryReading extends GitChoice, CredentialFilter {
  /** The real path of the experiment's folder. */
  root: string;
  /** The paths that are left out because Git ignores them. */
  ignored: readonly string[];
  streamBlob: StreamBlob;
  keep(sha256: string, content: Buffer): void;
  found(repository: GivenRepository): void;
}

interface WorkTree {
  real: string;
  name: string;
  /** The entries, with paths relative to this repository. */
  entries: FileEntry[];
}

function singleCommit(tracked: string[] = []): EncodedRepository {
  const header: RepositoryHeader = { head: null, shallow: [], tracked, submodules: [] };
  return { content: writeRepository(header), commits: 1, ignoredInHistory: [] };
}

export function withRepositories(
  top: string,
  name: string,
  listing: FileEntry[],
  reading: RepositoryReading,
): FileEntry[] {
  if (reading.git === false) return listing;
  const folders = ["", ...listing.flatMap(({ type, path }) => (type === "folder" ? `${path}/` : []))];
  const added = folders.flatMap((folder): FileEntry[] => {
    const real = join(top, folder, ".");
    const isRepository = isWorkTree(real);
    if (!isRepository && !(folder === "" && reading.git)) return [];
    const workTree = {
      real: real.replace(/\/$/, ""),
      name: posix.join(name, folder).replace(/\/$/, ""),
      entries: entriesIn(listing, folder),
    };
    const inside = (paths: readonly string[]): string[] =>
      paths.flatMap((path) => (path.startsWith(folder) ? path.slice(folder.length) : []));
    const own = {
      ...reading,
      include: inside(reading.include),
      ignored: inside(reading.ignored),
      leaveOut: (path: string) => reading.leaveOut(folder + path),
    };
    const { content, commits, ignoredInHistory } = isRepository ? encodeWorkTree(workTree, own) : singleCommit();
    const hash = sha256(content);
    reading.keep(hash, content);
    reading.found({ folder: workTree.name, commits, emails: emailsInRepository([content]), ignoredInHistory });
    return [
      { type: "file", path: `${folder}.git`, sha256: hash, size: content.length, executable: false, mode: 0o644 },
    ];
  });
  return [...listing, ...added].sort(byPath);
}

function encodeWorkTree(workTree: WorkTree, reading: RepositoryReading): EncodedRepository {
  try {
    const repository = new HostRepository(workTree.real, workTree.name);
    try {
      return encodeRepository(repository, workTree, reading);
    } finally {
      repository.close();
    }
  } catch (error) {
    // The files are enough for a single commit, as when Git is missing or a linked work tree was copied.
    if (reading.history || !(error instanceof PInspectError)) throw error;
    return singleCommit();
  }
}

function encodeRepository(
  repository: HostRepository,
  { name, entries }: WorkTree,
  reading: RepositoryReading,
): EncodedRepository {
  if (repository.head === null) return singleCommit();
  const committed = repository.files(repository.head);
  const isIgnored = ignoredIn(entries, reading.streamBlob);
  const presentPaths = new Set(entries.map(({ path }) => path));
  const tracked = committed.flatMap(({ path, isSubmodule }) =>
    presentPaths.has(path) && isIgnored(isSubmodule ? `${path}/` : path) ? path : [],
  );
  if (!reading.history) return singleCommit(tracked);

  if (!repository.belongsTo(reading.root)) {
    refuse(
      `${name}/.git points to a repository that does not list this folder as a work tree. Run "git worktree repair" there, or clone it.`,
    );
  }
  const submodules = committed
    .filter(
      ({ isSubmodule, path }) => isSubmodule && presentPaths.has(path) && entriesIn(entries, `${path}/`).length === 0,
    )
    .map(({ path, id }) => ({ path, id }));
  const history = new History(repository, repository.head, name, reading);
  const { head, shallow, commits } = history;
  const content = writeRepository({ head, shallow, tracked, submodules }, history.objects());
  return { content, commits, ignoredInHistory: reading.ignored.filter((path) => history.holds(path)) };
}

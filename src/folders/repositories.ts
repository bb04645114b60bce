// Finds the Git repositories in a workspace folder, and adds the file `.git` of each to its listing.
import { join, posix } from "node:path";
import { PInspectError, refuse } from "../base/errors.ts";
import { byPath, type FileEntry, type StreamBlob } from "../base/files.ts";
import { ignoredIn } from "../base/git/ignored.ts";
import { sha256 } from "../base/hash.ts";
import { entriesIn } from "../base/listings.ts";
import { emailsInRepository, type RepositoryHeader, writeRepository } from "../format/repository.ts";
import { HostRepository, isWorkTree } from "./git.ts";
import { type Credentials, History } from "./history.ts";

export interface GitChoice {
  /** True makes any folder a repository, and false none. */
  git?: boolean | null;
  history?: boolean | null;
}

export interface GivenRepository {
  /** Relative to the experiment's folder. */
  folder: string;
  commits: number;
  /** The email addresses of the authors and committers of the given history. */
  emails: string[];
  /** Paths that are left out because Git ignores them, but that earlier commits hold. They are relative to `folder`. */
  ignoredInHistory: string[];
}

interface Description extends Pick<GivenRepository, "commits" | "ignoredInHistory"> {
  content: Buffer;
}

export interface RepositoryReading extends GitChoice, Credentials {
  /** The real path of the experiment's folder. */
  root: string;
  /** The paths that are left out because Git ignores them. */
  ignored: readonly string[];
  streamBlob: StreamBlob;
  keep(sha256: string, content: Buffer): void;
  found(repository: GivenRepository): void;
}

interface Place {
  real: string;
  name: string;
  /** Relative to this repository. */
  entries: FileEntry[];
}

function singleCommit(tracked: string[] = []): Description {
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
    const isOne = isWorkTree(real);
    if (!isOne && !(folder === "" && reading.git)) return [];
    const place = {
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
    const { content, commits, ignoredInHistory } = isOne ? described(place, own) : singleCommit();
    const hash = sha256(content);
    reading.keep(hash, content);
    reading.found({ folder: place.name, commits, emails: emailsInRepository([content]), ignoredInHistory });
    return [
      { type: "file", path: `${folder}.git`, sha256: hash, size: content.length, executable: false, mode: 0o644 },
    ];
  });
  return [...listing, ...added].sort(byPath);
}

function described(place: Place, reading: RepositoryReading): Description {
  try {
    const repository = new HostRepository(place.real, place.name);
    try {
      return readFrom(repository, place, reading);
    } finally {
      repository.close();
    }
  } catch (error) {
    // The files are enough for a single commit, as when Git is missing or a linked work tree was copied.
    if (reading.history || !(error instanceof PInspectError)) throw error;
    return singleCommit();
  }
}

function readFrom(repository: HostRepository, { name, entries }: Place, reading: RepositoryReading): Description {
  if (repository.head === null) return singleCommit();
  const committed = repository.files(repository.head);
  const isIgnored = ignoredIn(entries, reading.streamBlob);
  const there = new Set(entries.map(({ path }) => path));
  const tracked = committed.flatMap(({ path, isSubmodule }) =>
    there.has(path) && isIgnored(isSubmodule ? `${path}/` : path) ? path : [],
  );
  if (!reading.history) return singleCommit(tracked);

  if (!repository.belongsTo(reading.root)) {
    refuse(
      `${name}/.git points to a repository that does not list this folder as a work tree. Run "git worktree repair" there, or clone it.`,
    );
  }
  const submodules = committed
    .filter(({ isSubmodule, path }) => isSubmodule && there.has(path) && entriesIn(entries, `${path}/`).length === 0)
    .map(({ path, id }) => ({ path, id }));
  const history = new History(repository, repository.head, name, reading);
  const { head, shallow, commits } = history;
  const content = writeRepository({ head, shallow, tracked, submodules }, history.objects());
  return { content, commits, ignoredInHistory: reading.ignored.filter((path) => history.holds(path)) };
}

// Lists the Git repositories of an experiment's workspaces, from their work trees or from single commits.
import { realpathSync } from "node:fs";
import { join, posix } from "node:path";
import { PInspectError, refuse } from "../base/errors.ts";
import { byPath, type FileEntry, withinAny } from "../base/files.ts";
import { ignoredIn } from "../base/git/ignored.ts";
import { MODES } from "../base/git/objects.ts";
import { entriesIn, overlayListings } from "../base/listings.ts";
import { withAncestors } from "../base/paths.ts";
import { byCodeUnit } from "../base/values.ts";
import { type RepositoryHeader, writeRepository } from "../format/repository.ts";
import { CommitLister } from "./commits.ts";
import type { Contents } from "./contents.ts";
import { HostRepository, isBareRepository, isWorkTree } from "./git.ts";
import type { GitIgnores } from "./git-ignores.ts";
import { HostHistory } from "./histories.ts";
import type { PathFilter } from "./left-out.ts";
import { compareWithHead } from "./work-trees.ts";

export interface GitChoice {
  /** True makes the top folder a repository even if it is not one. False turns off all repositories. */
  git?: boolean | null;
  history?: boolean | null;
}

export interface GivenRepository {
  /** The path relative to the experiment's folder. */
  folder: string;
  /** The length of the longest history that is given. */
  commits: number;
  /** The ids of the commits that `commit` names. */
  at: string[];
  /** The email addresses of the authors and committers of the given history. */
  emails: string[];
  /** Paths that are left out because Git ignores them, but that earlier commits hold. They are relative to `folder`. */
  ignoredInHistory: string[];
  /** The uncommitted and left-out paths because of which the given history has other commit ids than the original. */
  idsChangedBy: string[];
}

/** A folder, and how the repositories in it are given. */
export interface RepositoryRequest extends GitChoice {
  real: string;
  /** The path relative to the experiment's folder. */
  name: string;
  filter: PathFilter;
}

/** What has been read of one repository with one filter. */
interface Reading {
  name: string;
  lister?: CommitLister;
  history?: HostHistory;
  commits: number;
  at: Set<string>;
  ignored: string[];
  changed: Set<string>;
}

/** One instance serves all the workspaces of an experiment, so that each commit, tree and file is read once. */
export class HostRepositories {
  readonly #root: string;
  readonly #ignores: GitIgnores;
  readonly #contents: Contents;
  readonly #opened = new Map<string, HostRepository>();
  readonly #readings = new Map<string, Reading>();

  /** `root` is the real path of the experiment's folder. */
  constructor(root: string, ignores: GitIgnores, contents: Contents) {
    this.#root = root;
    this.#ignores = ignores;
    this.#contents = contents;
  }

  get given(): GivenRepository[] {
    const given = [...this.#readings.values()].filter(({ commits }) => commits > 0);
    return given
      .map(({ name, commits, at, history, lister, ignored, changed }) => ({
        folder: name,
        commits,
        at: [...at],
        emails: [...(history?.emails ?? [])].sort(),
        ignoredInHistory: ignored.filter((path) => history?.holds(path)),
        idsChangedBy: history ? [...new Set([...changed, ...history.leftOut, ...(lister?.leftOut ?? [])])].sort() : [],
      }))
      .sort((a, b) => byCodeUnit(a.folder, b.folder) || a.commits - b.commits);
  }

  /** The committed paths that are not given, relative to the experiment's folder. */
  get leftOut(): string[] {
    return [...this.#readings.values()].flatMap(({ name, history, lister }) =>
      [...(history?.leftOut ?? []), ...(lister?.leftOut ?? [])].map((path) => posix.join(name, path)),
    );
  }

  /** Whether a history that has been given for this request holds the path. */
  holds(request: RepositoryRequest, path: string): boolean {
    return this.#reading(request).history?.holds(path) === true;
  }

  /** Lists the files of a commit, with its repository. `extra` are files from the disk that Git ignores. */
  atCommit(
    request: RepositoryRequest,
    revision: string,
    extra: (committed: FileEntry[]) => FileEntry[] = () => [],
  ): FileEntry[] {
    const { real, name, filter } = request;
    if (!this.#opened.has(real) && !isWorkTree(real) && !isBareRepository(real)) {
      refuse(`${name} is not the root of a Git repository. Name the folder that contains .git, or remove \`commit\`.`);
    }
    const repository = this.#open(request);
    const commit =
      repository.findCommit(revision) ??
      refuse(
        `${name} has no commit ${revision}, or more than one. Check the id or give more of it, or run "git fetch" there.`,
      );
    const reading = this.#reading(request);
    reading.lister ??= new CommitLister(repository, filter, this.#contents);
    const { entries, submodules, tracked, converted } = reading.lister.list(commit);
    const added = extra(entries);
    const inner = submodules.map(({ path, id }) => this.#submodule(request, path, id));
    const files = overlayListings([...entries, ...inner.flat()].sort(byPath), added);
    if (request.git === false) return files;
    reading.at.add(commit);
    if (!request.history) return [...files, ...this.#repositoryData(request, null, { tracked })].sort(byPath);
    const isIgnored = ignoredIn(added.length > 0 ? files : [], (hash) => this.#contents.streamBlob(hash));
    const header = {
      tracked,
      converted,
      submodules: submodules.filter((_, index) => inner[index]?.length === 0),
      untracked: added.flatMap(({ type, path }) => (type === "folder" || isIgnored(path) ? [] : path)),
    };
    return [...files, ...this.#repositoryData(request, commit, header)].sort(byPath);
  }

  /** Adds the repositories that are in a folder on the disk to its listing. Git ignores the paths in `ignored`. */
  inFolder(request: RepositoryRequest, listing: FileEntry[], ignored: string[]): FileEntry[] {
    if (request.git === false) return listing;
    const folders = listing.flatMap(({ type, path }) => (type === "folder" ? `${path}/` : []));
    const workTrees = ["", ...folders].filter((folder) => isWorkTree(join(request.real, folder)));
    const inside = (folder: string, paths: string[]): string[] =>
      paths.flatMap((path) => (path.startsWith(folder) && path !== folder ? path.slice(folder.length) : []));
    const added = workTrees.flatMap((folder) => {
      const own = within(request, folder);
      this.#reading(own).ignored = inside(folder, ignored);
      return withPrefix(folder, this.#workTree(own, entriesIn(listing, folder), inside(folder, workTrees)));
    });
    if (request.git && workTrees[0] !== "") added.push(...this.#repositoryData(request, null, {}));
    if (added.length === 0) return listing;
    // A restored file or link replaces what is on the disk, but a folder keeps its own mode.
    const merged = new Map(listing.map((entry) => [entry.path, entry]));
    for (const entry of added) if (entry.type !== "folder" || !merged.has(entry.path)) merged.set(entry.path, entry);
    return [...merged.values()].sort(byPath);
  }

  /** Returns the entries to add. `nested` are the folders of the repositories inside it. */
  #workTree(request: RepositoryRequest, listing: FileEntry[], nested: string[]): FileEntry[] {
    try {
      const repository = this.#open(request);
      const { head } = repository;
      if (head === null) return this.#repositoryData(request, null, {});
      const all = repository.files(head);
      const isIgnored = ignoredIn(listing, (hash) => this.#contents.streamBlob(hash));
      const present = new Set(listing.map(({ path }) => path));
      const findTracked = (): string[] =>
        all.flatMap(({ path, mode }) =>
          present.has(path) && isIgnored(mode === MODES.commit ? `${path}/` : path) ? path : [],
        );
      if (!request.history) return this.#repositoryData(request, null, { tracked: findTracked() });

      if (!repository.belongsTo(this.#root)) {
        refuse(
          `${request.name}/.git points to a repository that does not list this folder as a work tree. Run "git worktree repair" there, or clone it.`,
        );
      }
      const isHidden = (path: string): boolean =>
        [...withAncestors([path])].some((one) => request.filter.hidesCommitted(one === path ? one : `${one}/`));
      const committed = all.filter(({ path }) => present.has(path) || !isHidden(path));
      const isNested = withinAny(nested.map((folder) => folder.slice(0, -1)));
      const entries = listing.filter(({ path }) => !isNested(posix.dirname(path)));
      const isIgnoredHere = this.#ignores.within(request.real);
      const { restored, converted, uncommitted } = compareWithHead(
        repository,
        { entries, committed, isIgnored: isIgnoredHere },
        this.#contents,
      );
      const { changed } = this.#reading(request);
      const kept = new Set(committed);
      for (const path of [...uncommitted, ...all.flatMap((one) => (kept.has(one) ? [] : one.path))]) changed.add(path);
      for (const { path } of restored) present.add(path);
      const submodules = committed
        .filter(
          ({ mode, path }) => mode === MODES.commit && present.has(path) && entriesIn(listing, `${path}/`).length === 0,
        )
        .map(({ path, id }) => ({ path, id }));
      const isIncluded = withinAny(request.filter.included);
      const untracked = entries.flatMap(({ type, path }) =>
        type !== "folder" && isIncluded(path) && isIgnoredHere(path) && !isIgnored(path) ? path : [],
      );
      const header = { tracked: findTracked(), submodules, converted, untracked };
      return [...restored, ...this.#repositoryData(request, head, header)];
    } catch (error) {
      // The files are enough for a single commit, as when Git is missing or a linked work tree was copied.
      if (request.history || !(error instanceof PInspectError)) throw error;
      return this.#repositoryData(request, null, {});
    }
  }

  /** Like a fresh clone, it gives an empty folder for a submodule that is not checked out in the user's repository. */
  #submodule(request: RepositoryRequest, path: string, commit: string): FileEntry[] {
    const own = within(request, `${path}/`);
    if (!isWorkTree(own.real) || realpathSync.native(own.real) !== own.real) return [];
    return withPrefix(`${path}/`, this.atCommit(own, commit));
  }

  /** Returns the file `.git`, and the packs of the history behind `commit` unless that is null. */
  #repositoryData(request: RepositoryRequest, commit: string | null, header: Partial<RepositoryHeader>): FileEntry[] {
    const reading = this.#reading(request);
    if (commit !== null) reading.history ??= new HostHistory(this.#open(request), request.filter, this.#contents);
    const { commits = 1, packs = [], ...history } = (commit !== null && reading.history?.behind(commit)) || {};
    reading.commits = Math.max(reading.commits, commits);
    return [this.#contents.file(".git", writeRepository({ ...header, ...history })), ...packs];
  }

  #open({ real, name }: RepositoryRequest): HostRepository {
    const repository = this.#opened.get(real) ?? new HostRepository(real, name);
    this.#opened.set(real, repository);
    return repository;
  }

  #reading({ real, name, filter, history }: RepositoryRequest): Reading {
    const key = JSON.stringify([real, filter.key, history === true]);
    const reading = this.#readings.get(key) ?? { name, commits: 0, at: new Set(), ignored: [], changed: new Set() };
    this.#readings.set(key, reading);
    return reading;
  }
}

/** `folder` is empty or ends with a slash. */
function within(request: RepositoryRequest, folder: string): RepositoryRequest {
  const path = folder.slice(0, -1);
  const name = posix.join(request.name, path).replace(/(?<=.)\/$/, "");
  return { ...request, real: join(request.real, path), name, filter: request.filter.within(folder) };
}

function withPrefix(folder: string, entries: FileEntry[]): FileEntry[] {
  return folder === "" ? entries : entries.map((entry) => ({ ...entry, path: folder + entry.path }));
}

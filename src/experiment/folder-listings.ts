// Lists the folders and commits that an experiment names, each only once, and remembers what was left out of them.
import { lstatSync } from "node:fs";
import { join, posix } from "node:path";
import { PInspectError } from "../base/errors.ts";
import { type FileEntry, withinAny } from "../base/files.ts";
import { withAncestors } from "../base/paths.ts";
import { describeReadError } from "../base/read.ts";
import { printable } from "../base/text.ts";
import { byCodeUnit } from "../base/values.ts";
import { Contents } from "../folders/contents.ts";
import { listEntries } from "../folders/disk.ts";
import { GitIgnores } from "../folders/git-ignores.ts";
import { isClutter, PathFilter } from "../folders/left-out.ts";
import { type GitChoice, type GivenRepository, HostRepositories } from "../folders/repositories.ts";
import { walkFolder } from "../folders/walk.ts";
import { isRepository, isRepositoryData } from "../format/repository.ts";
import { withFormat2Repositories } from "../legacy/repositories/listing.ts";
import type { Path, Problem } from "./problems.ts";

/** How a workspace is given, apart from its `include`. */
export interface WorkspaceChoice extends GitChoice {
  commit?: string | null;
  exclude?: string[] | null;
}

/** Says how a folder is to be read. */
export interface FolderRequest extends WorkspaceChoice {
  real: string;
  name: string;
  include: string[];
  /** The setting that names the folder. */
  path: Path;
}

interface ListingOrigin {
  request: FolderRequest;
  /** The paths that were left out but could be included, relative to the folder. */
  leftOut: string[];
  /** The listing without its repositories. */
  files: FileEntry[];
}

export class FolderListings {
  readonly contents = new Contents();
  readonly #ignores: GitIgnores;
  readonly #repositories: HostRepositories;
  readonly #listings = new Map<string, FileEntry[]>();
  readonly #filters = new Map<string, PathFilter>();
  readonly #origins = new Map<unknown[], ListingOrigin>();
  readonly #emptied = new Map<FolderRequest, Problem>();
  readonly #givenByLock = new Set<string>();
  readonly #leftOut = new Set<string>();

  /** `root` is the real path of the experiment's folder. */
  constructor(root: string) {
    this.#ignores = new GitIgnores(root);
    this.#repositories = new HostRepositories(root, this.#ignores, this.contents);
  }

  /** The paths in the folders that are not given, relative to the experiment's folder. */
  get leftOut(): string[] {
    const given = new Set(this.repositories.map(({ folder }) => `${folder}/.git`));
    const all = new Set([...this.#leftOut, ...this.#repositories.leftOut]);
    return [...all].filter((path) => !given.has(path)).sort(byCodeUnit);
  }

  /** The paths that `asLocked` included although they are in `leftOut`. */
  get givenByLock(): string[] {
    return [...this.#givenByLock].sort(byCodeUnit);
  }

  /** The folders of which Git ignores every file. An existing lock may give those files, so this is not an error yet. */
  get emptied(): Problem[] {
    return [...this.#emptied.values()];
  }

  /** The folders that arrive as Git repositories. */
  get repositories(): GivenRepository[] {
    return this.#repositories.given;
  }

  /** `locked` are paths to give even if they would be left out. */
  list(request: FolderRequest, locked: string[] = []): FileEntry[] {
    const { real, include, exclude, commit, git, history } = request;
    const key = JSON.stringify([real, include, exclude, commit, git, history, locked]);
    const listing = this.#listings.get(key) ?? (commit ? this.#commit(request, commit) : this.#folder(request, locked));
    this.#listings.set(key, listing);
    return listing;
  }

  /** Whether the listing of a request gives a path, among its files or in an earlier commit. */
  gives(request: FolderRequest, path: string): boolean {
    const isListed = this.list(request).some((entry) => entry.path === path && !isRepositoryData(entry));
    return isListed || this.#repositories.holds({ ...request, filter: this.#filter(request) }, path);
  }

  /** Takes a listing that `list` returned, and adds the `locked` entries that it left out or stores differently. */
  asLocked(listing: FileEntry[], locked: FileEntry[]): FileEntry[] {
    const wider = this.#withPaths(listing, locked);
    const origin = this.#origins.get(wider);
    if (!origin?.request.history) return wider;
    const markers = new Set(
      locked.flatMap((entry) => (entry.type === "file" && isRepository(entry) ? entry.sha256 : [])),
    );
    const matches = (entries: FileEntry[]): boolean =>
      entries.every((entry) => entry.type !== "file" || !isRepository(entry) || markers.has(entry.sha256));
    if (markers.size === 0 || (matches(wider) && wider.length <= locked.length)) return wider;
    const earlier = withFormat2Repositories(origin.files, wider, this.contents);
    return matches(earlier) ? earlier : wider;
  }

  #withPaths(listing: FileEntry[], locked: FileEntry[]): FileEntry[] {
    const origin = this.#origins.get(listing);
    if (!origin) return listing;
    const { request, leftOut } = origin;
    const wanted = locked.map(({ path }) => path).filter(withinAny(leftOut));
    if (wanted.length === 0) return listing;
    try {
      const wider = this.list(request, wanted);
      const given = new Set(wider.map(({ path }) => path));
      for (const path of leftOut) if (given.has(path)) this.#givenByLock.add(posix.join(request.name, path));
      this.#emptied.delete(request);
      return wider;
    } catch (error) {
      throw new PInspectError("input", printable(describeReadError(request.name, error)), { cause: error });
    }
  }

  #folder(request: FolderRequest, locked: string[]): FileEntry[] {
    const { real, name, include } = request;
    const filter = this.#filter(request);
    const isExcluded = (path: string): boolean => filter.excludes(path);
    const { given, leftOut, ignored, excluded } = walkFolder(real, name, {
      ignores: this.#ignores,
      include,
      locked,
      isExcluded,
    });
    for (const path of [...leftOut, ...excluded]) this.#leftOut.add(posix.join(name, path));
    if (ignored.length > 0 && given.every(({ stats }) => stats.isDirectory())) {
      const message = `Git ignores every file in ${name}, so it would be empty. List the files that you want under \`include\`, such as ${ignored[0]}.`;
      this.#emptied.set(request, { path: request.path, message });
    }
    const files = listEntries(real, name, given, this.contents.keep);
    const listing = this.#repositories.inFolder({ ...request, filter }, files, ignored);
    this.#origins.set(listing, { request, leftOut: leftOut.filter((path) => !isClutter(path)), files });
    return listing;
  }

  #commit(request: FolderRequest, commit: string): FileEntry[] {
    return this.#repositories.atCommit({ ...request, filter: this.#filter(request) }, commit, (committed) => {
      const missing = request.include.filter((path) => !committed.some((entry) => entry.path === path));
      return missing.length > 0 ? this.#ignoredFiles(request, missing) : [];
    });
  }

  /** Lists these paths of the work tree if Git ignores them. Any other path could be the work of a later commit. */
  #ignoredFiles(request: FolderRequest, paths: string[]): FileEntry[] {
    const { real, name } = request;
    const key = JSON.stringify([real, paths, request.exclude]);
    const known = this.#listings.get(key);
    if (known) return known;
    const isIgnored = this.#ignores.within(real);
    const include = paths.filter((path) => {
      const stats = path.split("/")[0] !== ".." && lstatSync(join(real, path), { throwIfNoEntry: false });
      return stats && isIgnored(stats.isDirectory() ? `${path}/` : path);
    });
    const [isIncluded, onTheWay, filter] = [withinAny(include), withAncestors(include), this.#filter(request)];
    const isExcluded = (path: string): boolean =>
      filter.excludes(path) || !(isIncluded(path) || onTheWay.has(path.replace(/\/$/, "")));
    const { given } = walkFolder(real, name, { ignores: this.#ignores, include, locked: [], isExcluded });
    const listing = listEntries(real, name, given, this.contents.keep);
    this.#listings.set(key, listing);
    return listing;
  }

  /** Equal filters are one object, which remembers its answers. */
  #filter({ include, exclude }: FolderRequest): PathFilter {
    const filter = new PathFilter(include, exclude ?? []);
    if (!this.#filters.has(filter.key)) this.#filters.set(filter.key, filter);
    return this.#filters.get(filter.key) ?? filter;
  }
}

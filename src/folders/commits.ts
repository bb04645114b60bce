// Lists the files of a commit as a fresh clone on Linux would have them. It does not look at the work tree.
import { existsSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { refuse } from "../base/errors.ts";
import type { FileEntry } from "../base/files.ts";
import { folderOf, ignoredIn } from "../base/git/ignored.ts";
import { MODES } from "../base/git/objects.ts";
import { remembering, withAncestors } from "../base/paths.ts";
import type { Conversion } from "../format/repository.ts";
import type { Contents, ListedFile } from "./contents.ts";
import { checkOut, findTreatments, lfsHashOf, toConversion } from "./conversions.ts";
import type { Committed, HostRepository } from "./git.ts";
import type { PathFilter } from "./left-out.ts";
import { checkFolderSize } from "./limits.ts";

export interface CommitListing {
  /** The files, links and folders. A submodule is an empty folder. */
  entries: FileEntry[];
  /** Paths that are committed although a .gitignore names them. */
  tracked: string[];
  converted: Conversion[];
  submodules: Pick<Committed, "path" | "id">[];
}

interface CheckedOut {
  entry: FileEntry;
  conversion?: Conversion | undefined;
}

/** What is known about the commits that have the same .gitattributes files. */
interface AttributeCache {
  /** By mode, id and path. */
  files: Map<string, CheckedOut>;
  /** The same, by the items that commits share, which is quicker to look up. */
  byItem: Map<Committed, CheckedOut>;
  /** The paths whose attributes ask for nothing. */
  unconverted: Set<string>;
}

/** One instance serves every commit of a repository that is given with the same filter. The listings share entries. */
export class CommitLister {
  /** The committed paths that the filter has left out so far. */
  readonly leftOut = new Set<string>();
  readonly #repository: HostRepository;
  readonly #filter: PathFilter;
  readonly #contents: Contents;
  readonly #hidden = new Map<string, boolean>();
  readonly #folders = new Map<string, FileEntry>();
  readonly #byAttributes = new Map<string, AttributeCache>();
  readonly #byIgnoreFiles = new Map<string, (path: string) => boolean>();

  constructor(repository: HostRepository, filter: PathFilter, contents: Contents) {
    this.#repository = repository;
    this.#filter = filter;
    this.#contents = contents;
  }

  list(commit: string): CommitListing {
    const all = this.#repository.files(commit);
    const kept = all.filter(({ path, mode }) => !this.#isHidden(mode === MODES.commit ? `${path}/` : path));
    const submodules = kept.filter(({ mode }) => mode === MODES.commit).map(({ path, id }) => ({ path, id }));
    const files = this.#checkOut(
      commit,
      kept.filter(({ mode }) => mode !== MODES.commit),
      all.filter(({ path }) => path.endsWith(".gitattributes")),
    );
    const entries = files.map(({ entry }) => entry);
    const bytes = entries.reduce((sum, entry) => sum + (entry.type === "file" ? entry.size : 0), 0);
    checkFolderSize(this.#repository.name, entries.length, bytes);
    const isIgnored = this.#ignoreRules(entries.filter(({ path }) => path.endsWith(".gitignore")));
    const parents = kept.map(({ path, mode }) => (mode === MODES.commit ? path : folderOf(path).slice(0, -1)));
    return {
      entries: [...[...withAncestors(parents)].map((path) => this.#folder(path)), ...entries],
      tracked: kept
        .filter(({ path, mode }) => isIgnored(mode === MODES.commit ? `${path}/` : path))
        .map(({ path }) => path),
      converted: files.flatMap(({ conversion }) => conversion ?? []),
      submodules,
    };
  }

  #isHidden(path: string): boolean {
    const known = this.#hidden.get(path);
    if (known !== undefined) return known;
    const parent = folderOf(path);
    const isParentHidden = parent !== "" && this.#isHidden(parent);
    const isHidden = isParentHidden || this.#filter.hidesCommitted(path);
    if (isHidden && !isParentHidden) this.leftOut.add(path.replace(/\/$/, ""));
    if (!isHidden && /(^|\/)(\.git|\.\.?)\/?$|\uFFFD/i.test(path)) {
      this.#refuse(path, "has a name that is not UTF-8, or that Git would not check out");
    }
    this.#hidden.set(path, isHidden);
    return isHidden;
  }

  #folder(path: string): FileEntry {
    const entry = this.#folders.get(path) ?? { type: "folder", path, mode: 0o755 };
    this.#folders.set(path, entry);
    return entry;
  }

  #ignoreRules(ignoreFiles: FileEntry[]): (path: string) => boolean {
    const key = JSON.stringify(ignoreFiles);
    const known = this.#byIgnoreFiles.get(key);
    if (known) return known;
    const isIgnored = remembering(ignoredIn(ignoreFiles, (hash) => this.#contents.streamBlob(hash)));
    this.#byIgnoreFiles.set(key, isIgnored);
    return isIgnored;
  }

  #checkOut(commit: string, files: Committed[], attributeFiles: Committed[]): CheckedOut[] {
    const cache = this.#attributeCache(attributeFiles);
    const { byItem } = cache;
    const keyOf = ({ mode, id, path }: Committed): string => `${mode} ${id} ${path}`;
    const unseen = files.filter((file) => !byItem.has(file));
    const added = unseen.filter((file) => !cache.files.has(keyOf(file)));
    const asked = added.filter(
      ({ path, mode }) => attributeFiles.length > 0 && mode !== MODES.link && !cache.unconverted.has(path),
    );
    const treatments = findTreatments(
      this.#repository,
      commit,
      asked.map(({ path }) => path),
    );
    const converting = [...treatments].flatMap(([path, treatment]) => (treatment === "convert" ? path : []));
    const converted = new Map(
      checkOut(this.#repository, commit, converting).map((bytes, at) => [converting[at], bytes]),
    );
    for (const file of added) {
      const treatment = treatments.get(file.path);
      if (treatment === "none") cache.unconverted.add(file.path);
      cache.files.set(keyOf(file), this.#entry(file, treatment === "lfs", converted.get(file.path)));
    }
    for (const file of unseen) byItem.set(file, cache.files.get(keyOf(file)) as CheckedOut);
    return files.map((file) => byItem.get(file) as CheckedOut);
  }

  #attributeCache(attributeFiles: Committed[]): AttributeCache {
    const key = JSON.stringify(attributeFiles);
    const cache = this.#byAttributes.get(key) ?? { files: new Map(), byItem: new Map(), unconverted: new Set() };
    this.#byAttributes.set(key, cache);
    return cache;
  }

  #entry({ path, mode, id }: Committed, isLfs: boolean, converted: Buffer | undefined): CheckedOut {
    const read = (): Buffer => this.#repository.read(id).content;
    const blob = read();
    if (mode === MODES.link) {
      const target = blob.toString();
      if (posix.isAbsolute(target) || posix.join(posix.dirname(path), target).split("/")[0] === "..") {
        this.#refuse(path, "is a link that points outside the repository");
      }
      return { entry: { type: "link", path, target } };
    }
    const executable = (mode & 0o100) !== 0;
    const lfsHash = isLfs ? lfsHashOf(blob) : undefined;
    if (!lfsHash && (!converted || converted.equals(blob)))
      return { entry: this.#contents.file(path, blob, executable, read) };
    const listed = this.#contents.file(path, converted ?? blob, executable);
    const entry: ListedFile = lfsHash ? { ...listed, sha256: lfsHash, size: this.#keepLfs(path, lfsHash) } : listed;
    return { entry, conversion: toConversion(entry, blob, this.#contents) };
  }

  /** Returns the size of the content. */
  #keepLfs(path: string, hash: string): number {
    const stored = join(this.#repository.commonDir, "lfs/objects", hash.slice(0, 2), hash.slice(2, 4), hash);
    if (!existsSync(stored))
      this.#refuse(path, 'is in Git LFS, and "git lfs fetch --all" has not downloaded this version');
    this.#contents.keep(hash, stored);
    return statSync(stored).size;
  }

  #refuse(path: string, fault: string): never {
    return refuse(`${posix.join(this.#repository.name, path)} ${fault}. Fix that, or leave it out with \`exclude\`.`);
  }
}

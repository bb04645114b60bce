// Packs the history of a repository on the host for a lock, without its credential files and excluded files.
import { zlibSync } from "fflate";
import { Cache } from "../base/cache.ts";
import { refuse } from "../base/errors.ts";
import type { FileEntry } from "../base/files.ts";
import { History } from "../base/git/history.ts";
import { emailsOf, type GitObject, parseLineage, withLineage } from "../base/git/objects.ts";
import { PackWriter } from "../base/git/pack.ts";
import { remembering } from "../base/paths.ts";
import { count } from "../base/text.ts";
import { MIB } from "../base/units.ts";
import type { RepositoryHeader } from "../format/repository.ts";
import type { Contents } from "./contents.ts";
import type { HostRepository } from "./git.ts";
import type { PathFilter } from "./left-out.ts";
import { FOLDER_LIMITS } from "./limits.ts";

/** A pack of less content than this is quick to write again. */
const MIN_CACHED_BYTES = 128 * 1024;

type PackFiles = ReturnType<PackWriter["finish"]>;

export interface PackedHistory extends Pick<RepositoryHeader, "head" | "shallow"> {
  /** Their paths start with `.git/`. */
  packs: FileEntry[];
  /** The number of commits, including the last. */
  commits: number;
}

/** One instance serves every commit of a repository that is given with the same filter. */
export class HostHistory {
  /** The email addresses in all the commits that have been packed. */
  readonly emails = new Set<string>();
  readonly #repository: HostRepository;
  readonly #contents: Contents;
  readonly #history: History;
  /** Whether each path of an earlier commit is left out. */
  readonly #paths = new Map<string, boolean>();
  readonly #packs = new Map<string[], FileEntry[]>();
  /** The ids of its objects fix every byte of a pack, so an entry cannot become stale. */
  readonly #cache = new Cache<PackFiles>("packs");
  readonly #counted = new Set<string>();
  #bytes = 0;

  constructor(repository: HostRepository, filter: PathFilter, contents: Contents) {
    this.#repository = repository;
    this.#contents = contents;
    const source = { shallow: repository.shallow, read: (id: string) => this.#read(id) };
    this.#history = new History(
      source,
      remembering((path) => filter.hidesCommitted(path), this.#paths),
    );
  }

  /** The paths that were taken out of earlier commits. */
  get leftOut(): string[] {
    return [...this.#paths].flatMap(([path, isLeftOut]) => (isLeftOut ? path.replace(/\/$/, "") : []));
  }

  /** Whether an earlier commit has a file or folder at this path that is not left out. */
  holds(path: string): boolean {
    return this.#paths.get(path) === false || this.#paths.get(`${path}/`) === false;
  }

  behind(commit: string): PackedHistory {
    const { content } = this.#repository.read(commit);
    for (const email of emailsOf(content)) this.emails.add(email);
    const text = content.toString("latin1");
    const { tree, parents: original } = parseLineage(text);
    if (this.#repository.shallow.has(commit)) return { head: text, shallow: [], packs: [], commits: 1 };
    const steps = this.#history.behind(original);
    let step = steps.next();
    while (!step.done) step = steps.next();
    const { parents, shallow, packs, commits } = step.value;
    const head = withLineage(text, { tree, parents });
    return { head, shallow, packs: packs.flatMap((ids) => this.#pack(ids)), commits: commits + 1 };
  }

  #pack(ids: string[]): FileEntry[] {
    const known = this.#packs.get(ids);
    if (known) return known;
    const files = this.#cache.get(ids.join()) ?? this.#write(ids);
    const entries = files.map(([path, bytes]) => this.#contents.file(`.git/${path}`, bytes));
    this.#packs.set(ids, entries);
    return entries;
  }

  #write(ids: string[]): PackFiles {
    const writer = new PackWriter(compress);
    let bytes = 0;
    for (const id of ids) {
      const object = this.#history.read(id);
      bytes += object.content.length;
      writer.add(id, object);
    }
    const files = writer.finish();
    if (bytes >= MIN_CACHED_BYTES) this.#cache.set(ids.join(), files);
    return files;
  }

  #read(id: string): GitObject {
    const object = this.#repository.read(id);
    if (object.type === "commit") for (const email of emailsOf(object.content)) this.emails.add(email);
    if (!this.#counted.has(id)) this.#bytes += object.content.length;
    const { historyObjects, historyBytes } = FOLDER_LIMITS;
    if (this.#counted.add(id).size > historyObjects || this.#bytes > historyBytes) {
      const limit = `${count(historyObjects, "object")} or ${historyBytes / MIB} MiB`;
      refuse(
        `The history of ${this.#repository.name} contains more than ${limit}. Leave large files out with \`exclude\`, or make a shallow clone with "git clone --depth".`,
      );
    }
    return object;
  }
}

/**
 * Locks pin the result. Node's zlib gives other bytes on other processors and in other versions, so this uses fflate,
 * whose version is fixed for that reason.
 */
function compress(bytes: Buffer): Uint8Array {
  return zlibSync(bytes, { level: bytes.length < 128 ? 0 : 4 });
}

// Reads the locked history of a repository, and takes the paths of an arm's `remove` out of it.
import { deflateSync } from "node:zlib";
import type { FileEntry, StreamBlob } from "../base/files.ts";
import { History } from "../base/git/history.ts";
import { type GitObject, hashGitObject, parseLineage } from "../base/git/objects.ts";
import { PackReader, PackWriter, readPackIndex } from "../base/git/pack.ts";
import { sha256 } from "../base/hash.ts";
import { matcherOf } from "../format/removal.ts";
import { isHistoryPack, type RepositoryHeader } from "../format/repository.ts";
import { readInlineHistory } from "../legacy/repositories/encoding.ts";

/** A file in a `.git` folder. Without `bytes`, it is a locked blob. */
export interface GitFile {
  path: string;
  sha256: string;
  size: number;
  bytes?: Buffer;
}

export interface Pack {
  /** The index, and then the pack itself. */
  files: GitFile[];
  offsets: ReadonlyMap<string, number>;
}

/** What is behind HEAD. */
export interface GivenHistory {
  packs: Pack[];
  parents: string[];
  shallow: string[];
}

/** Work that yields often, so that the caller can let other work run. */
export type Steps<T> = Generator<void, T>;

export function toGitFile(path: string, content: Buffer | string): GitFile {
  const bytes = Buffer.isBuffer(content) ? content : Buffer.from(content);
  return { path, sha256: sha256(bytes), size: bytes.length, bytes };
}

/** One instance serves many sandboxes, and reads or writes each pack once. */
export class LockedHistories {
  /** The size of the packs that it holds in memory. */
  bytes = 0;
  readonly #streamBlob: StreamBlob;
  /** By the hash of the locked blob. */
  readonly #locked = new Map<string, Pack>();
  /** By the hash of the objects' ids. A pack from which nothing is removed is found here, and is not written again. */
  readonly #byIds = new Map<string, Pack>();
  readonly #byList = new Map<string[], Pack>();
  readonly #readers = new Map<Pack, PackReader>();
  readonly #rewriters = new Map<string, { history: History; sources: Pack[] }>();

  constructor(streamBlob: StreamBlob) {
    this.#streamBlob = streamBlob;
  }

  /** `entries` are those of the repository's folder, and `marker` is the content of its file `.git`. */
  *read(entries: FileEntry[], marker: Buffer, header: RepositoryHeader): Steps<GivenHistory> {
    const files = entries.flatMap((entry) =>
      entry.type === "file" && entry.path.startsWith(".git/") && isHistoryPack(entry)
        ? { path: entry.path.slice(".git/".length), sha256: entry.sha256, size: entry.size }
        : [],
    );
    const packs = files
      .filter(({ path }) => path.endsWith(".idx"))
      .map((index) => {
        const own = files.filter(({ path }) => path.startsWith(index.path.slice(0, -"idx".length)));
        const pack = this.#locked.get(index.sha256) ?? this.#register(own);
        this.#locked.set(index.sha256, pack);
        return pack;
      });
    if (!readInlineHistory(marker).next().done) {
      const pack = this.#locked.get(sha256(marker)) ?? (yield* this.#write(readInlineHistory(marker)));
      this.#locked.set(sha256(marker), pack);
      packs.push(pack);
    }
    return { packs, parents: parseLineage(header.head ?? "").parents, shallow: header.shallow };
  }

  /** `folder` is where the repository is in the workspace. It is empty or ends with a slash. */
  *without(given: GivenHistory, remove: string[], folder: string): Steps<GivenHistory> {
    if (remove.length === 0 || given.packs.length === 0) return given;
    const key = JSON.stringify([remove, folder, given.shallow]);
    const rewriter = this.#rewriters.get(key) ?? this.#createRewriter(remove, folder, given.shallow);
    this.#rewriters.set(key, rewriter);
    rewriter.sources.splice(0, Number.POSITIVE_INFINITY, ...given.packs);
    const { parents, shallow, packs: lists } = yield* rewriter.history.behind(given.parents);
    const packs: Pack[] = [];
    for (const ids of lists) {
      const pack = this.#byList.get(ids) ?? (yield* this.pack(ids, (id) => rewriter.history.read(id)));
      this.#byList.set(ids, pack);
      packs.push(pack);
    }
    return { packs, parents, shallow };
  }

  /** Returns a pack of exactly these objects. */
  *pack(ids: string[], read: (id: string) => GitObject): Steps<Pack> {
    function* objects(): Generator<GitObject> {
      for (const id of ids) yield read(id);
    }
    return this.#byIds.get(sha256(ids.toSorted().join())) ?? (yield* this.#write(objects()));
  }

  #createRewriter(remove: string[], folder: string, shallow: string[]): { history: History; sources: Pack[] } {
    const sources: Pack[] = [];
    const read = (id: string): GitObject => {
      const pack = sources.find(({ offsets }) => offsets.has(id));
      if (!pack) throw new Error("the history of a repository is damaged");
      const reader = this.#readers.get(pack) ?? new PackReader(this.#load(pack.files[1]));
      this.#readers.set(pack, reader);
      return reader.read(pack.offsets.get(id) ?? 0);
    };
    const matches = matcherOf(remove);
    const isRemoved = folder === "" ? matches : (path: string): boolean => matches(folder + path);
    return { history: new History({ read, shallow: new Set(shallow) }, isRemoved), sources };
  }

  *#write(objects: Iterable<GitObject>): Steps<Pack> {
    const writer = new PackWriter((bytes) => deflateSync(bytes, { level: 3 }));
    for (const object of objects) yield writer.add(hashGitObject(object), object);
    const files = writer.finish().map(([path, bytes]) => toGitFile(path, bytes));
    for (const { size } of files) this.bytes += size;
    return this.#register(files);
  }

  #register(files: GitFile[]): Pack {
    const pack = { files, offsets: readPackIndex(this.#load(files[0])) };
    this.#byIds.set(sha256([...pack.offsets.keys()].join()), pack);
    return pack;
  }

  #load(file: GitFile | undefined): Buffer {
    if (!file) throw new Error("the history of a repository is damaged");
    return file.bytes ?? Buffer.concat([...this.#streamBlob(file.sha256)]);
  }
}

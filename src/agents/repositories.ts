// Builds the `.git` folders of a workspace from its locked files. Git is not run, so the commits are the same everywhere.
import { setImmediate } from "node:timers/promises";
import { byPath, type FileEntry, type StreamBlob, withinAny } from "../base/files.ts";
import { ignoredIn } from "../base/git/ignored.ts";
import { type GitObject, hashGitObject, MODES, parseLineage, withLineage } from "../base/git/objects.ts";
import { type GitPack, PackWriter } from "../base/git/pack.ts";
import { buildGitIndex, buildGitTree, inGitOrder, type StagedFile } from "../base/git/staged.ts";
import { sha256 } from "../base/hash.ts";
import { entriesIn, GIVEN_TIME } from "../base/listings.ts";
import { evenPieces } from "../base/pieces.ts";
import { MIB } from "../base/units.ts";
import { isRepository, type RepositoryHeader, readRepository } from "../format/repository.ts";

const [NAME, EMAIL] = ["User", "user@localhost"];
const SIGNATURE = `${NAME} <${EMAIL}> ${GIVEN_TIME / 1e6} +0000`;
const FIRST_COMMIT = `author ${SIGNATURE}\ncommitter ${SIGNATURE}\n\nInitial commit\n`;
const CONFIG = `[core]
\trepositoryformatversion = 0
\tfilemode = true
\tbare = false
\tlogallrefupdates = true
[user]
\tname = ${NAME}
\temail = ${EMAIL}
`;
/** Files are committed byte for byte, so a .gitattributes must not have Git convert them when it compares. */
const NO_CONVERSION = "* -text -ident -filter -working-tree-encoding\n";
const FOLDERS = ["hooks", "info", "objects", "objects/info", "objects/pack", "refs", "refs/heads", "refs/tags"];
/** Built repositories are cached for later runs, up to this total size. */
const MAX_CACHED_BYTES = 512 * MIB;

export interface Files {
  entries: FileEntry[];
  streamBlob: StreamBlob;
}

interface BuiltRepository {
  head: string;
  /** The files, keyed by their paths in `.git`. */
  files: Map<string, Content>;
}

interface Content {
  bytes: Buffer;
  sha256: string;
}

interface PackedHistory extends RepositoryHeader, Pick<BuiltRepository, "files">, Pick<GitPack, "ids"> {}

/** Builds and caches repositories. One instance serves all the sandboxes of a command. */
export class Repositories {
  readonly #streamBlob: StreamBlob;
  readonly #built = new Map<string, Promise<BuiltRepository>>();
  readonly #histories = new Map<string, Promise<PackedHistory>>();
  #bytes = 0;
  #yieldedAt = 0;

  constructor(streamBlob: StreamBlob) {
    this.#streamBlob = streamBlob;
  }

  /** Returns a locked file listing in which each `.git` file is replaced by a real repository. */
  async filesOf(listing: FileEntry[]): Promise<Files> {
    const contents = new Map<string, Buffer>();
    const entries = listing.filter((entry) => !isRepository(entry));
    for (const { path } of listing.filter(isRepository)) {
      const { files } = await this.#repository(entriesIn(listing, path.slice(0, -".git".length)));
      entries.push({ type: "folder", path });
      for (const name of FOLDERS) entries.push({ type: "folder", path: `${path}/${name}` });
      for (const [name, { bytes, sha256 }] of files) {
        contents.set(sha256, bytes);
        entries.push({ type: "file", path: `${path}/${name}`, sha256, size: bytes.length, executable: false });
      }
    }
    const streamBlob: StreamBlob = (hash) => {
      const bytes = contents.get(hash);
      return bytes ? evenPieces([bytes]) : this.#streamBlob(hash);
    };
    return { entries: entries.sort(byPath), streamBlob };
  }

  #repository(entries: FileEntry[]): Promise<BuiltRepository> {
    return this.#cached(this.#built, sha256(JSON.stringify(entries)), () => this.#build(entries));
  }

  #cached<T extends Pick<BuiltRepository, "files">>(
    kept: Map<string, Promise<T>>,
    key: string,
    make: () => Promise<T>,
  ): Promise<T> {
    const known = kept.get(key);
    if (known) return known;
    const making = make().then((made) => {
      const bytes = [...made.files.values()].reduce((sum, { bytes }) => sum + bytes.length, 0);
      if (this.#bytes + bytes > MAX_CACHED_BYTES) kept.delete(key);
      else this.#bytes += bytes;
      return made;
    });
    kept.set(key, making);
    return making;
  }

  async #build(entries: FileEntry[]): Promise<BuiltRepository> {
    const own = entries.find(({ path }) => path === ".git");
    if (own?.type !== "file") throw new Error("the folder is no repository");
    const packedHistory = await this.#cached(this.#histories, own.sha256, () => this.#history(own.sha256));
    const pack = new PackWriter();
    const keep = (object: GitObject): string => {
      const id = hashGitObject(object);
      if (!packedHistory.ids.has(id)) pack.add(id, object);
      return id;
    };
    const staged = inGitOrder(await this.#stage(entries, packedHistory, keep));
    const text = packedHistory.head ?? FIRST_COMMIT;
    const commit = withLineage(text, { tree: buildGitTree(staged, keep), parents: parseLineage(text).parents });
    const head = keep({ type: "commit", content: Buffer.from(commit, "latin1") });
    const files = hashFiles([
      ["HEAD", "ref: refs/heads/main\n"],
      ["config", CONFIG],
      ["index", buildGitIndex(staged)],
      ["refs/heads/main", `${head}\n`],
      ["shallow", packedHistory.shallow.map((id) => `${id}\n`).join("")],
      ["info/attributes", entries.some(({ path }) => /(^|\/)\.gitattributes$/.test(path)) ? NO_CONVERSION : ""],
      ...packFiles(pack.finish()),
    ]);
    return { head, files: new Map([...packedHistory.files, ...files]) };
  }

  async #history(hash: string): Promise<PackedHistory> {
    const { history, ...header } = readRepository(this.#streamBlob(hash));
    const writer = new PackWriter();
    for (const object of history) {
      writer.add(hashGitObject(object), object);
      await this.#yieldToEventLoop();
    }
    const pack = writer.finish();
    return { ...header, ids: pack.ids, files: hashFiles(packFiles(pack)) };
  }

  /** What `git add --all` would stage. A repository inside this one is a submodule. */
  async #stage(
    entries: FileEntry[],
    header: RepositoryHeader,
    keep: (blob: GitObject) => string,
  ): Promise<StagedFile[]> {
    const inner = new Set(entries.filter(isRepository).map(({ path }) => path.slice(0, -"/.git".length)));
    inner.delete("");
    const isInner = withinAny([...inner]);
    const isIgnored = ignoredIn(entries, this.#streamBlob);
    const tracked = new Set(header.tracked);
    const empty = new Map(header.submodules.map(({ path, id }) => [path, id]));
    const staged: StagedFile[] = [];
    for (const entry of entries) {
      const { type, path } = entry;
      if (path === ".git" || isInner(path.slice(0, Math.max(0, path.lastIndexOf("/"))))) continue;
      if (!tracked.has(path) && isIgnored(type === "folder" ? `${path}/` : path)) continue;
      const stage = (mode: number, id: string): number => staged.push({ path: Buffer.from(path), mode, id });
      if (type === "link") stage(MODES.link, keep({ type: "blob", content: Buffer.from(entry.target) }));
      else if (type === "file") {
        const content = Buffer.concat([...this.#streamBlob(entry.sha256)]);
        stage(entry.executable ? MODES.executable : MODES.file, keep({ type: "blob", content }));
      } else if (inner.has(path)) stage(MODES.commit, (await this.#repository(entriesIn(entries, `${path}/`))).head);
      else if (empty.has(path) && entriesIn(entries, `${path}/`).length === 0)
        stage(MODES.commit, empty.get(path) ?? "");
      await this.#yieldToEventLoop();
    }
    return staged;
  }

  /** Yields to the event loop, because the time limits of other attempts keep running during a build. */
  async #yieldToEventLoop(): Promise<void> {
    if (performance.now() - this.#yieldedAt < 10) return;
    await setImmediate();
    this.#yieldedAt = performance.now();
  }
}

function packFiles({ files }: GitPack): [string, Buffer][] {
  return [...files].map(([name, bytes]) => [`objects/pack/${name}`, bytes]);
}

/** Hashes the files, and leaves out empty files. */
function hashFiles(files: [string, Buffer | string][]): BuiltRepository["files"] {
  const kept = files.filter(([, content]) => content.length > 0);
  return new Map(kept.map(([path, content]) => [path, { bytes: Buffer.from(content), sha256: sha256(content) }]));
}

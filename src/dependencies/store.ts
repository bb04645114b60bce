// Keeps layers in the user's cache, each as an ordinary folder that an engine can mount.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join, posix } from "node:path";
import * as z from "zod";
import { messageOf, PInspectError } from "../base/errors.ts";
import { FileEntry, type KeepBlob, modeOf, type StreamBlob } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { canonicalEntries, GIVEN_TIME } from "../base/listings.ts";
import { cachePath } from "../base/package.ts";
import { checkedPieces, readPieces, sha256OfPieces } from "../base/pieces.ts";
import { printable } from "../base/text.ts";
import { MIB } from "../base/units.ts";
import { sum } from "../base/values.ts";
import { UNPRIVILEGED } from "../sandbox/environment.ts";
import { encodePath } from "../sandbox/guest/paths.ts";
import type { Layer } from "../sandbox/types.ts";

export const PARTS = ["workspace", "home"] as const;
export type Contents = Pick<Layer, (typeof PARTS)[number]>;
const Listing = z.object({ home: z.array(FileEntry), workspace: z.array(FileEntry) });

/** The layer's hash is that of this file. Its change time is when the files were last known to match it. */
const LISTING_FILE = "listing.json";
const DRAFT_PREFIX = ".partial-";
const DAY_MS = 24 * 60 * 60 * 1000;
const MAX_UNUSED_MS = 30 * DAY_MS;
const PAGE_BYTES = 4096;

function layersFolder(): string {
  return cachePath("dependencies");
}

/** Returns null if the cache lacks the layer, or if anything in it has been altered. */
export function loadLayer(hash: string): Layer | null {
  const path = join(layersFolder(), hash);
  try {
    const listingFile = join(path, LISTING_FILE);
    const listing = fs.readFileSync(listingFile);
    if (sha256(listing) !== hash) return null;
    const contents = Listing.parse(JSON.parse(listing.toString()));
    const checkedAt = fs.statSync(listingFile).ctimeMs;
    if (!PARTS.every((part) => isIntact(join(path, part), contents[part], checkedAt))) return null;
    markUsed(listingFile);
    return toLayer(hash, contents);
  } catch {
    return null;
  }
}

function markUsed(listingFile: string): void {
  try {
    fs.utimesSync(listingFile, new Date(), new Date());
  } catch {
    // A cache that cannot be written can still be read.
  }
}

/** Every change sets a file's change time, which no program can set back. So only newer files are hashed. */
function isIntact(folder: string, entries: FileEntry[], checkedAt: number): boolean {
  let names = fs.readdirSync(folder).length;
  for (const entry of entries) {
    const path = encodePath(`${folder}/${entry.path}`);
    const stats = fs.lstatSync(path);
    if (entry.type === "folder") {
      if (!stats.isDirectory() || (stats.mode & 0o7777) !== modeOf(entry)) return false;
      names += fs.readdirSync(path).length;
    } else if (entry.type === "link") {
      if (!fs.readlinkSync(path, "buffer").equals(encodePath(entry.target))) return false;
    } else if (entry.type === "file") {
      if (!stats.isFile() || stats.size !== entry.size || (stats.mode & 0o7777) !== modeOf(entry)) return false;
      if (stats.ctimeMs >= checkedAt && sha256OfPieces(readPieces(path)) !== entry.sha256) return false;
    }
  }
  return names === entries.length;
}

function toLayer(hash: string, contents: Contents): Layer {
  const path = join(layersFolder(), hash);
  const files = new Map<string, string>();
  for (const part of PARTS) {
    for (const entry of contents[part]) if (entry.type === "file") files.set(entry.sha256, `${part}/${entry.path}`);
  }
  const streamBlob: StreamBlob = (blob) =>
    checkedPieces(readPieces(encodePath(`${path}/${files.get(blob)}`)), blob, () => {
      return new PInspectError("setup", `${path} was altered while it was in use. Run the command again.`);
    });
  // Each entry also takes a part of a page in the kernel.
  const pages = PARTS.flatMap((part) => contents[part]).map(
    (entry) => 0.25 + (entry.type === "file" ? Math.ceil(entry.size / PAGE_BYTES) : 0),
  );
  return { sha256: hash, path, ...contents, size: Math.ceil((sum(pages) * PAGE_BYTES) / MIB), streamBlob };
}

/** A layer that is being made. It appears in the cache whole or not at all. Call `discard` at the end in any case. */
export class LayerDraft {
  readonly #folder: string;
  /** Where each content is at the moment. */
  readonly #blobs = new Map<string, Buffer>();
  #received = 0;

  constructor() {
    this.#folder = inCache(() => {
      fs.mkdirSync(cachePath(), { recursive: true });
      // Private packages are not for the machine's other users.
      fs.mkdirSync(layersFolder(), { recursive: true, mode: 0o700 });
      removeUnused();
      return fs.mkdtempSync(join(layersFolder(), DRAFT_PREFIX));
    });
  }

  readonly keep: KeepBlob = async (pieces) => {
    const path = join(this.#folder, String(++this.#received));
    const digest = createHash("sha256");
    const descriptor = inCache(() => fs.openSync(path, "wx"));
    try {
      for await (const piece of pieces) {
        digest.update(piece);
        inCache(() => fs.writeFileSync(descriptor, piece));
      }
    } finally {
      fs.closeSync(descriptor);
    }
    const hash = digest.digest("hex");
    this.#blobs.set(hash, Buffer.from(path));
    return hash;
  };

  readonly streamBlob: StreamBlob = (hash) => readPieces(this.#blobs.get(hash) ?? "");

  /** The entries must be sorted, and must have no times or modes. */
  finish(contents: Contents): Layer {
    const listing = `{"home":${canonicalEntries(contents.home)},"workspace":${canonicalEntries(contents.workspace)}}`;
    const hash = sha256(listing);
    const known = loadLayer(hash);
    if (known) return known;
    const [draft, target] = [join(this.#folder, "layer"), join(layersFolder(), hash)];
    return inCache(() => {
      const placed = new Set<string>();
      fs.mkdirSync(draft);
      for (const part of PARTS) this.#writeTree(join(draft, part), contents[part], placed);
      giveToSandboxUser(Buffer.from(draft));
      fs.writeFileSync(join(draft, LISTING_FILE), listing);
      // Another process may have made the same layer in the meantime.
      const other = loadLayer(hash);
      if (other) return other;
      fs.rmSync(target, { recursive: true, force: true });
      fs.renameSync(draft, target);
      return toLayer(hash, contents);
    });
  }

  discard(): void {
    fs.rmSync(this.#folder, { recursive: true, force: true });
  }

  /** The entries come from a sandbox. Each is created exclusively, and only in a folder that was created here. */
  #writeTree(top: string, entries: FileEntry[], placed: Set<string>): void {
    const folders = new Set(["."]);
    fs.mkdirSync(top);
    for (const entry of entries) {
      const path = encodePath(`${top}/${entry.path}`);
      if (!folders.has(posix.dirname(entry.path)) || fs.lstatSync(path, { throwIfNoEntry: false })) {
        throw new Error(`the name ${entry.path} collides with another on this file system`);
      }
      if (entry.type === "folder") {
        fs.mkdirSync(path);
        folders.add(entry.path);
      } else if (entry.type === "link") {
        fs.symlinkSync(encodePath(entry.target), path);
      } else if (entry.type === "file") {
        const source = this.#blobs.get(entry.sha256) ?? "";
        if (placed.has(entry.sha256)) fs.copyFileSync(source, path, fs.constants.COPYFILE_FICLONE);
        else fs.renameSync(source, path);
        placed.add(entry.sha256);
        this.#blobs.set(entry.sha256, path);
      }
    }
    for (const entry of [{ type: "folder", path: "." } as const, ...entries]) {
      const path = encodePath(`${top}/${entry.path}`);
      if (entry.type === "file" || entry.type === "folder") fs.chmodSync(path, modeOf(entry));
      fs.lutimesSync(path, GIVEN_TIME / 1e6, GIVEN_TIME / 1e6);
      giveToSandboxUser(path);
    }
  }
}

/** If this fails, the layer is copied into each sandbox instead of being mounted. */
function giveToSandboxUser(path: Buffer): void {
  try {
    if (process.getuid?.() === 0) fs.lchownSync(path, UNPRIVILEGED.uid, UNPRIVILEGED.gid);
  } catch {
    // Some file systems have no owners.
  }
}

/** Deletes the layers that no command has used for a month, and the drafts of processes that were killed. */
function removeUnused(): void {
  for (const name of fs.readdirSync(layersFolder())) {
    const path = join(layersFolder(), name);
    const [stamp, maxAge] = name.startsWith(DRAFT_PREFIX) ? [path, DAY_MS] : [join(path, LISTING_FILE), MAX_UNUSED_MS];
    const usedAt = fs.statSync(stamp, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - usedAt > maxAge) fs.rmSync(path, { recursive: true, force: true });
  }
}

function inCache<T>(write: () => T): T {
  try {
    return write();
  } catch (error) {
    throw new PInspectError(
      "setup",
      printable(
        `Cannot keep the dependencies in ${layersFolder()}: ${messageOf(error)}. Free some disk space there, or set PINSPECT_CACHE to another folder.`,
      ),
    );
  }
}

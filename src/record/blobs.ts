// Adds file contents to a record's blobs. Each appears under its name whole or not at all.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFileSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { KeepBlob, WriteBlob } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { withWriteErrors } from "../base/write.ts";
import { syncPath, writeWhole } from "./disk.ts";
import { BLOBS, blobPath, PARTIAL_FILE } from "./layout.ts";

/** From this many files on, syncing their whole file system is far quicker than syncing each. */
const BULK_SYNC_THRESHOLD = 500;

/** The caller holds the writer lock. */
export class BlobWriter {
  readonly #folder: string;
  readonly #onAdd: () => void;
  #unsynced: string[] = [];
  #syncing: Promise<void> = Promise.resolve();
  #partials = 0;

  constructor(folder: string, onAdd: () => void = () => {}) {
    this.#folder = folder;
    this.#onAdd = onAdd;
  }

  readonly write: WriteBlob = (content) => {
    const hash = sha256(content);
    this.#add(hash, content.length, () => writeWhole(this.#folder, blobPath(hash), content));
    return hash;
  };

  /** Stores streamed content. Content that arrives in a single piece is written only if the blob is new. */
  readonly keep: KeepBlob = async (pieces) => {
    const partial = join(this.#folder, `${PARTIAL_FILE}-${++this.#partials}`);
    const digest = createHash("sha256");
    let held: Buffer | null = null;
    let size = 0;
    const spill = (piece: Buffer): void => {
      const flag = size === 0 ? "w" : "a";
      size += piece.length;
      digest.update(piece);
      withWriteErrors(partial, () => appendFileSync(partial, piece, { flag }));
    };
    try {
      for await (const piece of pieces) {
        if (held?.length) spill(held);
        held = piece;
      }
      if (held === null || size === 0) return this.write(held ?? Buffer.alloc(0));
      spill(held);
      const hash = digest.digest("hex");
      this.#add(hash, size, (path) => renameSync(partial, path));
      return hash;
    } finally {
      if (size > 0) rmSync(partial, { force: true });
    }
  };

  /** Waits until all added blobs are on disk. Syncs are queued, because two attempts may share a blob. */
  sync(): Promise<void> {
    const paths = this.#unsynced;
    this.#unsynced = [];
    if (paths.length > 0) this.#syncing = this.#syncing.then(() => this.#syncAll(paths));
    return this.#syncing;
  }

  async #syncAll(paths: string[]): Promise<void> {
    const blobs = join(this.#folder, BLOBS);
    if (paths.length >= BULK_SYNC_THRESHOLD && process.platform === "linux") {
      const [all] = await Promise.allSettled([promisify(execFile)("sync", ["-f", "--", blobs])]);
      if (all.status === "fulfilled") return;
    }
    for (const path of [...paths, blobs]) await syncPath(path);
  }

  #add(hash: string, size: number, place: (path: string) => void): void {
    const path = join(this.#folder, blobPath(hash));
    withWriteErrors(path, () => {
      // A power cut can leave a blob that has its name but not yet its content.
      if (statSync(path, { throwIfNoEntry: false })?.size === size) return;
      this.#onAdd();
      if (this.#unsynced.length === 0) mkdirSync(join(this.#folder, BLOBS), { recursive: true });
      place(path);
      this.#unsynced.push(path);
    });
  }
}

// Keeps track of where the content of each listed file can be read.
import { PInspectError } from "../base/errors.ts";
import type { FileEntry } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { checkedPieces, evenPieces, readPieces } from "../base/pieces.ts";
import { describeReadError } from "../base/read.ts";
import { printable } from "../base/text.ts";
import { MIB } from "../base/units.ts";

const MAX_HELD_BYTES = 256 * MIB;

export type ListedFile = Extract<FileEntry, { type: "file" }>;

/** The path of a file, the content itself, or a function that reads it from a repository. */
type Origin = string | Buffer | (() => Buffer);

export class Contents {
  readonly #origins = new Map<string, Origin>();
  #heldBytes = 0;

  readonly keep = (hash: string, origin: Origin): void => void this.#origins.set(hash, origin);

  /** Lists content as a file. With `reread`, the content is kept in memory only while there is room. */
  file(path: string, content: Buffer, executable = false, reread?: () => Buffer): ListedFile {
    const hash = sha256(content);
    if (!Buffer.isBuffer(this.#origins.get(hash))) {
      const isHeld = !reread || this.#heldBytes + content.length <= MAX_HELD_BYTES;
      if (isHeld) this.#heldBytes += content.length;
      this.keep(hash, isHeld ? content : reread);
    }
    return { type: "file", path, sha256: hash, size: content.length, executable, mode: executable ? 0o755 : 0o644 };
  }

  read(hash: string): Buffer {
    return Buffer.concat([...this.streamBlob(hash)]);
  }

  /** Throws if the file has changed since it was listed. */
  *streamBlob(hash: string): Generator<Buffer> {
    const origin = this.#origins.get(hash);
    if (origin === undefined)
      throw new PInspectError("check", `The experiment's folders contain no file with the hash ${hash}.`);
    if (Buffer.isBuffer(origin)) return yield* evenPieces([origin]);
    const name = typeof origin === "string" ? origin : "A repository";
    const changed = (): PInspectError => {
      return new PInspectError("check", `${name} changed after the experiment was read. Restore it, or lock again.`);
    };
    try {
      yield* checkedPieces(typeof origin === "string" ? readPieces(origin) : evenPieces([origin()]), hash, changed);
    } catch (error) {
      throw new PInspectError("check", printable(describeReadError(name, error)), { cause: error });
    }
  }
}

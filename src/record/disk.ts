// The few ways in which a record is written to disk.

import { closeSync, fsync, openSync, renameSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { PInspectError } from "../base/errors.ts";
import { withWriteErrors, writeFailure } from "../base/write.ts";
import { chainLine } from "./chain.ts";
import { PARTIAL_FILE } from "./layout.ts";

/** The file appears whole or not at all. */
export function writeWhole(folder: string, file: string, content: Uint8Array | string): void {
  withWriteErrors(join(folder, file), () => {
    writeFileSync(join(folder, PARTIAL_FILE), content);
    renameSync(join(folder, PARTIAL_FILE), join(folder, file));
  });
}

/** Waits until a file, or a folder's list of names, is on the disk. */
export async function syncPath(path: string): Promise<void> {
  try {
    const handle = await open(path, "r");
    await handle.sync().finally(() => handle.close());
  } catch (error) {
    throw writeFailure(path, error);
  }
}

/** Appends to a chained log. After one failed write it refuses all others, since the last line may be torn. */
export class ChainFile {
  readonly #path: string;
  readonly #descriptor: number;
  #head: string;
  #failure: PInspectError | null = null;

  /** `head` is the hash of the file's last whole line, or the chain's seed. */
  constructor(path: string, head: string) {
    this.#path = path;
    this.#head = head;
    this.#descriptor = withWriteErrors(path, () => openSync(path, "a"));
  }

  /** `before` is written with the line, outside the chain. */
  append(event: unknown, before = ""): { hash: string; line: string } {
    if (this.#failure) throw this.#failure;
    const link = chainLine(this.#head, event);
    try {
      writeFileSync(this.#descriptor, before + link.line);
    } catch (error) {
      this.#failure = writeFailure(this.#path, error);
      throw this.#failure;
    }
    this.#head = link.hash;
    return link;
  }

  async sync(): Promise<void> {
    if (this.#failure) throw this.#failure;
    await promisify(fsync)(this.#descriptor).catch((error) => {
      throw writeFailure(this.#path, error);
    });
  }

  close(): void {
    this.#failure ??= new PInspectError("setup", `${this.#path} is closed.`);
    closeSync(this.#descriptor);
  }
}

// Copies the files of a user's own agent into the program folder that every engine mounts read-only.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PInspectError } from "../base/errors.ts";
import { writeFiles } from "../base/extract.ts";
import type { FileEntry, StreamBlob } from "../base/files.ts";
import { canonical, sha256 } from "../base/hash.ts";
import { printable } from "../base/text.ts";
import type { ProgramFolder } from "../sandbox/types.ts";
import { makeWorldReadable } from "./install.ts";

export class OwnFiles {
  readonly #folders: string[] = [];

  /** The folder lasts until `close`. */
  async write(files: FileEntry[], streamBlob: StreamBlob): Promise<ProgramFolder> {
    const folder = await mkdtemp(join(tmpdir(), "pinspect-agent-"));
    this.#folders.push(folder);
    const path = join(folder, "files");
    const [lost] = writeFiles(files, streamBlob, path).skipped;
    if (lost) {
      const why = `Cannot copy the agent's file ${lost.path} to ${tmpdir()}: ${lost.reason}.`;
      throw new PInspectError("setup", printable(`${why} Free some disk space there, or fix the file and lock again.`));
    }
    await makeWorldReadable(path);
    return { key: `own-${sha256(canonical(files)).slice(0, 32)}`, path };
  }

  async close(): Promise<void> {
    await Promise.all(this.#folders.splice(0).map((folder) => rm(folder, { recursive: true, force: true })));
  }
}

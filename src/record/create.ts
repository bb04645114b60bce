import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { PInspectError } from "../base/errors.ts";
import type { StreamBlob } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { withWriteErrors } from "../base/write.ts";
import { Design } from "../format/design.ts";
import { withTimestamp } from "../format/events.ts";
import { findListings } from "../format/listings.ts";
import { FORMAT } from "../format/versions.ts";
import { BlobWriter } from "./blobs.ts";
import { chainLine } from "./chain.ts";
import { syncPath, writeWhole } from "./disk.ts";
import { BLOBS, GIT_ATTRIBUTES, isScratch, LEDGER_FILE, LOCK_FILE } from "./layout.ts";
import { LEDGER_SEED } from "./ledger.ts";
import { folderStore } from "./store.ts";
import { takeWriterLock } from "./writer-lock.ts";

export interface NewRecord {
  lockBytes: Buffer;
  design: Design;
  /** Gives the files that the lock lists. */
  streamBlob: StreamBlob;
  scripted: boolean;
  /** The seal of the record that this one repeats. */
  rerunOf: string | null;
}

/** The files that a lock lists by hash. A record holds them all, so that it can be run again by itself. */
export function lockedBlobs(design: Design): Set<string> {
  const entries = findListings(Design, design).flat();
  return new Set(entries.flatMap((entry) => (entry.type === "file" ? entry.sha256 : [])));
}

/** Writes a `.gitattributes` that stops Git from changing line endings, unless that file already exists. */
export function writeGitAttributes(folder: string): void {
  if (!existsSync(join(folder, GIT_ATTRIBUTES.path))) writeWhole(folder, GIT_ATTRIBUTES.path, GIT_ATTRIBUTES.text);
}

/** Creates a record in `folder` unless it has one. The ledger is written last, so a crash here needs no repair. */
export async function ensureRecord(folder: string, made: NewRecord): Promise<void> {
  const { lockBytes, design, streamBlob, scripted, rerunOf } = made;
  if (existsSync(join(folder, LEDGER_FILE))) return;
  withWriteErrors(folder, () => mkdirSync(folder, { recursive: true }));
  const release = await takeWriterLock(folder);
  try {
    if (existsSync(join(folder, LEDGER_FILE))) return;
    const isOurs = (name: string): boolean => {
      return (
        isScratch(name) || name === BLOBS || (name === LOCK_FILE && !!folderStore(folder).read(name)?.equals(lockBytes))
      );
    };
    const other = readdirSync(folder).find((name) => !isOurs(name));
    if (other !== undefined) {
      throw new PInspectError(
        "input",
        `${folder} is not a record and is not empty (it holds ${other}). Give --out a new or empty folder.`,
      );
    }
    const place = async (file: string, content: Buffer | string): Promise<void> => {
      writeWhole(folder, file, content);
      await syncPath(join(folder, file));
    };
    await place(LOCK_FILE, lockBytes);
    withWriteErrors(folder, () => mkdirSync(join(folder, BLOBS), { recursive: true }));
    writeGitAttributes(folder);
    const blobs = new BlobWriter(folder);
    for (const hash of lockedBlobs(design)) await blobs.keep(streamBlob(hash));
    await blobs.sync();
    const header = withTimestamp({
      type: "record",
      format: FORMAT.number,
      fingerprint: sha256(lockBytes),
      scripted,
      rerunOf,
    });
    await place(LEDGER_FILE, chainLine(LEDGER_SEED, header).line);
    await syncPath(folder);
  } finally {
    release();
  }
}

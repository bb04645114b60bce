// Writes the files that commands make from a record. Each write is atomic, and overwrites only when asked to.
import {
  closeSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { startCleanup } from "../base/cleanup.ts";
import { PInspectError } from "../base/errors.ts";
import { withWriteErrors } from "../base/write.ts";

/** Throws if `out` exists, unless it is a plain file and `replace` is set. */
export function assertFree(out: string, replace = false): void {
  const there = withWriteErrors(out, () => lstatSync(out, { throwIfNoEntry: false }));
  if (there === undefined || (replace && there.isFile())) return;
  const message = there.isFile()
    ? `${out} exists. Give --replace to overwrite it, or give --out another name.`
    : `${out} exists and is not a plain file. Give --out the name of a new file.`;
  throw new PInspectError("input", message);
}

/** Calls `make` to write a file or folder at a temporary path, and then moves the result to `out`. */
export function writeAtomically(out: string, make: (path: string) => void): void {
  withWriteErrors(out, () => {
    // An existing folder is filled and not replaced, because it may be a mount or someone's working folder.
    const fills = statSync(out, { throwIfNoEntry: false })?.isDirectory();
    const parent = fills ? out : dirname(resolve(out));
    mkdirSync(parent, { recursive: true });
    const staging = mkdtempSync(join(parent, ".partial-"));
    // This removes the staging folder even if this process is killed.
    const cleanUp = startCleanup('[ -n "$asked" ] || rm -rf -- "$1"', [resolve(staging)]);
    const made = join(staging, "new");
    try {
      make(made);
      for (const name of fills ? readdirSync(made) : [""]) renameSync(join(made, name), resolve(out, name));
    } finally {
      rmSync(staging, { recursive: true, force: true });
      void cleanUp();
    }
  });
}

/** Writes a new file, holding one piece at a time. */
export function writePieces(path: string, pieces: Iterable<Uint8Array | string>): void {
  mkdirSync(dirname(path), { recursive: true });
  const descriptor = openSync(path, "wx");
  try {
    for (const piece of pieces) writeFileSync(descriptor, piece);
  } finally {
    closeSync(descriptor);
  }
}

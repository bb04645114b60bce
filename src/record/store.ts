import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { codeOf, messageOf, PInspectError } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { readPieces } from "../base/pieces.ts";
import { isZip } from "../base/unzip.ts";
import { BLOBS, isScratch, LEDGER_FILE, LOCK_FILE, type Store } from "./layout.ts";
import { openZipStore } from "./zip-store.ts";

/** `path` is a record's folder, or a zip file of one. */
export function openStore(path: string): Store {
  if (!existsSync(path)) {
    throw new PInspectError(
      "input",
      `There is no record at ${path}. Give the folder that "pinspect run" wrote, or the zip file that "pinspect pack" wrote.`,
    );
  }
  if ([LEDGER_FILE, LOCK_FILE].some((file) => existsSync(join(path, file)))) return folderStore(path);
  const store = isZip(path) ? openZipStore(path) : null;
  if (store === null) throw notARecord(path);
  return store;
}

export function notARecord(path: string): PInspectError {
  return new PInspectError(
    "input",
    `${path} is not a record: it has no ${LEDGER_FILE}. Give the folder that "pinspect run" wrote, such as results/NAME-FINGERPRINT.`,
  );
}

export function folderStore(path: string): Store {
  const walk = (folder: string): string[] => {
    if (!lstatSync(join(path, folder, "."), { throwIfNoEntry: false })?.isDirectory() && folder !== "") return [];
    return readdirSync(join(path, folder), { withFileTypes: true }).flatMap((entry) => {
      const name = folder === "" ? entry.name : `${folder}/${entry.name}`;
      return entry.isDirectory() && name !== ".git" ? walk(name) : [name];
    });
  };
  const unreadable = (file: string, error: unknown): PInspectError => {
    return new PInspectError("input", `Cannot read ${join(path, file)}: ${messageOf(error)}`);
  };
  const ifPlain = <T>(file: string, open: (file: string) => T): T | null => {
    try {
      // A link could lead out of the record, and a pipe would never end.
      return lstatSync(join(path, file)).isFile() ? open(file) : null;
    } catch (error) {
      if (["ENOENT", "ENOTDIR", "ENAMETOOLONG"].includes(codeOf(error) ?? "")) return null;
      throw unreadable(file, error);
    }
  };
  function* pieces(file: string): Generator<Buffer> {
    try {
      yield* readPieces(join(path, file));
    } catch (error) {
      throw unreadable(file, error);
    }
  }
  return {
    path,
    list: (folder = "") => walk(folder).filter((name) => !isScratch(name)),
    ignored: () => walk("").filter(isScratch),
    read: (file) => ifPlain(file, () => readFileSync(join(path, file))),
    pieces: (file) => ifPlain(file, pieces),
  };
}

/** The digest of the blobs that a seal stores: the SHA-256 of their sorted paths, each followed by a newline. */
export function blobsDigest(store: Store): string {
  const paths = store.list(BLOBS).sort();
  return sha256(paths.map((path) => `${path}\n`).join(""));
}

/** Output written into a record would make it fail `verify`. */
export function assertOutside(store: Store, out: string): void {
  const record = realpathSync(store.path);
  for (let path = resolve(out); path !== dirname(path); path = dirname(path)) {
    if (existsSync(path) && realpathSync(path) === record) {
      throw new PInspectError(
        "input",
        `${out} is inside the record, which must not be changed. Choose a path outside the record.`,
      );
    }
  }
}

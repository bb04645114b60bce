// A record in a zip file, made by `pack` or by any other program. Nothing is unpacked to disk.
import { PInspectError } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { type ZipEntry, zipEntries } from "../base/unzip.ts";
import type { Store } from "./layout.ts";
import { isScratch, LEDGER_FILE, LOCK_FILE } from "./layout.ts";

/** The folder in which macOS stores file metadata. */
const MAC_FOLDER = "__MACOSX/";

/** Null if the zip file holds no record. */
export function openZipStore(path: string): Store | null {
  const named = listZipFiles(path);
  const top = topFolder([...named.keys()].filter((name) => !name.startsWith(MAC_FOLDER)));
  if (top === null) return null;
  const files = new Map<string, ZipEntry>();
  const ignored = new Set<string>();
  for (const [name, entry] of named) {
    const file = name.startsWith(top) ? name.slice(top.length) : null;
    if (file !== null && !name.startsWith(MAC_FOLDER)) files.set(file, entry);
    if (isScratch(file ?? name) || name.startsWith(MAC_FOLDER)) {
      ignored.add((file ?? name).replace(/^(\.git|__MACOSX)\/.*/, "$1"));
    } else if (file === null)
      throw invalidPackError(path, `it holds ${quoteName(name)} beside the record ${quoteName(top)}`);
  }
  const names = [...files.keys()].filter((name) => !isScratch(name));
  const plain = (file: string): ZipEntry | undefined => (files.get(file)?.isLink ? undefined : files.get(file));
  return {
    path,
    list: (folder = "") => names.filter((name) => folder === "" || name.startsWith(`${folder}/`)),
    ignored: () => [...ignored],
    read: (file) => plain(file)?.read() ?? null,
    pieces: (file) => plain(file)?.pieces() ?? null,
  };
}

/** Lists the files. Refuses any name that could make another program unpack different content than is read here. */
function listZipFiles(path: string): Map<string, ZipEntry> {
  const files = new Map<string, ZipEntry>();
  for (const entry of zipEntries(path)) {
    // Some Windows programs write backslashes, and some programs start each name with a dot folder.
    const name = entry.name.replaceAll("\\", "/").replace(/^\.\//, "");
    if (name === "") continue;
    const parts = name.replace(/\/$/, "").split("/");
    if (parts.some((part) => /^\.{0,2}$|\p{Cc}/u.test(part)) || /^[a-z]:\//i.test(name)) {
      throw invalidPackError(path, `${quoteName(entry.name)} is not a plain relative path`);
    }
    if (name.endsWith("/")) continue;
    if (files.has(name)) throw invalidPackError(path, `it holds ${quoteName(name)} twice`);
    files.set(name, entry);
  }
  return files;
}

/** The folder that holds the record, with its closing slash; empty if the record is at the top. */
function topFolder(names: string[]): string | null {
  const tops = new Set<string>();
  for (const name of names) {
    const start = name.lastIndexOf("/") + 1;
    if ([LEDGER_FILE, LOCK_FILE].includes(name.slice(start))) tops.add(name.slice(0, start));
  }
  return [...tops].sort((a, b) => a.length - b.length)[0] ?? null;
}

function quoteName(name: string): string {
  return JSON.stringify(excerpt(name, 200));
}

function invalidPackError(path: string, why: string): PInspectError {
  return new PInspectError(
    "input",
    `${path} is not one packed record: ${why}. Use a file that "pinspect pack" wrote, or zip only the record's folder.`,
  );
}

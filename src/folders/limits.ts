import { refuse } from "../base/errors.ts";
import { count } from "../base/text.ts";
import { MIB } from "../base/units.ts";

/** A folder that exceeds one of these limits is refused. */
export const FOLDER_LIMITS = {
  folderEntries: 200_000,
  folderBytes: 8192 * MIB,
  /** The number of commits, trees and blobs in a repository's history. */
  historyObjects: 1_000_000,
  /** The size of those objects when they are unpacked. */
  historyBytes: 2048 * MIB,
} as const;

export function checkFolderSize(name: string, entries: number, bytes: number): void {
  if (entries <= FOLDER_LIMITS.folderEntries && bytes <= FOLDER_LIMITS.folderBytes) return;
  const limit = `${count(FOLDER_LIMITS.folderEntries, "entry", "entries")} or ${FOLDER_LIMITS.folderBytes / MIB} MiB`;
  refuse(`${name} contains more than ${limit}. Put large data in the sandbox's image.`);
}

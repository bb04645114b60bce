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

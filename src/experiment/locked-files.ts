// Gives each folder the files that a lock lists for it, even those that a new lock would leave out.
import type { FileEntry } from "../base/files.ts";
import { printable, truncateList } from "../base/text.ts";
import type { Field } from "./fields/field.ts";
import { isListing } from "./fields/folders.ts";
import { mapFields, valueAt } from "./fields/walk.ts";
import type { Inputs } from "./inputs.ts";

/**
 * Returns a copy of a source or a task that `inputs` has read. `locked` holds its counterpart from each lock. Listings
 * are paired by their setting, because one arm may include a file that another arm leaves out of the same folder.
 */
export function withLockedFiles<T>(field: Field, current: T, locked: unknown[], inputs: Inputs): T {
  return mapFields("folder", field, current, (listing, path) => {
    const lockedEntries = locked
      .map((one) => valueAt(field, one, path))
      .filter(isListing)
      .flat();
    return inputs.listings.asLocked(listing as FileEntry[], lockedEntries);
  }) as T;
}

export function givenByLockNote(paths: string[]): string {
  return printable(
    `The lock lists ignored or credential files, so they are given and recorded: ${truncateList(paths).join(", ")}. ` +
      'To leave them out, make a new lock with "pinspect lock --replace".',
  );
}

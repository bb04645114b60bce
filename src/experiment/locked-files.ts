// Gives each folder the files that a lock lists for it, even those that a new lock would leave out.
import type { FileEntry } from "../base/files.ts";
import { capped, printable } from "../base/text.ts";
import { isMap, own } from "../base/values.ts";
import { nameOf } from "./contents.ts";
import type { Inputs } from "./inputs.ts";

/**
 * A copy of `now`, whose listings `inputs` has read. `locked` holds the same part of each lock. Listings are paired by
 * their place, since one arm may include a file that another leaves out of the same folder.
 */
export function withLockedFiles<T>(now: T, locked: unknown[], inputs: Inputs): T {
  if (locked.length === 0) return now;
  if (isMap(now)) {
    const maps = locked.filter(isMap);
    const entries = Object.entries(now).map(([key, value]) => {
      const counterparts = maps.map((map) => own(map, key));
      return [key, withLockedFiles(value, counterparts, inputs)];
    });
    return Object.fromEntries(entries) as T;
  }
  if (!Array.isArray(now)) return now;
  const lists: unknown[][] = locked.filter(Array.isArray);
  if (inputs.isListing(now)) {
    const paths = lists.flat().flatMap((entry) => (isMap(entry) && typeof entry.path === "string" ? entry.path : []));
    return inputs.withPaths(now as FileEntry[], paths) as T;
  }
  const byName = lists.map((list) => new Map(list.map((item, index) => [nameOf(item) ?? index, item])));
  return now.map((item, index) => {
    const counterparts = byName.map((items) => items.get(nameOf(item) ?? index));
    return withLockedFiles(item, counterparts, inputs);
  }) as T;
}

export function givenByLockNote(paths: string[]): string {
  return printable(
    `The lock lists ignored or credential files, so they are given and recorded: ${capped(paths).join(", ")}. ` +
      'To leave them out, make a new lock with "pinspect lock --replace".',
  );
}

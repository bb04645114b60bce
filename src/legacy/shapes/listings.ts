// Format 2 stored each long listing whole, as an item `{ entries, at }` of the lock's `listings`.
import type { Stored } from "./types.ts";

/** Converts a lock's `listings` to `shared`. */
export function withSharedLists({ listings, ...lock }: Stored): Stored {
  if (listings === undefined) return lock;
  let start = 0;
  const lists = listings.map(({ entries, at }: Stored) => {
    start += entries.length;
    return { select: [start - entries.length, entries.length], at };
  });
  return { ...lock, shared: { items: listings.flatMap(({ entries }: Stored) => entries), lists } };
}

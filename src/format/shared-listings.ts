// A lock lists the same folder in every arm and again in its source. The lock file stores a long listing only once.
import * as z from "zod";
import { FileEntry } from "../base/files.ts";
import { canonical } from "../base/hash.ts";
import { isMap } from "../base/values.ts";

/** Listings with fewer entries than this are stored in place. */
const MIN_SHARED_ENTRIES = 100;

/** Each path in `at` stores only the first of `entries`, as a placeholder for the whole listing. */
export const SharedListing = z.object({
  entries: z.array(FileEntry),
  at: z.array(z.array(z.union([z.string(), z.int()]))),
});
export type SharedListing = z.infer<typeof SharedListing>;
type ListingPath = SharedListing["at"][number];

/** Separates the long listings from the rest of the value. */
export function shareListings<T>(value: T): { rest: T; listings: SharedListing[] } {
  const byText = new Map<string, SharedListing>();
  const byArray = new Map<unknown[], SharedListing | null>();
  const findOrAddListing = (items: unknown[]): SharedListing | null => {
    if (!items.every((item): item is FileEntry => FileEntry.safeParse(item).success)) return null;
    const text = canonical(items);
    const listing = byText.get(text) ?? { entries: items, at: [] };
    byText.set(text, listing);
    return listing;
  };
  const visit = (node: unknown, at: ListingPath): unknown => {
    // Keys are visited in sorted order, so that the same lock has the same bytes however it was put together.
    if (isMap(node)) {
      const copy = { ...node };
      for (const key of Object.keys(node).sort()) copy[key] = visit(node[key], [...at, key]);
      return copy;
    }
    if (!Array.isArray(node)) return node;
    if (node.length >= MIN_SHARED_ENTRIES && !byArray.has(node)) byArray.set(node, findOrAddListing(node));
    const listing = byArray.get(node);
    listing?.at.push(at);
    return listing ? node.slice(0, 1) : node.map((item, index) => visit(item, [...at, index]));
  };
  return { rest: visit(value, []) as T, listings: [...byText.values()] };
}

/** Puts the listings back into `rest`. Returns false if a path does not have the first entry of its listing. */
export function restoreListings(rest: object, listings: SharedListing[]): boolean {
  const child = (node: unknown, key: string | number): unknown =>
    Object.hasOwn(Object(node), key) ? Object(node)[key] : undefined;
  const slots = listings.flatMap(({ entries, at }) =>
    at.map((path) => ({ entries, holder: path.slice(0, -1).reduce(child, rest), key: path.at(-1) ?? "" })),
  );
  if (slots.some(({ entries, holder, key }) => canonical(child(holder, key)) !== canonical([entries[0]]))) return false;
  for (const { entries, holder, key } of slots) Object(holder)[key] = entries;
  return true;
}

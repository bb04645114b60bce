// A lock names the same folder in every arm and again in its source, but its file holds a long listing only once.
import * as z from "zod";
import { FileEntry } from "../base/files.ts";
import { canonical } from "../base/hash.ts";
import { isMap } from "../base/values.ts";

/** A shorter listing stays where it is. */
const LONG = 100;

/** Each place of `at` holds only the first of `entries`, and stands for all of them. */
export const SharedListing = z.object({
  entries: z.array(FileEntry),
  at: z.array(z.array(z.union([z.string(), z.int()]))),
});
export type SharedListing = z.infer<typeof SharedListing>;
type Place = SharedListing["at"][number];

/** The value with its long listings taken out. */
export function shareListings<T>(value: T): { rest: T; listings: SharedListing[] } {
  const byText = new Map<string, SharedListing>();
  const byArray = new Map<unknown[], SharedListing | null>();
  const listingOf = (items: unknown[]): SharedListing | null => {
    if (!items.every((item): item is FileEntry => FileEntry.safeParse(item).success)) return null;
    const text = canonical(items);
    const listing = byText.get(text) ?? { entries: items, at: [] };
    byText.set(text, listing);
    return listing;
  };
  const visit = (node: unknown, at: Place): unknown => {
    // Keys are visited in sorted order, so that the same lock has the same bytes however it was put together.
    if (isMap(node)) {
      const copy = { ...node };
      for (const key of Object.keys(node).sort()) copy[key] = visit(node[key], [...at, key]);
      return copy;
    }
    if (!Array.isArray(node)) return node;
    if (node.length >= LONG && !byArray.has(node)) byArray.set(node, listingOf(node));
    const listing = byArray.get(node);
    listing?.at.push(at);
    return listing ? node.slice(0, 1) : node.map((item, index) => visit(item, [...at, index]));
  };
  return { rest: visit(value, []) as T, listings: [...byText.values()] };
}

/** Puts the listings back into `rest`. False if a place does not hold the first entry of its listing. */
export function restoreListings(rest: object, listings: SharedListing[]): boolean {
  const step = (node: unknown, key: string | number): unknown =>
    Object.hasOwn(Object(node), key) ? Object(node)[key] : undefined;
  const places = listings.flatMap(({ entries, at }) =>
    at.map((place) => ({ entries, holder: place.slice(0, -1).reduce(step, rest), key: place.at(-1) ?? "" })),
  );
  if (places.some(({ entries, holder, key }) => canonical(step(holder, key)) !== canonical([entries[0]]))) return false;
  for (const { entries, holder, key } of places) Object(holder)[key] = entries;
  return true;
}

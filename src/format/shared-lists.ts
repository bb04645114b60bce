// The tasks of a repository have nearly the same files and tests, and an arm's folder is listed again in the source.
// The lock file stores each entry and each test name of such long lists once, and each list as a selection of those.
import * as z from "zod";
import { FileEntry } from "../base/files.ts";
import { canonical } from "../base/hash.ts";
import { canonicalEntries } from "../base/listings.ts";
import { byCodeUnit, isMap } from "../base/values.ts";

/** Lists with fewer items than this are stored in place. */
const MIN_SHARED_ITEMS = 32;
/** A small lock could otherwise select more items than fit in memory. */
export const MAX_SELECTED_ITEMS = 100_000_000;

export const SharedLists = z.object({
  items: z.array(z.union([z.string(), FileEntry])),
  lists: z.array(
    z.object({
      /** Alternately, how many of `items` to skip and how many to take. The list is the taken items, sorted. */
      select: z.array(z.int().min(0)),
      /** Each of these paths stores only the first item of the list, as a placeholder. */
      at: z.array(z.array(z.union([z.string(), z.int()]))),
    }),
  ),
});
export type SharedLists = z.infer<typeof SharedLists>;
type Item = SharedLists["items"][number];
type List = SharedLists["lists"][number];

/** Separates the long, sorted lists of entries or strings from the rest of the value. */
export function shareLists<T>(value: T): { rest: T; shared: SharedLists } {
  const items: Item[] = [];
  const [byItem, byText] = [new Map<unknown, number>(), new Map<string, number>()];
  const [byArray, bySelection] = [new Map<unknown[], List | null>(), new Map<string, List>()];
  const isItem = (item: unknown): item is Item => byItem.has(item) || typeof item === "string" || isPlainEntry(item);
  const indexOf = (item: Item): number => {
    const known = byItem.get(item);
    if (known !== undefined) return known;
    const text = typeof item === "string" ? JSON.stringify(item) : canonicalEntries(item);
    const index = byText.get(text) ?? items.push(item) - 1;
    byText.set(text, index);
    byItem.set(item, index);
    return index;
  };
  const findOrAddList = (array: unknown[]): List | null => {
    if (!array.every(isItem) || array.some((item, at) => at > 0 && compare(array[at - 1] as Item, item) >= 0))
      return null;
    const select = toSelection(Uint32Array.from(array, indexOf).sort());
    const list = bySelection.get(select.join()) ?? { select, at: [] };
    bySelection.set(select.join(), list);
    return list;
  };
  const visit = (node: unknown, at: List["at"][number]): unknown => {
    // Keys are visited in sorted order, so that the same lock has the same bytes however it was put together.
    if (isMap(node)) {
      const copy = { ...node };
      for (const key of Object.keys(node).sort()) copy[key] = visit(node[key], [...at, key]);
      return copy;
    }
    if (!Array.isArray(node)) return node;
    if (node.length >= MIN_SHARED_ITEMS && !byArray.has(node)) byArray.set(node, findOrAddList(node));
    const list = byArray.get(node);
    list?.at.push(at);
    return list ? node.slice(0, 1) : node.map((item, index) => visit(item, [...at, index]));
  };
  return { rest: visit(value, []) as T, shared: { items, lists: [...bySelection.values()] } };
}

export function countSelected({ lists }: SharedLists): number {
  return lists.reduce((sum, { select }) => select.reduce((own, size, at) => own + (at % 2) * size, sum), 0);
}

/** Puts the lists back into `rest`. Returns false if a path does not have the first item of its list. */
export function restoreLists(rest: object, shared: SharedLists): boolean {
  if (countSelected(shared) > MAX_SELECTED_ITEMS) return false;
  const child = (node: unknown, key: string | number): unknown =>
    Object.hasOwn(Object(node), key) ? Object(node)[key] : undefined;
  const slots = shared.lists.flatMap(({ select, at }) => {
    const list = selected(shared.items, select).sort(compare);
    return at.map((path) => ({ list, holder: path.slice(0, -1).reduce(child, rest), key: path.at(-1) ?? "" }));
  });
  if (slots.some(({ list, holder, key }) => canonical(child(holder, key)) !== canonical([list[0]]))) return false;
  for (const { list, holder, key } of slots) Object(holder)[key] = list;
  return true;
}

/** A user's own JSON may look like an entry but have more fields, which must not be lost. */
function isPlainEntry(item: unknown): boolean {
  const entry = FileEntry.safeParse(item).data;
  return entry !== undefined && Object.keys(entry).length === Object.keys(Object(item)).length;
}

function compare(a: Item, b: Item): number {
  return byCodeUnit(typeof a === "string" ? a : a.path, typeof b === "string" ? b : b.path);
}

function toSelection(sortedIndexes: Uint32Array): number[] {
  const select: number[] = [];
  let next = 0;
  for (const index of sortedIndexes) {
    if (index === next && select.length > 0) select.push((select.pop() ?? 0) + 1);
    else select.push(index - next, 1);
    next = index + 1;
  }
  return select;
}

function selected(items: Item[], select: number[]): Item[] {
  const list: Item[] = [];
  let next = 0;
  for (const [at, size] of select.entries()) {
    if (at % 2 === 1) for (const item of items.slice(next, next + size)) list.push(item);
    next += size;
  }
  return list;
}

// A model writes its answer in the order of a JSON Schema's keys, so that order is part of what it is told. Canonical
// JSON sorts keys, so a lock lists the order separately.
import * as z from "zod";
import { canonical } from "../base/hash.ts";
import { isMap } from "../base/values.ts";

/** The map at the path `at` has its keys in this order. */
export const KeyOrder = z.object({
  at: z.array(z.union([z.string(), z.int()])),
  keys: z.array(z.string()),
});
export type KeyOrder = z.infer<typeof KeyOrder>;
type Path = KeyOrder["at"];

/**
 * Whether key order matters at a path in a source or a design, or in a part of one. It matters in a tool's `input`, and
 * inside each request field of a model's `settings` or a judge's `structuredOutput`.
 */
export function isOrdered(at: readonly (string | number)[]): boolean {
  for (let index = 0; index < at.length; index++) {
    const key = at[index];
    // The user chooses the next key, which may be any word.
    if (key === "models") index++;
    else if (key === "input") return true;
    else if (key === "settings" || key === "structuredOutput") return index < at.length - 1;
  }
  return false;
}

/** Lists every map whose key order matters, with its current order. */
export function orderedMaps(value: unknown, at: Path = [], found: KeyOrder[] = []): KeyOrder[] {
  if (Array.isArray(value)) for (const [index, item] of value.entries()) orderedMaps(item, [...at, index], found);
  if (!isMap(value)) return found;
  const keys = Object.keys(value);
  if (isOrdered(at)) found.push({ at, keys });
  const nested = keys.filter((key) => typeof value[key] === "object");
  for (const key of nested.sort()) orderedMaps(value[key], [...at, key], found);
  return found;
}

/** Lists the key orders that a lock must store: those that matter and differ from the default. */
export function keyOrdersOf(value: unknown): KeyOrder[] {
  return orderedMaps(value).filter(({ at, keys }) => canonical(keys) !== canonical(defaultOrder(keys, at)));
}

/** Returns a string for comparing two values. Unlike canonical JSON, it includes key order where that matters. */
export function orderedIdentity(value: unknown): string {
  return canonical([value, keyOrdersOf(value)]);
}

/** Returns a copy in which each map whose key order matters has the listed order, or else the default order. */
export function withKeyOrders<T>(value: T, orders: KeyOrder[]): T {
  const keysByPath = new Map(orders.map(({ at, keys }) => [canonical(at), keys]));
  const copy = (node: unknown, at: Path): unknown => {
    if (Array.isArray(node)) return node.map((item, index) => copy(item, [...at, index]));
    if (!isMap(node)) return node;
    const keys = Object.keys(node);
    const order = isOrdered(at) ? [...(keysByPath.get(canonical(at)) ?? []), ...defaultOrder(keys, at)] : keys;
    const present = [...new Set(order)].filter((key) => Object.hasOwn(node, key));
    return Object.fromEntries(
      present.map((key) => [key, typeof node[key] === "object" ? copy(node[key], [...at, key]) : node[key]]),
    );
  };
  return copy(value, []) as T;
}

/** Sorts the keys, except that a tool's schema starts with `type`. JavaScript puts integer keys first. */
function defaultOrder(keys: string[], at: Path): string[] {
  const isToolSchema = at.at(-1) === "input" && !isOrdered(at.slice(0, -1)) && at.at(-2) !== "settings";
  const order = [...keys.filter((key) => isToolSchema && key === "type"), ...keys.toSorted()];
  return Object.keys(Object.fromEntries(order.map((key) => [key, null])));
}

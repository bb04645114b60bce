import type { Fields } from "../../wire/json.ts";

/** Returns the nodes from the root down to `leaf`. The search for ancestors stops at a loop or a missing parent. */
export function branchTo(leaf: Fields | undefined, parentOf: (node: Fields) => Fields | undefined): Fields[] {
  const branch = new Set<Fields>();
  for (let node = leaf; node && !branch.has(node); node = parentOf(node)) branch.add(node);
  return [...branch].reverse();
}

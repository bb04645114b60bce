import { isMap } from "../base/values.ts";
import type { Path } from "./problems.ts";

export interface Visitor {
  text?(text: string, at: Path): void;
  /** An entry of a folder's listing. Only a file has a hash. */
  entry?(entry: { path: string; sha256: string | null }, at: Path): void;
}

/**
 * Visits every string and every listed file of a source, a plan or a design. It does not follow the declared fields,
 * because a search for leaked keys must also cover whatever has no declaration.
 */
export function visitContents(value: unknown, visitor: Visitor, at: Path = []): void {
  const visit = (key: string | number, part: unknown): void => visitContents(part, visitor, [...at, key]);
  if (typeof value === "string") visitor.text?.(value, at);
  else if (Array.isArray(value)) for (const [index, item] of value.entries()) visit(itemName(item) ?? index, item);
  else if (isMap(value)) {
    const { type, path, sha256 } = value;
    if (typeof path === "string" && (type === "file" || type === "link")) {
      visitor.entry?.({ path, sha256: typeof sha256 === "string" ? sha256 : null }, at);
    } else if (typeof value.name === "string" && "value" in value) visitContents(value.value, visitor, at);
    else for (const [key, part] of Object.entries(value)) visit(key, part);
  }
}

/** Returns the name that identifies an item of a list, such as a task's id or a level's name. */
function itemName(item: unknown): string | undefined {
  const name = isMap(item) ? (item.id ?? item.name) : undefined;
  return typeof name === "string" ? name : undefined;
}

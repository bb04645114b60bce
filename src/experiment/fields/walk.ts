// Walks through a source value by following its field.
import { isMap } from "../../base/values.ts";
import type { Path } from "../problems.ts";
import type { Named } from "./containers.ts";
import { ANY_JSON, type Field } from "./field.ts";

/** A key, name or index, and the value that it holds. */
export type Part = [key: string | number, value: unknown];

export function fieldOfPart(field: Field, key: string | number): Field {
  return field.fieldOfPart?.(key) ?? ANY_JSON;
}

/**
 * Returns the parts of a value, or undefined if it has none. A value also has no parts if it does not have the shape
 * that its field declares, which is the case for null, for a short form, and for a forged lock.
 */
export function splitParts(field: Field, value: unknown): Part[] | undefined {
  const { kind } = field;
  if (kind === "named") return isNamed(value) ? value.map((entry) => [entry.name, entry.value]) : undefined;
  if (Array.isArray(value)) return kind === "list" || kind === "json" ? [...value.entries()] : undefined;
  return isMap(value) && (kind === "map" || kind === "json") ? Object.entries(value) : undefined;
}

/** The reverse of `splitParts`. It builds a value that has the same shape as `original`. */
export function joinParts(field: Field, original: unknown, parts: Part[]): unknown {
  if (field.kind === "named") return parts.map(([name, value]) => ({ name, value }));
  return Array.isArray(original) ? parts.map(([, value]) => value) : Object.fromEntries(parts);
}

/** Returns a copy of a value in which each text, or each folder, is replaced by the result of `replace`. */
export function mapFields(
  kind: "text" | "folder",
  root: Field,
  rootValue: unknown,
  replace: (value: unknown, path: Path, field: Field) => unknown,
): unknown {
  const visit = (field: Field, value: unknown, path: Path): unknown => {
    if (value == null || field.kind === "json") return value;
    if (field.kind === kind) return replace(value, path, field);
    const parts = splitParts(field, value);
    // Some lists may be written as a single item.
    if (!parts) return field.kind === "list" ? visit(fieldOfPart(field, 0), value, path) : value;
    return joinParts(
      field,
      value,
      parts.map(([key, part]) => [key, visit(fieldOfPart(field, key), part, [...path, key])]),
    );
  };
  return visit(root, rootValue, []);
}

/** Returns the value at a path, in which the entries of a named map are identified by their names. */
export function valueAt(field: Field, value: unknown, [key, ...rest]: Path): unknown {
  if (key === undefined) return value;
  const part = splitParts(field, value)?.find(([other]) => other === key);
  return part && valueAt(fieldOfPart(field, key), part[1], rest);
}

function isNamed(value: unknown): value is Named<unknown> {
  const isEntry = (entry: unknown): boolean =>
    isMap(entry) && typeof entry.name === "string" && "value" in entry && Object.keys(entry).length === 2;
  return Array.isArray(value) && value.every(isEntry);
}

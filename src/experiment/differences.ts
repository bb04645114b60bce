// Describes how two sources differ, with one line for each setting.
import type { FileEntry } from "../base/files.ts";
import { canonical } from "../base/hash.ts";
import { excerpt, printable } from "../base/text.ts";
import { orderedMaps } from "../format/key-order.ts";
import { isHistoryPack, isRepository } from "../format/repository.ts";
import { restoreFolders } from "./checkout.ts";
import { ANY_JSON, type Field } from "./fields/field.ts";
import { isListing } from "./fields/folders.ts";
import { fieldOfPart, splitParts } from "./fields/walk.ts";
import { type Path, pathText } from "./problems.ts";
import { EXPERIMENT } from "./settings/experiment.ts";

/** How many characters are shown on each side of a change. */
const CONTEXT = 30;

/** Characters that cannot be seen, or that look like a space. */
const INVISIBLE = /(?! )[\p{C}\p{Z}\p{M}\p{Default_Ignorable_Code_Point}]/gu;

/** The result is empty exactly when `sourceAsLocked` would return the locked source, in the same order of keys. */
export function sourceDifferences(locked: object, current: object): string[] {
  const restored = restoreFolders(EXPERIMENT, locked, current);
  return [...compare(EXPERIMENT, locked, restored, []), ...compareKeyOrders(locked, current)].map(printable);
}

function compareKeyOrders(before: object, after: object): string[] {
  const oldOrders = new Map(
    orderedMaps(before).map(({ at, keys }) => [canonical(writtenPath(EXPERIMENT, before, at)), keys]),
  );
  return orderedMaps(after).flatMap(({ at, keys }) => {
    const path = writtenPath(EXPERIMENT, after, at);
    return orderChange(oldOrders.get(canonical(path)) ?? [], keys, path);
  });
}

/** Turns a path in a source into the path in the experiment file, which has names in place of positions. */
function writtenPath(field: Field, value: unknown, [key, ...rest]: Path): Path {
  if (key === undefined) return [];
  const entry = field.kind === "named" ? splitParts(field, value)?.[Number(key)] : undefined;
  const [name, part] = entry ?? [key, Object(value)[key]];
  // In a source, the position of a named entry is followed by the key `value`.
  return [name, ...writtenPath(fieldOfPart(field, name), part, entry ? rest.slice(1) : rest)];
}

/** Compares only the names that are in both lists, because an added or removed name gets a line of its own. */
function orderChange(before: Path, after: Path, path: Path): string[] {
  const [was, now] = [new Set(before), new Set(after)];
  const [oldOrder, newOrder] = [before.filter((name) => now.has(name)), after.filter((name) => was.has(name))];
  if (oldOrder.every((name, index) => name === newOrder[index])) return [];
  return [`${pathText(path)}: the order was ${oldOrder.join(", ")}, now ${newOrder.join(", ")}`];
}

function compare(field: Field, before: unknown, after: unknown, path: Path): string[] {
  if (before !== undefined && after !== undefined && canonical(before) === canonical(after)) return [];
  const lines = compareParts(field, before, after, path);
  if (lines.length > 0) return lines;
  if (before === undefined) return [`${pathText(path)}: added, as ${abbreviate(after)}`];
  if (after === undefined) return [`${pathText(path)}: removed; was ${abbreviate(before)}`];
  return [`${pathText(path)}: was ${abbreviate(before)}, now ${abbreviate(after)}`];
}

function compareParts(field: Field, before: unknown, after: unknown, path: Path): string[] {
  if (typeof before === "string" && typeof after === "string")
    return [`${pathText(path)}: ${textChange(before, after)}`];
  if (field.kind === "folder" && isListing(before) && isListing(after)) return compareFolders(before, after, path);
  // A template is stored as a map, and a list may hold a single template in place of its items.
  const shape = field.kind === "text" || field.kind === "list" ? ANY_JSON : field;
  const [oldParts, newParts] = [splitParts(shape, before), splitParts(shape, after)];
  if (!oldParts || !newParts || Array.isArray(before) !== Array.isArray(after)) return [];
  const isNamed = field.kind === "named";
  if (Array.isArray(before) && !isNamed && oldParts.length !== newParts.length) return [];
  const [was, now] = [new Map(oldParts), new Map(newParts)];
  const lines = [...new Set([...was.keys(), ...now.keys()])]
    .filter((key) => was.get(key) !== now.get(key))
    .flatMap((key) => compare(fieldOfPart(field, key), was.get(key), now.get(key), [...path, key]));
  return isNamed ? [...lines, ...orderChange([...was.keys()], [...now.keys()], path)] : lines;
}

function compareFolders(before: FileEntry[], after: FileEntry[], path: Path): string[] {
  // Other packs mean other commits, which the file `.git` shows.
  const toMap = (listing: FileEntry[]) =>
    new Map(listing.filter((one) => !isHistoryPack(one)).map((one) => [one.path, one]));
  const [was, now] = [toMap(before), toMap(after)];
  return [...new Set([...was.keys(), ...now.keys()])].flatMap((name) => {
    const change = entryChange(was.get(name), now.get(name));
    return change ? `${pathText(path)}: ${name.replaceAll("\n", "\\n")} ${change}` : [];
  });
}

function entryChange(was: FileEntry | undefined, now: FileEntry | undefined): string | undefined {
  if (!was) return "was added";
  if (!now) return "was removed";
  if (canonical(was) === canonical(now)) return undefined;
  if (isRepository(now)) return "has other commits, or tracks other ignored files";
  if (was.type === "file" && now.type === "file") {
    if (was.sha256 !== now.sha256) return "has changed";
    if (was.executable !== now.executable) return `is ${now.executable ? "now" : "no longer"} executable`;
  }
  return was.type === now.type && was.type !== "link" ? "has another mode" : "has changed";
}

/** Shows both texts around the first character in which they differ. */
function textChange(before: string, after: string): string {
  let at = 0;
  while (at < before.length && before.codePointAt(at) === after.codePointAt(at)) at++;
  const window = (text: string) => {
    const start = [...text.slice(Math.max(0, at - 2 * CONTEXT), at)].slice(-CONTEXT).join("");
    const rest = [...text.slice(at, at + 2 * CONTEXT)].slice(0, CONTEXT).join("");
    const escaped = JSON.stringify(start + rest).replace(INVISIBLE, (character) => `<${codePoint(character, 0)}>`);
    return `${start.length < at ? "…" : ""}${escaped}${at + rest.length < text.length ? "…" : ""}`;
  };
  const lines = before.slice(0, at).split("\n");
  const place =
    at > CONTEXT || lines.length > 1 ? `at line ${lines.length}, column ${(lines.at(-1) ?? "").length + 1}, ` : "";
  // Letters of different scripts can look alike.
  const exotic = [before, after].every((text) => at < text.length) && /[^\0-~]/.test(`${before[at]}${after[at]}`);
  const codes = exotic ? ` (${codePoint(before, at)} became ${codePoint(after, at)})` : "";
  return `${place}was ${window(before)}, now ${window(after)}${codes}`;
}

function codePoint(text: string, at: number): string {
  return `U+${(text.codePointAt(at) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;
}

function abbreviate(value: unknown): string {
  return excerpt(canonical(value), 120);
}

import { FileEntry } from "../base/files.ts";
import { canonical } from "../base/hash.ts";
import { excerpt, printable } from "../base/text.ts";
import { isMap, own } from "../base/values.ts";
import { orderedMaps } from "../format/key-order.ts";
import { isRepository } from "../format/repository.ts";
import { asLocked } from "./checkout.ts";
import { type Path, pathText } from "./problems.ts";
import type { Named } from "./source.ts";

/** Characters shown on each side of a change. */
const CONTEXT = 30;

/** Characters that cannot be seen, or that look like a space. */
const INVISIBLE = /(?! )[\p{C}\p{Z}\p{M}\p{Default_Ignorable_Code_Point}]/gu;

/** One line for each setting that differs. Empty exactly when `asLocked` gives the same as `locked`, key order included. */
export function sourceDifferences(locked: object, now: object): string[] {
  return [...compare(locked, asLocked(locked, now), []), ...compareKeyOrders(locked, now)].map(printable);
}

function compareKeyOrders(before: object, after: object): string[] {
  const was = new Map(orderedMaps(before).map(({ at, keys }) => [canonical(namedPath(before, at)), keys]));
  return orderedMaps(after).flatMap(({ at, keys }) => {
    const path = namedPath(after, at);
    return orderChange(was.get(canonical(path)) ?? [], keys, path);
  });
}

/** The path as the experiment file has it, with the names of levels, tools and partners in place of their positions. */
function namedPath(source: object, at: Path): Path {
  const path: Path[number][] = [];
  let node: unknown = source;
  for (let index = 0; index < at.length; index++) {
    const key = at[index] ?? "";
    node = Object(node)[key];
    if (typeof key === "number" && isMap(node) && typeof node.name === "string" && at[index + 1] === "value") {
      path.push(node.name);
      node = node.value;
      index++;
    } else path.push(key);
  }
  return path;
}

/** Only the names that both have count, since an added or removed name has a line of its own. */
function orderChange(before: string[], after: string[], path: Path): string[] {
  const [was, now] = [new Set(before), new Set(after)];
  const [oldOrder, newOrder] = [before.filter((name) => now.has(name)), after.filter((name) => was.has(name))];
  if (oldOrder.every((name, index) => name === newOrder[index])) return [];
  return [`${pathText(path)}: the order was ${oldOrder.join(", ")}, now ${newOrder.join(", ")}`];
}

function compare(before: unknown, after: unknown, path: Path): string[] {
  if (before !== undefined && after !== undefined && canonical(before) === canonical(after)) return [];
  const lines = compareParts(before, after, path);
  if (lines.length > 0) return lines;
  if (before === undefined) return [`${pathText(path)}: added, as ${shown(after)}`];
  if (after === undefined) return [`${pathText(path)}: removed; was ${shown(before)}`];
  return [`${pathText(path)}: was ${shown(before)}, now ${shown(after)}`];
}

function compareParts(before: unknown, after: unknown, path: Path): string[] {
  if (typeof before === "string" && typeof after === "string")
    return [`${pathText(path)}: ${textChange(before, after)}`];
  if (isMap(before) && isMap(after)) {
    const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
    return [...keys]
      .filter((key) => own(before, key) !== own(after, key))
      .flatMap((key) => compare(own(before, key), own(after, key), [...path, key]));
  }
  if (!Array.isArray(before) || !Array.isArray(after)) return [];
  const both: unknown[] = [...before, ...after];
  if (both.every((entry) => FileEntry.safeParse(entry).success)) return compareFolders(before, after, path);
  if (both.every((entry) => isMap(entry) && typeof entry.name === "string")) return compareNamed(before, after, path);
  return before.length === after.length ? before.flatMap((item, at) => compare(item, after[at], [...path, at])) : [];
}

function compareNamed(before: Named<unknown>, after: Named<unknown>, path: Path): string[] {
  const was = new Map(before.map(({ name, value }) => [name, value]));
  const now = new Map(after.map(({ name, value }) => [name, value]));
  const names = new Set([...was.keys(), ...now.keys()]);
  const lines = [...names].flatMap((name) => compare(was.get(name), now.get(name), [...path, name]));
  return [...lines, ...orderChange([...was.keys()], [...now.keys()], path)];
}

function compareFolders(before: FileEntry[], after: FileEntry[], path: Path): string[] {
  const was = new Map(before.map((entry) => [entry.path, entry]));
  const now = new Map(after.map((entry) => [entry.path, entry]));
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

function shown(value: unknown): string {
  return excerpt(canonical(value), 120);
}

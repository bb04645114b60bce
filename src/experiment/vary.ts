// Crosses the factors, and lays each combination's overrides over the settings.
import { sha256 } from "../base/hash.ts";
import { count } from "../base/text.ts";
import { folded, isMap } from "../base/values.ts";
import { isOrdered } from "../format/key-order.ts";
import { MAXIMA } from "./maxima.ts";
import { type Complain, type Path, pathText, startsWith } from "./problems.ts";
import type { ExperimentSource, Named, Settings } from "./source.ts";

/** One level of each factor. */
export interface Combination {
  id: string;
  levels: Record<string, string>;
  settings: Settings;
  /** The paths that its levels set. */
  sets: Path[];
  /** Complains at the level that set the path, if one did. */
  complain: Complain;
}

interface Level {
  factor: string;
  name: string;
  override: Settings;
  /** The paths of the values that it sets. */
  sets: Path[];
}

const LONGEST_ID_BYTES = 80;

export function combinationsOf(source: ExperimentSource, complain: Complain): Combination[] {
  const factors = (source.vary ?? []).map(({ name: factor, value: levels }) => {
    if (levels.length === 0) complain(["vary", factor], "A factor needs at least one level.");
    return levels.map(({ name, value }): Level => ({ factor, name, override: value, sets: leavesOf(value, []) }));
  });
  const arms = factors.reduce((product, levels) => product * levels.length, 1);
  if (arms > MAXIMA.arms) complain(["vary"], `These factors make more than ${count(MAXIMA.arms, "arm")}. Vary less.`);
  if (arms > MAXIMA.arms || arms === 0 || !areApart(factors, complain)) return [];

  const crossed = factors.reduce<Level[][]>(
    (rows, levels) => rows.flatMap((row) => levels.map((level) => [...row, level])),
    [[]],
  );
  const ids = idsOf(crossed.map((row) => row.map(({ name }) => name)));
  return crossed.map((row, index) => ({
    id: ids[index] ?? "",
    levels: Object.fromEntries(row.map(({ factor, name }) => [factor, name])),
    settings: row.reduce<unknown>((settings, { override }) => overlay(settings, override, []), source) as Settings,
    sets: row.flatMap(({ sets }) => sets),
    complain: (path, message) => {
      const level = row.find(({ sets }) => sets.some((set) => startsWith(path, set) || startsWith(set, path)));
      complain(level ? ["vary", level.factor, level.name, ...path] : path, message);
    },
  }));
}

/** The parts of a value that merges; undefined for one that replaces. */
function partsOf(value: unknown, path: Path): Map<string, unknown> | undefined {
  if (isNamedList(path) && Array.isArray(value)) {
    return new Map((value as Named<unknown>).map(({ name, value: partner }) => [name, partner]));
  }
  const [setting, , part] = withinParticipant(path);
  if (setting === "tools" && part !== undefined) return undefined;
  return isMap(value) && setting !== "agent" && setting !== "network" ? new Map(Object.entries(value)) : undefined;
}

function withinParticipant(path: Path): Path {
  return path[0] === "partners" ? path.slice(2) : path;
}

function isNamedList(path: Path): boolean {
  const [setting, ...rest] = path.length === 1 ? path : withinParticipant(path);
  return rest.length === 0 && (setting === "partners" || setting === "tools" || setting === "mcp");
}

function overlay(base: unknown, override: unknown, path: Path): unknown {
  const merged = partsOf(base, path);
  const parts = partsOf(override, path);
  if (!merged || !parts) return override;
  for (const [key, value] of parts) merged.set(key, overlay(merged.get(key), value, [...path, key]));
  if (isNamedList(path)) return [...merged].map(([name, value]) => ({ name, value }));
  const keys = isOrdered(path) ? reordered([...merged.keys()], [...parts.keys()]) : [...merged.keys()];
  return Object.fromEntries(keys.map((key) => [key, merged.get(key)]));
}

/** The keys that a level writes share their places among `keys` in the level's order. The others stay where they are. */
function reordered(keys: string[], written: string[]): string[] {
  const isWritten = new Set(written);
  let next = 0;
  return keys.map((key) => (isWritten.has(key) ? (written[next++] ?? key) : key));
}

function leavesOf(value: unknown, path: Path): Path[] {
  const parts = partsOf(value, path);
  return parts ? [...parts].flatMap(([key, part]) => leavesOf(part, [...path, key])) : [path];
}

/** Whether no two factors set one key, or one a key and the other a part of it. */
function areApart(factors: Level[][], complain: Complain): boolean {
  const setters = new Map<string, string>();
  const sets = factors.flat().flatMap((level) => level.sets.map((path) => ({ level, path })));
  for (const { level, path } of sets) setters.set(path.join("\n"), setters.get(path.join("\n")) ?? level.factor);
  for (const { level, path } of sets) {
    const other = path
      .map((_, at) => setters.get(path.slice(0, at + 1).join("\n")))
      .find((f) => f && f !== level.factor);
    if (other === undefined) continue;
    complain(
      ["vary", level.factor, level.name, ...path],
      `The factors "${other}" and "${level.factor}" both set ${pathText(path)}. Set it in one, or join the two.`,
    );
    return false;
  }
  return true;
}

/** Joins each row's levels. An id that is too long, or that a file system could confuse with another, ends in a hash. */
export function idsOf(rows: string[][]): string[] {
  // A task's id, such as HumanEval/0, need not be safe as a file name.
  const safe = (text: string): string => text.replace(/[^\p{L}\p{M}\p{N}._+-]+/gu, "-").replace(/^[^\p{L}\p{N}]+/u, "");
  const plain = (row: string[]) => safe(row.join("-")) || "run";
  const uses = new Map<string, number>();
  for (const row of rows) uses.set(folded(plain(row)), (uses.get(folded(plain(row))) ?? 0) + 1);
  return rows.map((row) => {
    const id = plain(row);
    if (uses.get(folded(id)) === 1 && Buffer.byteLength(id) <= LONGEST_ID_BYTES) return id;
    const { read } = new TextEncoder().encodeInto(id, new Uint8Array(LONGEST_ID_BYTES - 11));
    return `${id.slice(0, read)}+${sha256(row.join("\n")).slice(0, 10)}`;
  });
}

// Crosses the factors, and merges the levels of each combination into the experiment's settings.
import { sha256 } from "../base/hash.ts";
import { count } from "../base/text.ts";
import { foldFileName, isMap } from "../base/values.ts";
import { isOrdered } from "../format/key-order.ts";
import type { Field } from "./fields/field.ts";
import { fieldOfPart, joinParts, splitParts } from "./fields/walk.ts";
import { MAXIMA } from "./maxima.ts";
import { type Path, pathText, type ReportProblem, startsWith } from "./problems.ts";
import { ARM, type SourceArm } from "./settings/arm.ts";
import type { ExperimentSource } from "./settings/experiment.ts";

/** One level of each factor. */
export interface Combination {
  id: string;
  levels: Record<string, string>;
  settings: ExperimentSource;
  /** The paths that its levels set. */
  sets: Path[];
  /** Reports a problem at the level that set the path, if a level did. */
  reportProblem: ReportProblem;
}

interface Level {
  factor: string;
  name: string;
  override: SourceArm;
  /** The paths of the values that it sets. */
  sets: Path[];
}

const MAX_ID_BYTES = 80;

export function combinationsOf(source: ExperimentSource, reportProblem: ReportProblem): Combination[] {
  const factors = (source.vary ?? []).map(({ name: factor, value: levels }) => {
    if (levels.length === 0) reportProblem(["vary", factor], "A factor needs at least one level.");
    return levels.map(
      ({ name, value }): Level => ({ factor, name, override: value, sets: overriddenPaths(ARM, value, []) }),
    );
  });
  const arms = factors.reduce((product, levels) => product * levels.length, 1);
  if (arms > MAXIMA.arms)
    reportProblem(["vary"], `These factors make more than ${count(MAXIMA.arms, "arm")}. Use fewer factors or levels.`);
  if (arms > MAXIMA.arms || arms === 0 || !areDisjoint(factors, reportProblem)) return [];

  const crossed = factors.reduce<Level[][]>(
    (rows, levels) => rows.flatMap((row) => levels.map((level) => [...row, level])),
    [[]],
  );
  const ids = makeUniqueIds(crossed.map((row) => row.map(({ name }) => name)));
  return crossed.map((row, index) => ({
    id: ids[index] ?? "",
    levels: Object.fromEntries(row.map(({ factor, name }) => [factor, name])),
    settings: row.reduce<unknown>(
      (settings, { override }) => merge(ARM, settings, override, []),
      source,
    ) as ExperimentSource,
    sets: row.flatMap(({ sets }) => sets),
    reportProblem: (path, message) => {
      const level = row.find(({ sets }) => sets.some((set) => startsWith(path, set) || startsWith(set, path)));
      reportProblem(level ? ["vary", level.factor, level.name, ...path] : path, message);
    },
  }));
}

/** Returns the parts of a value that is merged, or undefined for a value that a level replaces as a whole. */
function mergeableParts(field: Field, value: unknown): Map<string, unknown> | undefined {
  const parts = !field.isAtomic && (field.kind === "named" || isMap(value)) ? splitParts(field, value) : undefined;
  return parts && new Map(parts.map(([key, part]) => [String(key), part]));
}

function merge(field: Field, base: unknown, override: unknown, path: Path): unknown {
  const merged = mergeableParts(field, base);
  const parts = mergeableParts(field, override);
  if (!merged || !parts) return override;
  for (const [key, value] of parts)
    merged.set(key, merge(fieldOfPart(field, key), merged.get(key), value, [...path, key]));
  const keys =
    field.kind === "json" && isOrdered(path) ? reorder([...merged.keys()], [...parts.keys()]) : [...merged.keys()];
  return joinParts(
    field,
    base,
    keys.map((key) => [key, merged.get(key)]),
  );
}

/** Puts the keys that a level writes into the level's order. The other keys keep their positions. */
function reorder(keys: string[], written: string[]): string[] {
  const isWritten = new Set(written);
  let next = 0;
  return keys.map((key) => (isWritten.has(key) ? (written[next++] ?? key) : key));
}

function overriddenPaths(field: Field, value: unknown, path: Path): Path[] {
  const parts = mergeableParts(field, value);
  return parts
    ? [...parts].flatMap(([key, part]) => overriddenPaths(fieldOfPart(field, key), part, [...path, key]))
    : [path];
}

/** Checks that no two factors set the same key, and that no factor sets a part of a key that another factor sets. */
function areDisjoint(factors: Level[][], reportProblem: ReportProblem): boolean {
  const setters = new Map<string, string>();
  const sets = factors.flat().flatMap((level) => level.sets.map((path) => ({ level, path })));
  for (const { level, path } of sets) setters.set(path.join("\n"), setters.get(path.join("\n")) ?? level.factor);
  for (const { level, path } of sets) {
    const other = path
      .map((_, at) => setters.get(path.slice(0, at + 1).join("\n")))
      .find((f) => f && f !== level.factor);
    if (other === undefined) continue;
    reportProblem(
      ["vary", level.factor, level.name, ...path],
      `The factors "${other}" and "${level.factor}" both set ${pathText(path)}. Set it in only one, or combine the two factors.`,
    );
    return false;
  }
  return true;
}

/** Joins each row's levels into an id. A hash is added if the id is too long, or could be confused with another on disk. */
export function makeUniqueIds(rows: string[][]): string[] {
  // A task's id, such as HumanEval/0, need not be safe as a file name.
  const safe = (text: string): string => text.replace(/[^\p{L}\p{M}\p{N}._+-]+/gu, "-").replace(/^[^\p{L}\p{N}]+/u, "");
  const plain = (row: string[]) => safe(row.join("-")) || "run";
  const uses = new Map<string, number>();
  for (const row of rows) uses.set(foldFileName(plain(row)), (uses.get(foldFileName(plain(row))) ?? 0) + 1);
  return rows.map((row) => {
    const id = plain(row);
    if (uses.get(foldFileName(id)) === 1 && Buffer.byteLength(id) <= MAX_ID_BYTES) return id;
    const { read } = new TextEncoder().encodeInto(id, new Uint8Array(MAX_ID_BYTES - 11));
    return `${id.slice(0, read)}+${sha256(row.join("\n")).slice(0, 10)}`;
  });
}

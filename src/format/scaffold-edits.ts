// An agent program quotes each task's commits in its prompt, so hundreds of tasks have hundreds of scaffolds that are
// nearly the same. The lock file stores most of those as edits of another.
import * as z from "zod";
import { findMatches } from "../base/git/delta.ts";
import { canonical, Sha256 } from "../base/hash.ts";
import { MIB } from "../base/units.ts";

/** A lock with no more scaffolds than this stores them all whole, which is easier to read. */
const MAX_WHOLE_SCAFFOLDS = 8;
/** A scaffold whose edit is longer than this is of a new kind, so later scaffolds are compared with it too. */
const SHORT_EDIT = 2000;
const MAX_BASES = 16;
/** A small lock could otherwise describe more text than fits in memory. */
const MAX_RESTORED_LENGTH = 2048 * MIB;

export const ScaffoldEdit = z.object({
  scaffold: Sha256,
  /** A scaffold that is stored whole, or by an earlier edit. */
  base: Sha256,
  /** Literal texts, and the start and length of stretches of the base's text. */
  parts: z.array(z.union([z.string(), z.tuple([z.int().min(0), z.int().min(0)])])),
});
export type ScaffoldEdit = z.infer<typeof ScaffoldEdit>;

export function toScaffoldEdits<T>(scaffolds: Record<string, T>): { whole: Record<string, T>; edits: ScaffoldEdit[] } {
  const keys = Object.keys(scaffolds).sort();
  if (keys.length <= MAX_WHOLE_SCAFFOLDS) return { whole: scaffolds, edits: [] };
  const [whole, edits]: [Record<string, T>, ScaffoldEdit[]] = [{}, []];
  const bases: { key: string; text: Buffer }[] = [];
  for (const key of keys) {
    const text = Buffer.from(toText(scaffolds[key]));
    let best: { edit: ScaffoldEdit | null; length: number } = { edit: null, length: text.length / 2 };
    for (const base of bases) {
      const parts = describe(base.text, text);
      const { length } = JSON.stringify(parts);
      if (length < best.length) best = { edit: { scaffold: key, base: base.key, parts }, length };
      if (length <= SHORT_EDIT) break;
    }
    if (best.edit) edits.push(best.edit);
    else whole[key] = scaffolds[key] as T;
    if (!best.edit || best.length > SHORT_EDIT) bases.unshift({ key, text });
    bases.splice(MAX_BASES);
  }
  return { whole, edits };
}

/** The reverse of `toScaffoldEdits`. Throws if the edits are not valid. */
export function withScaffoldEdits(whole: Record<string, unknown>, edits: ScaffoldEdit[]): Record<string, unknown> {
  const lengths = edits.flatMap(({ parts }) => parts.map((part) => (typeof part === "string" ? part.length : part[1])));
  if (lengths.reduce((sum, length) => sum + length, 0) > MAX_RESTORED_LENGTH) throw new Error("the edits are too long");
  const all = { ...whole };
  const texts = new Map<string, string>();
  for (const { scaffold, base, parts } of edits) {
    if (!Object.hasOwn(all, base) || Object.hasOwn(all, scaffold)) throw new Error("the edits are out of order");
    const text = texts.get(base) ?? toText(all[base]);
    texts.set(base, text);
    const pieces = parts.map((part) => (typeof part === "string" ? part : text.slice(part[0], part[0] + part[1])));
    all[scaffold] = JSON.parse(pieces.join(""));
  }
  return all;
}

/** Canonical JSON in ASCII, so that a position in bytes is also a position in characters. */
function toText(scaffold: unknown): string {
  return canonical(scaffold).replace(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function describe(base: Buffer, text: Buffer): ScaffoldEdit["parts"] {
  const parts: ScaffoldEdit["parts"] = [];
  let done = 0;
  for (const { from, to, length } of findMatches(base, text)) {
    if (to > done) parts.push(text.toString("latin1", done, to));
    if (length > 0) parts.push([from, length]);
    done = to + length;
  }
  return parts;
}

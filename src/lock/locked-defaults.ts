// Makes sure that a new arm differs from the locked arms only by its levels, even if a default has changed since.
import { canonical } from "../base/hash.ts";
import { getOwn, isMap } from "../base/values.ts";
import type { Arm } from "../format/design.ts";
import type { UncapturedArm } from "./captures.ts";

interface Sibling {
  /** A locked arm as its settings would be resolved today. */
  today: UncapturedArm;
  /** The same arm as it was locked. */
  locked: Arm | undefined;
  /** The levels in which the new arm differs from this arm, as they are written in the experiment file. */
  written: unknown[];
}

/**
 * Where the new arm has the same value as its sibling has today, it takes the sibling's locked value instead. Settings
 * that a level sets explicitly are kept.
 */
export function withLockedDefaults(arm: UncapturedArm, { today, locked, written }: Sibling): UncapturedArm {
  const explicitKeys = new Set(written.flatMap(listLeafKeys));
  const merge = (now: unknown, base: unknown, then: unknown, key: string): unknown => {
    // An install has no defaults, and its hash belongs to the sibling.
    if (key === "install") return now;
    // A tool's schema has no defaults inside it, and its keys must stay in their order.
    if (key === "input" && isMap(now)) return now;
    if (isMap(now) && isMap(base) && isMap(then)) {
      // A different model keeps its own price, and a different agent program keeps its own version.
      const isOther = (name: string): boolean => key === name && (now.id ?? now.name) !== (base.id ?? base.name);
      const keepsNewValue = (part: string): boolean =>
        (isOther("model") && part === "price") || (isOther("agent") && part === "version");
      const parts = [...new Set([...Object.keys(now), ...Object.keys(then)])].map((part) => {
        return [
          part,
          keepsNewValue(part) ? now[part] : merge(getOwn(now, part), getOwn(base, part), getOwn(then, part), part),
        ];
      });
      return Object.fromEntries(parts.filter(([, value]) => value !== undefined));
    }
    if (isNamedList(now) && isNamedList(base) && isNamedList(then) && now.length > 0) {
      const findByName = (list: typeof now, { name }: (typeof now)[number]): unknown =>
        list.find((one) => one.name === name);
      return now.map((one) => merge(one, findByName(base, one), findByName(then, one), ""));
    }
    return !explicitKeys.has(normalizeKey(key)) && canonical([now ?? null]) === canonical([base ?? null]) ? then : now;
  };
  const parts = (one: UncapturedArm | undefined): unknown =>
    one && { subject: one.subject, partners: one.partners, total: one.total };
  return { ...arm, ...(merge(parts(arm), parts(today), parts(locked ?? today), "") as Partial<UncapturedArm>) };
}

function isNamedList(value: unknown): value is { name: string }[] {
  return Array.isArray(value) && value.every((one) => isMap(one) && typeof one.name === "string");
}

/** Lists the keys, at any depth, whose values are not maps. */
function listLeafKeys(level: unknown): string[] {
  return Object.entries(isMap(level) ? level : {}).flatMap(([key, value]) =>
    isMap(value) ? listLeafKeys(value) : normalizeKey(key),
  );
}

/** Gives the same result for `project_files` and `projectFiles`. */
function normalizeKey(key: string): string {
  return key.replaceAll("_", "").toLowerCase();
}

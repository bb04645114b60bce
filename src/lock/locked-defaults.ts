// A new arm may differ from the locked ones only by its levels, and not by a default that has changed since.
import { canonical } from "../base/hash.ts";
import { isMap, own } from "../base/values.ts";
import type { Arm } from "../format/design.ts";
import type { UncapturedArm } from "./captures.ts";

interface Sibling {
  /** A locked arm as its settings would be resolved today. */
  today: UncapturedArm;
  /** The same arm as it was locked. */
  locked: Arm | undefined;
  /** The levels in which the new arm differs from it, as the file has them. */
  written: unknown[];
}

/** Wherever the arm is like its sibling of today, it gets what that was locked with, unless a level spells it out. */
export function withLockedDefaults(arm: UncapturedArm, { today, locked, written }: Sibling): UncapturedArm {
  const spelled = new Set(written.flatMap(keysIn));
  const merged = (now: unknown, base: unknown, then: unknown, key: string): unknown => {
    // A tool's schema has no defaults inside it, and its keys must stay in their order.
    if (key === "input" && isMap(now)) return now;
    if (isMap(now) && isMap(base) && isMap(then)) {
      // Another model has its own price, and another agent program its own version.
      const isOther = (name: string): boolean => key === name && (now.id ?? now.name) !== (base.id ?? base.name);
      const isOwn = (part: string): boolean =>
        (isOther("model") && part === "price") || (isOther("agent") && part === "version");
      const parts = [...new Set([...Object.keys(now), ...Object.keys(then)])].map((part) => {
        return [part, isOwn(part) ? now[part] : merged(own(now, part), own(base, part), own(then, part), part)];
      });
      return Object.fromEntries(parts.filter(([, value]) => value !== undefined));
    }
    if (isNamed(now) && isNamed(base) && isNamed(then) && now.length > 0) {
      const like = (list: typeof now, { name }: (typeof now)[number]): unknown => list.find((one) => one.name === name);
      return now.map((one) => merged(one, like(base, one), like(then, one), ""));
    }
    return !spelled.has(plain(key)) && canonical([now ?? null]) === canonical([base ?? null]) ? then : now;
  };
  const parts = (one: UncapturedArm | undefined): unknown =>
    one && { subject: one.subject, partners: one.partners, total: one.total };
  return { ...arm, ...(merged(parts(arm), parts(today), parts(locked ?? today), "") as Partial<UncapturedArm>) };
}

function isNamed(value: unknown): value is { name: string }[] {
  return Array.isArray(value) && value.every((one) => isMap(one) && typeof one.name === "string");
}

/** The keys that hold a plain value, at any depth. */
function keysIn(level: unknown): string[] {
  return Object.entries(isMap(level) ? level : {}).flatMap(([key, value]) =>
    isMap(value) ? keysIn(value) : plain(key),
  );
}

/** The same for `project_files` and `projectFiles`. */
function plain(key: string): string {
  return key.replaceAll("_", "").toLowerCase();
}

// A model's settings, for the programs that take them as options of their own.
import type { Model } from "../format/model.ts";

type Json = Model["settings"][string];

/** Flattens settings to dotted paths: `{ reasoning: { effort: "low" } }` gives `reasoning.effort`. */
export function flatten(settings: Model["settings"]): Map<string, Json> {
  const flat = new Map<string, Json>();
  for (const [key, value] of Object.entries(settings)) {
    if (typeof value !== "object" || value === null || Array.isArray(value)) flat.set(key, value);
    else for (const [path, leaf] of flatten(value)) flat.set(`${key}.${path}`, leaf);
  }
  return flat;
}

/** Returns the settings whose paths are keys of `names`, each under its new name. */
export function renameSettings({ settings }: Model, names: Record<string, string>): Record<string, Json> {
  const flat = flatten(settings);
  const given = Object.entries(names).filter(([path]) => flat.has(path));
  return Object.fromEntries(given.map(([path, name]) => [name, flat.get(path) ?? null]));
}

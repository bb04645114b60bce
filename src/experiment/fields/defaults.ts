// Copies settings into a plan under their locked names, and fills in their declared defaults.
import type { Fields, GroupFilled } from "./containers.ts";
import type { FilledOf, SettingOptions } from "./field.ts";

type CamelCase<Key> = Key extends `${infer First}_${infer Rest}` ? `${First}${Capitalize<CamelCase<Rest>>}` : Key;

export type WithDefaults<F> = {
  [K in keyof F as F[K] extends { default: unknown } ? CamelCase<K> : never]:
    | NonNullable<FilledOf<F[K]>>
    | (F[K] extends { default: null } ? null : never);
} & { [K in keyof F as F[K] extends { omitIfEmpty: true } ? CamelCase<K> : never]?: NonNullable<FilledOf<F[K]>> };

/** The lock has `webTools` where the experiment file has `web_tools`. */
export function lockedName(key: string): string {
  return key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

/** Returns the settings that declare `default` or `omitIfEmpty`. The caller plans the other settings itself. */
export function withDefaults<F extends Fields>(
  fields: F,
  settings: NoInfer<Partial<GroupFilled<F>>> | null | undefined,
): WithDefaults<F> {
  const entries = Object.entries(fields).flatMap(([key, field]) => {
    // A bare Zod schema declares no options, although it has a method named `default`.
    const options = ("kind" in field ? field : {}) as SettingOptions;
    const value: unknown = Object(settings)[key] ?? options.default;
    const isOmitted = options.omitIfEmpty ? isEmpty(value) : options.default === undefined;
    return isOmitted ? [] : [[lockedName(key), value]];
  });
  return Object.fromEntries(entries);
}

function isEmpty(value: unknown): boolean {
  return value === undefined || (typeof value === "object" && Object.keys(value ?? {}).length === 0);
}

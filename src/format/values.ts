// Texts that differ by task. The lock holds each template once and each value once, so it grows with their sum.
import { isLosslessNumber, parse, stringify } from "lossless-json";
import * as z from "zod";
import { getOwn, isMap } from "../base/values.ts";

export const Values = z.record(z.string(), z.string());
export type Values = z.infer<typeof Values>;

/** The text at `path` is the concatenation of its parts. The field itself only shows the template to human readers. */
export const Template = z.object({
  path: z.array(z.union([z.string(), z.int()])),
  parts: z.array(z.union([z.string(), z.object({ value: z.string() })])),
});
export type Template = z.infer<typeof Template>;

/** Names are case-insensitive, because spreadsheets and people change the case of column headings. */
export function valueKey(name: string): string {
  return name.toLowerCase();
}

/**
 * Looks a name up in the last of the maps that has it. A name that no map has may lead into a value that is JSON, as
 * `answer.text`, `choices.0` and `choices[0]` do. The lock therefore holds a nested field only as part of its value.
 */
export function valueNamed(name: string, ...maps: Values[]): string | undefined {
  for (const outer of [name, ...outerNames(name)]) {
    const value = maps.map((values) => findField(values, outer)).findLast((found) => found !== undefined);
    if (value !== undefined) return outer === name ? value : nestedField(value, name.slice(outer.length));
  }
  return undefined;
}

/** The names of the values that could hold this one, the longest first: `a.b[0]` gives `a.b` and `a`. */
export function outerNames(name: string): string[] {
  return [...name.matchAll(/(?<=.)[.[]/g)].map(({ index }) => name.slice(0, index)).reverse();
}

/** A JSON string is its own text, null is no value, and anything else is its JSON with the numbers as written. */
export function jsonValueText(value: unknown): string | undefined {
  if (value === null) return undefined;
  return typeof value === "string" ? value : stringify(value);
}

function findField<T>(fields: Record<string, T>, name: string): T | undefined {
  return getOwn(fields, name) ?? Object.entries(fields).find(([key]) => valueKey(key) === valueKey(name))?.[1];
}

/** `path` is the rest of a name, such as `.text` or `[0].label`. */
function nestedField(json: string, path: string): string | undefined {
  let node: unknown;
  try {
    node = parse(json);
  } catch {
    return undefined;
  }
  const [rest, ...keys] = path.replace(/\[(\d+)\]/g, ".$1").split(".");
  if (rest !== "") return undefined;
  for (const key of keys) {
    if (Array.isArray(node)) node = /^\d+$/.test(key) ? node[Number(key)] : undefined;
    else node = isMap(node) && !isLosslessNumber(node) ? findField(node, key) : undefined;
  }
  const text = jsonValueText(node);
  // JSON escapes can spell characters that no locked text may hold.
  return text === undefined || /[\0\p{Cs}]/u.test(text) ? undefined : text;
}

export function textFrom({ parts }: Pick<Template, "parts">, ...maps: Values[]): string {
  const filled = parts.map((part) =>
    typeof part === "string" ? part : (valueNamed(part.value, ...maps) ?? `{{${part.value}}}`),
  );
  return filled.join("");
}

/** Returns a copy of `owner` with its templates filled in. Unchanged parts are shared with the original. */
export function withValues<Owner extends { templates: Template[] }>(owner: Owner, ...maps: Values[]): Owner {
  return owner.templates.reduce(
    (filled, template) => withText(filled, template.path, textFrom(template, ...maps)) as Owner,
    owner,
  );
}

function withText(node: unknown, [key, ...rest]: Template["path"], text: string): unknown {
  if (key === undefined) return typeof node === "string" ? text : node;
  if (typeof node !== "object" || node === null || !Object.hasOwn(node, key)) return node;
  const inner = withText(Reflect.get(node, key), rest, text);
  return Array.isArray(node) ? node.with(Number(key), inner) : { ...node, [key]: inner };
}

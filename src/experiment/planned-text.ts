// The texts of a plan. Most are plain strings, but a text that uses a task's value is not complete until a run starts.
import type { FileEntry } from "../base/files.ts";
import { isMap } from "../base/values.ts";
import type { Model } from "../format/model.ts";
import { type Template, textFrom } from "../format/values.ts";

/** A text with at least one value that differs from run to run. */
export class DeferredText {
  readonly parts: Template["parts"];

  constructor(parts: Template["parts"]) {
    this.parts = parts;
  }
}

export type PlannedText = string | DeferredText;

/** A part of a plan whose texts may still be deferred. Names, listings, models and JSON values never are. */
export type Draft<T> = T extends string
  ? string extends T
    ? PlannedText
    : T
  : T extends FileEntry[] | Model
    ? T
    : string extends keyof T
      ? T
      : { [K in keyof T]: K extends "name" | "id" ? T[K] : Draft<T[K]> };

export function joinTexts(texts: PlannedText[]): PlannedText {
  const parts: Template["parts"] = [];
  for (const part of texts.flatMap(splitText)) {
    const last = parts.at(-1);
    if (typeof part === "string" && typeof last === "string") parts[parts.length - 1] = last + part;
    else if (part !== "") parts.push(part);
  }
  return parts.every((part) => typeof part === "string") ? parts.join("") : new DeferredText(parts);
}

export function trimText(text: PlannedText): PlannedText {
  if (typeof text === "string") return text.trim();
  const parts = text.parts.map((part, index) => {
    if (typeof part !== "string") return part;
    return index === 0 ? part.trimStart() : index === text.parts.length - 1 ? part.trimEnd() : part;
  });
  return joinTexts([new DeferredText(parts)]);
}

/** Returns the pieces of a text that are the same in every run. */
export function literalParts(text: PlannedText): string[] {
  return splitText(text).filter((part) => typeof part === "string");
}

/** Returns a text as readers see it, with `{{name}}` for each deferred value. */
export function displayText(text: PlannedText): string {
  return typeof text === "string" ? text : textFrom(text);
}

/** Tells whether `text` contains `sought` in every run. */
export function containsText(text: PlannedText, sought: PlannedText): boolean {
  if (typeof sought === "string") return literalParts(text).some((part) => part.includes(sought));
  const [symbols = [], wanted = []] = [text, sought].map((one) =>
    splitText(one).flatMap((part) => (typeof part === "string" ? [...part] : `{{${part.value}}}`)),
  );
  return symbols.some((_, start) => wanted.every((symbol, offset) => symbols[start + offset] === symbol));
}

/** Finishes a draft. Each deferred text is listed under `templates`, and is replaced by the text that readers see. */
export function listTemplates<T extends object>(draft: Draft<T>): T & { templates: Template[] } {
  const templates: Template[] = [];
  const finish = (value: unknown, path: Template["path"]): unknown => {
    if (value instanceof DeferredText) {
      templates.push({ path, parts: value.parts });
      return displayText(value);
    }
    if (Array.isArray(value)) {
      const items = value.map((item, index) => finish(item, [...path, index]));
      return items.some((item, index) => item !== value[index]) ? items : value;
    }
    if (!isMap(value)) return value;
    // Whatever holds no deferred text is not copied, so all arms can share one large listing.
    const entries = Object.entries(value).map(([key, part]) => [key, finish(part, [...path, key])] as const);
    return entries.some(([key, part]) => part !== value[key]) ? Object.fromEntries(entries) : value;
  };
  return { ...(finish(draft, []) as T), templates };
}

function splitText(text: PlannedText): Template["parts"] {
  return typeof text === "string" ? [text] : text.parts;
}

// Collects the blocks and objections of one request or reply.
import { sha256 } from "../base/hash.ts";
import { excerpt } from "../base/text.ts";
import type { SplitText } from "./inline-reasoning.ts";
import { type Fields, isBlank, isFields, listOf, sortedJson, tryJson } from "./json.ts";
import type { Block, Objection, Role } from "./types.ts";

/** Whose a piece of content is. Inside a tool result, `id` and `name` are those of the call. */
export interface Owner {
  role: Role;
  id?: string | undefined;
  name?: string | undefined;
}

/** The list of a request that grows from call to call. It is read last, and each item without regard to the others. */
export interface History {
  /** Its field in the request. */
  key: string;
  /** Items read so far. */
  length: number;
  readItem(reading: Reading, item: Fields, where: string): void;
}

export const SYSTEM: Owner = { role: "system" };
export const ASSISTANT: Owner = { role: "assistant" };

/**
 * The top-level fields of an API. `passed` are settings, or are read by the API's own code; `shown` reach the model
 * and become `other` blocks. Any field in no list is unknown.
 */
export type FieldRules = Record<"passed" | "shown" | "web" | "hidden", readonly string[]>;

export function expectFields(value: unknown, where: string): Fields {
  if (!isFields(value)) throw new Error(`${where} must be an object`);
  return value;
}

export function expectText(value: unknown, where: string): string {
  if (typeof value !== "string") throw new Error(`${where} must be a string`);
  return value;
}

export function optionalText(value: unknown, where: string): string | undefined {
  return value === undefined || value === null ? undefined : expectText(value, where);
}

/** Visits each object of a list that may be absent. Places are numbered from `first`. */
export function each(list: unknown, where: string, visit: (item: Fields, where: string) => void, first = 0): void {
  if (list === undefined || list === null) return;
  if (!Array.isArray(list)) throw new Error(`${where} must be a list`);
  for (let index = 0; index < list.length; index++) {
    const place = `${where}[${first + index}]`;
    visit(expectFields(list[index], place), place);
  }
}

export function roleOf(value: unknown, where: string): Role {
  if (value === "developer") return "system";
  if (value === "system" || value === "user" || value === "assistant") return value;
  throw new Error(`${where}.role must be system, developer, user or assistant`);
}

export class Reading {
  readonly blocks: Block[] = [];
  readonly objections: Objection[] = [];
  readonly #splitText: SplitText;

  constructor(splitText: SplitText) {
    this.#splitText = splitText;
  }

  /** Reads further items of a history, and returns it with them. */
  items(history: History, list: unknown): History {
    const { key, length, readItem } = history;
    each(list, key, (item, where) => readItem(this, item, where), length);
    return { ...history, length: length + listOf(list).length };
  }

  add(kind: Block["kind"], owner: Owner, text: string, signature?: string): void {
    const block: Block = { kind, role: owner.role, text };
    if (owner.name) block.name = owner.name;
    if (owner.id) block.id = owner.id;
    if (signature) block.sealed = sha256(signature);
    this.blocks.push(block);
  }

  object(kind: Objection["kind"], where: string, what: unknown): void {
    this.objections.push({ kind, what: `${where}: ${excerpt(typeof what === "string" ? what : sortedJson(what))}` });
  }

  text(owner: Owner, text: string): void {
    if (owner.role === "assistant" && text === "") return;
    if (owner.role === "assistant") {
      for (const piece of this.#splitText(text)) this.add(piece.kind, owner, piece.text);
    } else {
      this.add(owner.role === "tool" ? "result" : "text", owner, text);
    }
  }

  /** Content as most APIs spell it: a string or a list of parts. A tool's empty result still gets a block. */
  content(owner: Owner, content: unknown, where: string, readPart: (part: Fields, where: string) => void): void {
    if (typeof content === "string") this.text(owner, content);
    else if (owner.role === "tool" && isBlank(content)) this.text(owner, "");
    else each(content, where, readPart);
  }

  reasoning(owner: Owner, text: string, signature?: string): void {
    if (text || signature) this.add("reasoning", owner, text, signature);
  }

  tool(name: string, definition: Fields): void {
    this.add("tool", { role: "system", name }, sortedJson(definition));
  }

  /** `input` is the arguments, or the text that should hold them. */
  call(owner: Owner, input: unknown, signature?: string): void {
    const parsed = typeof input === "string" ? tryJson(input) : (input ?? {});
    this.add("call", owner, parsed === undefined ? String(input) : sortedJson(parsed), signature);
  }

  inline(owner: Owner, type: string, base64: string): void {
    const data = Buffer.from(base64, "base64");
    this.add("media", owner, `${type}, ${data.length} bytes, sha256:${sha256(data)}`);
  }

  /** Media by URL, which the vendor fetches unless the URL holds the data. */
  linked(owner: Owner, url: string, where: string): void {
    const head = /^data:([^,]{0,200});base64,/.exec(url);
    if (head) {
      this.inline(owner, head[1] ?? "", url.slice(head[0].length));
      return;
    }
    this.add("media", owner, url);
    // A local server would take a `file:` URL from its own disk.
    if (!url.startsWith("data:")) this.object(/^https?:/i.test(url) ? "web" : "hidden", where, url);
  }

  other(owner: Owner, value: unknown): void {
    this.add("other", owner, sortedJson(value));
  }

  /** Content that is shown and objected to. */
  foreign(kind: Objection["kind"], owner: Owner, part: Fields, where: string): void {
    this.other(owner, part);
    this.object(kind, where, part.type ?? Object.keys(part).join(", "));
  }

  /** Shows whatever stands beside the known keys, since the server may pass it to the model. */
  rest(owner: Owner, fields: Fields, known: readonly string[]): void {
    const keys = Object.keys(fields).filter((key) => !known.includes(key) && !isBlank(fields[key]));
    if (keys.length > 0) this.other(owner, Object.fromEntries(keys.map((key) => [key, fields[key]])));
  }

  fields(body: Fields, rules: FieldRules, prefix = ""): void {
    for (const key of Object.keys(body).sort()) {
      const value = body[key];
      if (rules.passed.includes(key) || isBlank(value)) continue;
      const name = prefix + key;
      if (rules.shown.includes(key)) this.other(SYSTEM, { [name]: value });
      else if (value === false && (rules.web.includes(key) || rules.hidden.includes(key))) continue;
      else if (rules.web.includes(key)) this.object("web", "field", name);
      else if (rules.hidden.includes(key)) this.object("hidden", "field", name);
      else this.objections.push({ kind: "unknown", what: `field: ${name}` });
    }
  }
}

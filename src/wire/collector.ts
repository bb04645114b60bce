// Collects the blocks and objections of one request or reply.
import { sha256 } from "../base/hash.ts";
import { excerpt } from "../base/text.ts";
import type { SplitText } from "./inline-reasoning.ts";
import { asList, type Fields, isBlank, isFields, sortedJson, tryJson } from "./json.ts";
import type { Block, Objection, Role } from "./types.ts";

/** Who a piece of content belongs to. Inside a tool result, `id` and `name` are those of the call. */
export interface Owner {
  role: Role;
  id?: string | undefined;
  name?: string | undefined;
}

/** The list in a request that grows with each call. It is read last, and each item is read independently. */
export interface History {
  /** The request field that holds the list. */
  key: string;
  /** The number of items read so far. */
  length: number;
  readItem(collector: BlockCollector, item: Fields, where: string): void;
}

export const SYSTEM: Owner = { role: "system" };
export const ASSISTANT: Owner = { role: "assistant" };

/**
 * Classifies the top-level fields of an API. The `passed` fields are settings, or are read by the API's own code. The
 * `shown` fields reach the model and become `other` blocks. A `web`, `hidden` or unlisted field causes an objection.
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

/** Visits each object in an optional list. In the paths given to `visit`, the items are numbered from `first`. */
export function forEachObject(
  list: unknown,
  where: string,
  visit: (item: Fields, where: string) => void,
  first = 0,
): void {
  if (list === undefined || list === null) return;
  if (!Array.isArray(list)) throw new Error(`${where} must be a list`);
  for (let index = 0; index < list.length; index++) {
    const path = `${where}[${first + index}]`;
    visit(expectFields(list[index], path), path);
  }
}

export function readRole(value: unknown, where: string): Role {
  if (value === "developer") return "system";
  if (value === "system" || value === "user" || value === "assistant") return value;
  throw new Error(`${where}.role must be system, developer, user or assistant`);
}

export class BlockCollector {
  readonly blocks: Block[] = [];
  readonly objections: Objection[] = [];
  readonly #splitText: SplitText;

  constructor(splitText: SplitText) {
    this.#splitText = splitText;
  }

  /** Reads more items of a history, and returns the history with its new length. */
  readItems(history: History, list: unknown): History {
    const { key, length, readItem } = history;
    forEachObject(list, key, (item, where) => readItem(this, item, where), length);
    return { ...history, length: length + asList(list).length };
  }

  addBlock(kind: Block["kind"], owner: Owner, text: string, signature?: string): void {
    const block: Block = { kind, role: owner.role, text };
    if (owner.name) block.name = owner.name;
    if (owner.id) block.id = owner.id;
    if (signature) block.sealed = sha256(signature);
    this.blocks.push(block);
  }

  addObjection(kind: Objection["kind"], where: string, what: unknown): void {
    this.objections.push({ kind, what: `${where}: ${excerpt(typeof what === "string" ? what : sortedJson(what))}` });
  }

  addText(owner: Owner, text: string): void {
    if (owner.role === "assistant" && text === "") return;
    if (owner.role === "assistant") {
      for (const piece of this.#splitText(text)) this.addBlock(piece.kind, owner, piece.text);
    } else {
      this.addBlock(owner.role === "tool" ? "result" : "text", owner, text);
    }
  }

  /** Adds content that is a string or a list of parts, as in most APIs. An empty tool result still gets a block. */
  addContent(owner: Owner, content: unknown, where: string, readPart: (part: Fields, where: string) => void): void {
    if (typeof content === "string") this.addText(owner, content);
    else if (owner.role === "tool" && isBlank(content)) this.addText(owner, "");
    else forEachObject(content, where, readPart);
  }

  addReasoning(owner: Owner, text: string, signature?: string): void {
    if (text || signature) this.addBlock("reasoning", owner, text, signature);
  }

  addTool(name: string, definition: Fields): void {
    this.addBlock("tool", { role: "system", name }, sortedJson(definition));
  }

  /** `input` is the arguments, either as a value or as JSON text. */
  addCall(owner: Owner, input: unknown, signature?: string): void {
    const parsed = typeof input === "string" ? tryJson(input) : (input ?? {});
    this.addBlock("call", owner, parsed === undefined ? String(input) : sortedJson(parsed), signature);
  }

  addInlineMedia(owner: Owner, type: string, base64: string): void {
    const data = Buffer.from(base64, "base64");
    this.addBlock("media", owner, `${type}, ${data.length} bytes, sha256:${sha256(data)}`);
  }

  /** Adds media that is given by URL. The vendor fetches the URL, unless it is a data URL. */
  addLinkedMedia(owner: Owner, url: string, where: string): void {
    const head = /^data:([^,]{0,200});base64,/.exec(url);
    if (head) {
      this.addInlineMedia(owner, head[1] ?? "", url.slice(head[0].length));
      return;
    }
    this.addBlock("media", owner, url);
    // A local server would read a `file:` URL from its own disk.
    if (!url.startsWith("data:")) this.addObjection(/^https?:/i.test(url) ? "web" : "hidden", where, url);
  }

  addOther(owner: Owner, value: unknown): void {
    this.addBlock("other", owner, sortedJson(value));
  }

  /** Adds content as an `other` block, together with an objection to it. */
  addUnsupported(kind: Objection["kind"], owner: Owner, part: Fields, where: string): void {
    this.addOther(owner, part);
    this.addObjection(kind, where, part.type ?? Object.keys(part).join(", "));
  }

  /** Adds any fields besides the known ones as an `other` block, because the server may pass them to the model. */
  addUnknownFields(owner: Owner, fields: Fields, known: readonly string[]): void {
    const keys = Object.keys(fields).filter((key) => !known.includes(key) && !isBlank(fields[key]));
    if (keys.length > 0) this.addOther(owner, Object.fromEntries(keys.map((key) => [key, fields[key]])));
  }

  checkFields(body: Fields, rules: FieldRules, prefix = ""): void {
    for (const key of Object.keys(body).sort()) {
      const value = body[key];
      if (rules.passed.includes(key) || isBlank(value)) continue;
      const name = prefix + key;
      if (rules.shown.includes(key)) this.addOther(SYSTEM, { [name]: value });
      else if (value === false && (rules.web.includes(key) || rules.hidden.includes(key))) continue;
      else if (rules.web.includes(key)) this.addObjection("web", "field", name);
      else if (rules.hidden.includes(key)) this.addObjection("hidden", "field", name);
      else this.objections.push({ kind: "unknown", what: `field: ${name}` });
    }
  }
}

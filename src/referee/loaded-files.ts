// Decides which files' bodies have reached the model. Programs and tools trim, number or quote the lines of a file, drop
// its comments and may read only its start, so a body has arrived once lines that make up half of it have.
import { sum } from "../base/values.ts";
import type { Placement } from "../format/events.ts";
import { type PinnedCommand, type ProjectFile, sentText } from "../format/scaffold.ts";
import { tryJson } from "../wire/json.ts";
import { wholeBlocks } from "./parts.ts";

/** A program lists a skill's front matter whether or not the skill is used. */
export const FRONT_MATTER = /^\uFEFF?---[ \t]*\r?\n.*?\r?\n---[ \t]*(\r?\n|$)/s;
/** The line number that a tool such as `cat -n` or `grep -n` puts first, or a tag that a program puts around a text. */
const DECORATION = /^\s*\d+(\t|→|[:|-] ?)|^<[\w-]+>|<\/[\w-]+>\s*$/g;
const JSON_STRING = /"(?:[^"\\\n]|\\.){1,1000000}"/g;

interface Body {
  path: string;
  /** The number of characters that must still arrive. */
  missing: number;
}

export class LoadedFiles {
  readonly #bodies: Body[] = [];
  /** For each line that has not arrived yet, the bodies that have it. */
  readonly #awaited = new Map<string, Body[]>();
  /** The file of each command, by the text that the program sends for it. Its lines arrive with the arguments filled in. */
  readonly #commandFiles: Map<string, string | undefined>;

  constructor(files: ProjectFile[], commands: PinnedCommand[] = []) {
    this.#commandFiles = new Map(commands.map((one) => [sentText(one), one.parts.find(({ file }) => file)?.file]));
    const bodies = files.map(({ path, text }) => ({ path, lines: linesOfBody(text) }));
    // Skills that were made from one template are told apart by the lines that they do not share.
    const owners = new Map<string, Set<string>>();
    for (const { lines } of bodies) {
      const key = lines.join("\n");
      for (const line of lines) owners.set(line, (owners.get(line) ?? new Set<string>()).add(key));
    }
    for (const { path, lines } of bodies.filter(({ lines }) => lines.length > 0)) {
      const own = lines.filter((line) => owners.get(line)?.size === 1);
      const counted = own.length > 0 ? own : lines;
      const body = { path, missing: sum(counted.map(({ length }) => length)) / 2 };
      this.#bodies.push(body);
      for (const line of counted) this.#awaited.set(line, [...(this.#awaited.get(line) ?? []), body]);
    }
  }

  /** The paths in the order in which they were given. */
  get loaded(): string[] {
    return this.#bodies.filter(({ missing }) => missing <= 0).map(({ path }) => path);
  }

  /** Call this with each request that went to the model. */
  see({ added }: Placement): void {
    if (this.#awaited.size === 0) return;
    for (const { block } of wholeBlocks(added)) {
      if (block.role === "assistant" || (block.kind !== "text" && block.kind !== "result")) continue;
      const commandFile = this.#commandFiles.get(block.text);
      for (const body of commandFile ? this.#bodies : []) if (body.path === commandFile) body.missing = 0;
      // A tool may return a command's output as a string inside JSON.
      const quoted = block.kind === "result" ? (block.text.match(JSON_STRING) ?? []).map(tryJson) : [];
      for (const text of [block.text, ...quoted]) if (typeof text === "string") this.#seeText(text);
    }
  }

  #seeText(text: string): void {
    for (const sent of text.split("\n")) {
      for (const line of [sent.trim(), sent.replace(DECORATION, "").trim()]) {
        for (const body of this.#awaited.get(line) ?? []) body.missing -= line.length;
        this.#awaited.delete(line);
      }
    }
  }
}

/** The distinct lines with words in them, without the front matter and the comments. */
export function linesOfBody(text: string): string[] {
  const [first = "", ...rest] = text.replace(FRONT_MATTER, "").split("<!--");
  const body =
    first + rest.map((part) => (part.includes("-->") ? part.slice(part.indexOf("-->") + 3) : `<!--${part}`)).join("");
  return [...new Set(body.split("\n").map((line) => line.trim()))].filter((line) => /\p{L}/u.test(line));
}

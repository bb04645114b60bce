// Finds, in what a model is sent as a locked tool's result, the text that the tool gave.
import type { Source } from "../format/events.ts";
import type { Block } from "../wire/types.ts";
import type { Span } from "./parts.ts";
import type { ModelCall } from "./tool-calls.ts";

interface ToolResult {
  text: string;
  source: Source;
}

export class ToolResults {
  /** The results, stored under the tool's listed name, and also under that name with the call's id. */
  readonly #given = new Map<string, ToolResult[]>();

  add({ tool, block, fits }: ModelCall, text: string): void {
    const isLocked = !fits || tool.run === null || text === tool.notices.empty;
    for (const key of new Set([resultKey(block.name ?? ""), resultKey(block.name ?? "", block.id)])) {
      const given = this.#given.get(key) ?? [];
      given.push({ text, source: isLocked ? "lock" : "tool" });
      this.#given.set(key, given);
    }
  }

  /** `id` is the call's, where the model gave it one. A program may trim a result. */
  spanIn({ text: sent }: Block, tool: string, id: string | undefined): Span[] {
    let best: Span | undefined;
    for (const { text, source } of this.#given.get(resultKey(tool, id)) ?? []) {
      const found = sent.includes(text) ? text : text.trim();
      // Prefer a whole-line match, because the program's header may contain a short result by chance.
      const line = `\n${sent}\n`.lastIndexOf(`\n${found}\n`);
      const start = line < 0 ? sent.lastIndexOf(found) : line;
      const isLonger = found.length > (best ? best.end - best.start : 0);
      if (start >= 0 && isLonger) best = { start, end: start + found.length, source };
    }
    return best ? [best] : [];
  }
}

function resultKey(tool: string, id?: string): string {
  return `${tool}\0${id ?? ""}`;
}

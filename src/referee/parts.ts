// Splits a block's text into parts, each with its own source. Joining the parts always gives the original text.
import type { Source, SourcedBlock } from "../format/events.ts";
import type { Block } from "../wire/types.ts";

export interface Part {
  source: Source;
  text: string;
  /** The project file that a locked text comes from. */
  file?: string;
}

/** A range of text whose source is known. `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
  source: Source;
  file?: string;
}

/** Where spans overlap, the span listed first wins. `sourceOfRest` gives the source of the text between spans. */
export function splitBySource(text: string, spans: Span[], sourceOfRest: (text: string) => Source): Part[] {
  const apart: Span[] = [];
  for (const span of spans) {
    const starts = apart.filter(({ start }) => start >= span.start).map(({ start }) => start);
    const isInside = apart.some(({ start, end }) => start < span.start && span.start < end);
    const end = Math.min(span.end, ...starts);
    if (!isInside && end > span.start) apart.push({ ...span, end });
  }
  const parts: Part[] = [];
  const addRest = (rest: string): void => void parts.push({ source: sourceOfRest(rest), text: rest });
  let at = 0;
  for (const { start, end, ...origin } of apart.sort((a, b) => a.start - b.start)) {
    if (start > at) addRest(text.slice(at, start));
    parts.push({ ...origin, text: text.slice(start, end) });
    at = end;
  }
  if (at < text.length || parts.length === 0) addRest(text.slice(at));
  return parts;
}

/** The pattern's first match, if it has one. */
export function findSpan(pattern: RegExp, text: string, source: Source): Span[] {
  const match = pattern.exec(text);
  return match ? [{ start: match.index, end: match.index + match[0].length, source }] : [];
}

export interface WholeBlock {
  block: Block;
  /** One for each of its parts. */
  sources: Source[];
}

/** The blocks that a request's parts make up. */
export function wholeBlocks(parts: SourcedBlock[]): WholeBlock[] {
  const blocks = new Map<number, WholeBlock>();
  for (const { source, index, file: _file, ...part } of parts) {
    const whole = blocks.get(index) ?? { block: { ...part, text: "" }, sources: [] };
    whole.block.text += part.text;
    whole.sources.push(source);
    blocks.set(index, whole);
  }
  return [...blocks.values()];
}

/** The text that carries a command in a request: `typed` if it is there, or else the last of the user's new texts. */
export function findCommandText(blocks: Block[], typed: string): string | null {
  const added = blocks.slice(blocks.findLastIndex(({ role }) => role === "assistant") + 1);
  const texts = added.flatMap(({ role, kind, text }) => (role === "user" && kind === "text" ? text : []));
  return texts.includes(typed) ? typed : (texts.at(-1) ?? null);
}

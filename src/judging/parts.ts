// Divides a transcript into parts that each fit one call to a judge. Nothing is left out.
import type { Passage } from "./types.ts";

/** Consecutive pieces of a long passage overlap by this many characters, so that no sentence is lost at a boundary. */
const OVERLAP = 300;
/** Characters for a passage's number and the comma after it. */
const NUMBERING = 12;
/** A piece is at least this long, however small the judge's context or long the file's name. */
const SHORTEST_PIECE = 100;

/** A passage as a judge gets it. */
export function toShownPassage({ kind, by, turn, title, text }: Passage): ShownPassage {
  return { kind, by, turn, path: title, text };
}

export type ShownPassage = Pick<Passage, "kind" | "by" | "turn" | "text"> & { path?: string };

/** `context` is in characters, as they are sent. */
export function splitIntoParts<T extends Passage>(passages: T[], context: number): T[][] {
  const parts: T[][] = [];
  let room = 0;
  for (const piece of passages.flatMap((passage) => splitPassage(passage, context))) {
    const size = passageLength(piece);
    if (size > room) {
      parts.push([]);
      room = context;
    }
    parts.at(-1)?.push(piece);
    room -= size;
  }
  return parts;
}

export function passageLength(passage: Passage): number {
  return JSON.stringify(toShownPassage(passage)).length + NUMBERING;
}

function splitPassage<T extends Passage>(passage: T, context: number): T[] {
  const { text } = passage;
  const pieces: T[] = [];
  for (let start = 0; ; ) {
    const piece = (length: number): T => ({ ...passage, text: text.slice(start, start + length) });
    let length = Math.max(context, SHORTEST_PIECE);
    while (length > SHORTEST_PIECE && passageLength(piece(length)) > context) length = Math.floor(length * 0.9);
    pieces.push(piece(length));
    if (start + length >= text.length) return pieces;
    start += length - Math.min(OVERLAP, Math.floor(length / 4));
  }
}

// Reads the letter of a multiple-choice option by the marks around it. It knows no word of any language.
import { unwrap } from "./text.ts";

interface Mention {
  /** As a capital. */
  letter: string;
  /** On how many sides it is marked: 0, 1 or 2. */
  sides: number;
  line: number;
  startsLine: boolean;
  endsLine: boolean;
}

/** A letter that is no part of a Latin word, an abbreviation, a unit or a formula such as `P(A)`. */
const LETTER =
  /(?<![\p{sc=Latin}\p{N}°\\]|[\p{sc=Latin}\p{N}]['’(_^-]|\p{sc=Latin}\.)[A-Ja-j](?![\p{sc=Latin}\p{N}]|['’._-]\p{sc=Latin})/gu;

/** Only this many characters on each side are looked at, which keeps the time linear. */
const NEARBY = 40;
const LINE_START = /^[\s\p{P}>]*$/u;
const LINE_END = /^[\s\p{P}]*$/u;
/** A colon, an opening bracket or quote, or emphasis. */
const MARK_BEFORE = /(?::[\s*_]*|[\p{Ps}\p{Pi}"'*_`])$/u;
const MARK_AFTER = /^(?:[\p{P}`]|\s*$| [-–—(])/u;

/**
 * The option that is marked on the most sides, as a capital letter. Of options that are marked alike, it is the last
 * that ends a line which holds no other of them. Within a longer text, options run from A to J.
 */
export function chosenOption(text: string): string | null {
  const plain = text.normalize("NFKC");
  const alone = /^[([]?([A-Za-z])[)\]]?$/.exec(unwrap(plain))?.[1];
  if (alone) return alone.toUpperCase();
  const mentions = withoutListOfOptions(plain.replaceAll("$", "").split("\n").flatMap(mentionsIn));
  const most = mentions.reduce((highest, { sides }) => Math.max(highest, sides), 0);
  const best = mentions.filter(({ sides }) => sides === most);
  if (new Set(best.map(({ letter }) => letter)).size === 1) return best[0]?.letter ?? null;
  const last = best.findLast(({ endsLine }) => endsLine);
  return last && best.every(({ line, letter }) => line !== last.line || letter === last.letter) ? last.letter : null;
}

function mentionsIn(text: string, line: number): Mention[] {
  return [...text.matchAll(LETTER)].flatMap(({ 0: letter, index }) => {
    const before = text.slice(Math.max(0, index - NEARBY), index);
    const after = text.slice(index + 1, index + NEARBY);
    const startsLine = LINE_START.test(before);
    const isClosed = MARK_AFTER.test(after);
    // A label such as `B.` at the start of a line, or `B)` anywhere, needs no mark before it.
    const isLabel = startsLine ? isClosed : after.startsWith(")") && !/\([^)]*$/.test(before);
    const sides = isLabel ? 2 : Number(MARK_BEFORE.test(before)) + Number(isClosed);
    if (sides < 2 && letter !== letter.toUpperCase()) return [];
    return { letter: letter.toUpperCase(), sides, line, startsLine, endsLine: LINE_END.test(after) };
  });
}

/** Lines that start with different labels and go on with text discuss the options, and choose none. */
function withoutListOfOptions(mentions: Mention[]): Mention[] {
  const labels = mentions.filter(({ sides, startsLine, endsLine }) => sides === 2 && startsLine && !endsLine);
  if (new Set(labels.map(({ letter }) => letter)).size < 2) return mentions;
  const lines = new Set(labels.map(({ line }) => line));
  return mentions.filter(({ line }) => !lines.has(line));
}

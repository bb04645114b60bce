// Finds a judge's quote in the passages that it was shown: the same words in the same order, ignoring formatting.
import { invalidVerdict, isQuotable, type Passage, type Verdict } from "./types.ts";
import { splitWords, TICKS, weightedLength } from "./words.ts";

/** Returns where a quote was found, or an invalid verdict that says why it was not. */
export type Locate = (quote: string) => Pick<Verdict, "found"> | Verdict;

/** List numbers, the marks of quotations and tasks, rules under headings and in tables, and a fence's language. */
const LINE_MARKS = /^(?:[ \t#*-]{0,40}(?:[>+]|\d{1,3}[.)](?=[\s*])|\[x\])){1,9}|^[-=+|: ]{3,999}$|```[\w+-]{1,20}$/gim;
/** A link's address, a footnote's number, and the tags of HTML that stand in Markdown. */
const INLINE_MARKS = /\]\([^()\s]{1,999}\)|\[\^\w{1,9}\]|<\/?(?:br|b|i|u|p|em|strong|code|li|ul|ol|t[rdh]|h\d) ?\/?>/gi;

/** Marks that look like words. A judge may copy each kind or leave it out. */
const OMISSIONS: ((text: string) => string)[] = [
  unescaped,
  ...[LINE_MARKS, INLINE_MARKS, TICKS].map((marks) => (text: string) => text.replace(marks, " ")),
];

export function quoteFinder(passages: Passage[], shortest: number): Locate {
  const readings = new Map<Passage, string[]>();
  const holds = (passage: Passage, quote: string, words: string[]): boolean => {
    const isCopied = [...quote].length >= shortest && passage.text.includes(quote);
    if (words.length === 0) return isCopied || passage.text.trim() === quote;
    const known = readings.get(passage) ?? listSpellings(passage.text);
    readings.set(passage, known);
    if (isCopied || weightedLength(words) >= shortest)
      return known.some((text) => containsWords(text, words, shortest));
    // A short answer such as "No." is accepted if the quote is the whole passage.
    return known.includes(spaced(words));
  };
  return (quote) => {
    const given = quote.trim();
    if (given === "") return invalidVerdict("no quote was given");
    const spellings = [...new Set([given, unescaped(given), given.replace(/^\d{1,3}[.)] /, "")])].map(splitWords);
    const match = passages.find((one) => isQuotable(one) && spellings.some((words) => holds(one, given, words)));
    if (!match) {
      const isLong = spellings.some((words) => weightedLength(words) >= shortest);
      return invalidVerdict(
        `the quote ${isLong ? "is not in any one passage" : `is shorter than ${shortest} characters`}`,
        quote,
      );
    }
    const { participant, call, path } = match;
    return { found: { participant, call, path } };
  };
}

/** The text's words with and without each kind of mark. */
function listSpellings(text: string): string[] {
  const texts = new Set([text]);
  for (const omit of OMISSIONS) for (const one of [...texts]) texts.add(omit(one));
  return [...texts].map((one) => spaced(splitWords(one)));
}

function spaced(words: string[]): string {
  return ` ${words.join(" ")} `;
}

/** A quote that is long enough without its last word may break off inside that word, but not before a negation. */
function containsWords(text: string, words: string[], shortest: number): boolean {
  if (text.includes(spaced(words))) return true;
  const start = spaced(words).trimEnd();
  const at = text.indexOf(start);
  if (at < 0 || /\d$/.test(start) || weightedLength(words.slice(0, -1)) < shortest) return false;
  return !/'t$|^not$|less/.test(text.slice(at + start.length, text.indexOf(" ", at + start.length)));
}

/** The judge saw its passages as JSON strings, and may have copied their escapes. */
export function unescaped(quote: string): string {
  return quote.replace(/\\(?:["\\/nrt]|u[\da-fA-F]{4})/g, (sequence) => JSON.parse(`"${sequence}"`));
}

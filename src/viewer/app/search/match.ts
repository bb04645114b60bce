// Finds a phrase in a text, ignoring differences in formatting and typography.
import { markupOf, textOf } from "../parts/markup.ts";

/** The characters in each string match one another. */
const ALIKE = ["'‘’ʼ′", '"“”„″', "-‐‑–—−"];
/** The number of characters that a snippet shows on each side of a match. */
const CONTEXT = 90;
/** If a whole quote is not found, this many consecutive words of it count as a match. */
const PART = 5;
const MOST_WORDS = 400;

/** The text before the match, the match itself, and the text after it. */
export type Snippet = [string, string, string];

/** Builds a pattern that ignores case, the amount of whitespace, and the style of quotes and dashes. */
function patternOf(phrase: string): RegExp {
  const source = phrase.trim().replace(/\s+|\.\.\.|./gsu, (part) => {
    if (part.trim() === "") return "\\s+";
    if (part === "..." || part === "…") return "(?:\\.\\.\\.|…)";
    const alike = ALIKE.find((set) => set.includes(part));
    return alike ? `[${alike}]` : part.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  });
  return new RegExp(source, "iu");
}

export type Finder = (text: string, isMarkdown?: boolean) => Snippet | null;

/** Returns a function that searches a text as written and, if it is Markdown, also as rendered. */
export function finderOf(phrase: string): Finder {
  const pattern = patternOf(phrase.normalize());
  const words = wordsIn(phrase.normalize()).map((word) => new RegExp(word, "iu"));
  return (given, isMarkdown = false) => {
    const text = given.normalize();
    const found = snippetIn(text, pattern);
    if (found || !isMarkdown) return found;
    // Rendering is expensive and keeps every word, so a text that lacks one of the words is not rendered.
    const bare = text.replace(/[*~`]/g, "");
    if (!words.every((word) => word.test(bare) || word.test(text))) return null;
    return snippetIn(textOf(markupOf(text) ?? []), pattern);
  };
}

function snippetIn(text: string, pattern: RegExp): Snippet | null {
  const match = pattern.exec(text);
  if (!match) return null;
  const start = Math.max(0, match.index - CONTEXT);
  const end = match.index + match[0].length;
  return [
    (start > 0 ? "…" : "") + text.slice(start, match.index),
    match[0],
    text.slice(end, end + CONTEXT) + (text.length > end + CONTEXT ? "…" : ""),
  ];
}

/** Finds a phrase or quote in a page's text. Tries an exact match, then its words alone, then some of its words. */
export function placeOf(phrase: string, text: string): { start: number; end: number } | null {
  const loosely = (words: string[]): RegExp => new RegExp(words.join("[^\\p{L}\\p{N}]*"), "iu");
  function* patterns(): Iterable<RegExp> {
    yield patternOf(phrase);
    // A judge may have copied JSON escapes into its quote.
    for (const spelling of new Set([phrase, phrase.replace(/\\[nrt]/g, " "), phrase.normalize("NFD")])) {
      yield loosely(wordsIn(spelling));
    }
    const words = wordsIn(phrase);
    for (let n = 0; n + PART <= words.length; n++) yield loosely(words.slice(n, n + PART));
  }
  for (const pattern of patterns()) {
    const match = pattern.exec(text);
    if (match?.[0]) return { start: match.index, end: match.index + match[0].length };
  }
  return null;
}

function wordsIn(text: string): string[] {
  return text.match(/[\p{L}\p{N}]+/gu)?.slice(0, MOST_WORDS) ?? [];
}

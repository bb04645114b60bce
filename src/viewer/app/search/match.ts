// Finds a phrase in a text, ignoring differences in formatting and typography.
import { markupText, parseMarkdown } from "../components/markup.ts";

/** The characters in each string match one another. */
const EQUIVALENT_CHARACTERS = ["'‘’ʼ′", '"“”„″', "-‐‑–—−"];
/** The number of characters that a snippet shows on each side of a match. */
const CONTEXT_LENGTH = 90;
/** If a whole quote is not found, this many consecutive words of it count as a match. */
const PARTIAL_MATCH_WORDS = 5;
const MAX_WORDS = 400;
/** Matches anything but letters and digits, and also the escapes with which JSON writes whitespace. */
const BETWEEN_WORDS = String.raw`(?:\\[nrt]|[^\p{L}\p{N}])*`;

/** The text before the match, the match itself, and the text after it. */
export type Snippet = [string, string, string];

/** Builds a pattern that ignores case, the amount of whitespace, and the style of quotes and dashes. */
function buildPattern(phrase: string): RegExp {
  const source = phrase.trim().replace(/\s+|\.\.\.|./gsu, (part) => {
    if (part.trim() === "") return "\\s+";
    if (part === "..." || part === "…") return "(?:\\.\\.\\.|…)";
    const alike = EQUIVALENT_CHARACTERS.find((set) => set.includes(part));
    return alike ? `[${alike}]` : part.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  });
  return new RegExp(source, "iu");
}

export type Finder = (text: string, isMarkdown?: boolean) => Snippet | null;

/** Returns a function that searches a text as written and, if it is Markdown, also as rendered. */
export function createFinder(phrase: string): Finder {
  const pattern = buildPattern(phrase.normalize());
  const words = splitWords(phrase.normalize()).map((word) => new RegExp(word, "iu"));
  return (original, isMarkdown = false) => {
    const text = original.normalize();
    const found = findSnippet(text, pattern);
    if (found || !isMarkdown) return found;
    // Rendering is expensive and keeps every word, so a text that lacks one of the words is not rendered.
    const bare = text.replace(/[*~`]/g, "");
    if (!words.every((word) => word.test(bare) || word.test(text))) return null;
    return findSnippet(markupText(parseMarkdown(text) ?? []), pattern);
  };
}

function findSnippet(text: string, pattern: RegExp): Snippet | null {
  const match = pattern.exec(text);
  if (!match) return null;
  const start = Math.max(0, match.index - CONTEXT_LENGTH);
  const end = match.index + match[0].length;
  return [
    (start > 0 ? "…" : "") + text.slice(start, match.index),
    match[0],
    text.slice(end, end + CONTEXT_LENGTH) + (text.length > end + CONTEXT_LENGTH ? "…" : ""),
  ];
}

/** Finds a phrase or quote in a page's text. Tries an exact match, then its words alone, then some of its words. */
export function locatePhrase(phrase: string, text: string): { start: number; end: number } | null {
  const buildLoosePattern = (words: string[]): RegExp => new RegExp(words.join(BETWEEN_WORDS), "iu");
  function* patterns(): Iterable<RegExp> {
    yield buildPattern(phrase);
    // A judge may have copied JSON escapes into its quote.
    for (const spelling of new Set([phrase, phrase.replace(/\\[nrt]/g, " "), phrase.normalize("NFD")])) {
      yield buildLoosePattern(splitWords(spelling));
    }
    const words = splitWords(phrase);
    for (let n = 0; n + PARTIAL_MATCH_WORDS <= words.length; n++)
      yield buildLoosePattern(words.slice(n, n + PARTIAL_MATCH_WORDS));
  }
  for (const pattern of patterns()) {
    const match = pattern.exec(text);
    if (match?.[0]) return { start: match.index, end: match.index + match[0].length };
  }
  return null;
}

function splitWords(text: string): string[] {
  return text.match(/[\p{L}\p{N}]+/gu)?.slice(0, MAX_WORDS) ?? [];
}

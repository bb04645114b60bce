// Suggests what a user may have meant by a name that does not exist.
import { closest, distance } from "fastest-levenshtein";

const MAX_COMPARED_LENGTH = 100;
const MAX_LISTED = 12;

/** Joins words as "a, b or c". */
export function alternatives(words: readonly string[]): string {
  return new Intl.ListFormat("en-GB", { type: "disjunction" }).format(words);
}

/** Offers a valid name that is close to `name`, and lists the valid names if there are few. Otherwise gives `fallback`. */
export function suggestion(name: string, valid: readonly string[], fallback = "Check the spelling."): string {
  if (valid.length === 0) return "None is defined.";
  const match = findCloseMatch(name, valid);
  const isListed = valid.length > (match === undefined ? 0 : 1) && valid.length <= MAX_LISTED;
  const sentences = [match !== undefined && `Did you mean "${match}"?`, isListed && `Use ${alternatives(valid)}.`];
  return sentences.filter(Boolean).join(" ") || fallback;
}

/** A close match starts with the name, has two of its letters swapped, or differs in at most one character in four. */
function findCloseMatch(name: string, valid: readonly string[]): string | undefined {
  const typed = name.slice(0, MAX_COMPARED_LENGTH).toLowerCase();
  const candidates = new Map(valid.map((word) => [word.toLowerCase(), word]));
  const matches = [...candidates.keys()].filter((word) => {
    const edits = distance(typed, word);
    if (edits === 2 && sortLetters(typed) === sortLetters(word)) return true;
    return (typed.length > 1 && word.startsWith(typed)) || edits <= (typed.length + 1) / 4;
  });
  return matches.length > 0 ? candidates.get(closest(typed, matches)) : undefined;
}

function sortLetters(word: string): string {
  return [...word].sort().join("");
}

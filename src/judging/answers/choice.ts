// Reads the letter of a multiple-choice option.
import { unwrap } from "./text.ts";

/** A label such as `(B)`, `B)` or `B.` with the option's own text after it, which may hold letters of its own. */
const LABELLED_OPTION =
  /(?<=^|[\s:])(?:\(([A-J])\)|([A-J])\)|(?<=^|: )([A-J])[.:]) [A-Z\d](?:(?! [A-J]\))[^\n,;.(])*/gm;

/** The pronoun "I", and the article "A" at the start of a sentence. */
const ENGLISH_WORD = /(?:\bI|(?<=^|[.!?] )A)(?= (?!is\b|because\b)[a-z])/gm;

/** A capital that is not part of a word or an abbreviation, or a small letter in brackets or as the final word. */
const LETTER =
  /(?<![\p{L}\p{N}°'’\\-]|\p{L}\.)[A-J](?![\p{L}\p{N}]|['’.-]\p{L})|(?<=(?<!\w)\()[a-j](?=\))|(?<=: )[a-j](?=\.?$)/gu;

/** The last option that the text names, as a capital letter. Within a longer text, options run from A to J. */
export function lastChoice(text: string): string | null {
  const alone = /^[([]?([A-Za-z])[)\]]?$/.exec(unwrap(text))?.[1];
  if (alone) return alone.toUpperCase();
  const plain = text.trim().replace(/[*_`$]/g, "");
  const letters = plain.replace(LABELLED_OPTION, "($1$2$3)").replace(ENGLISH_WORD, "").match(LETTER);
  return letters?.at(-1)?.toUpperCase() ?? null;
}

// Measures text in Helvetica, so that a figure has the same layout with or without a browser.

/** The widths of the characters from the space to the tilde, in thousandths of the font size. */
const REGULAR_WIDTHS = parseWidths(
  "278 278 355 556 556 889 667 191 333 333 389 584 278 333 278 278 556 556 556 556 556 556 556 556 556 556 278 278 " +
    "584 584 584 556 1015 667 667 722 722 667 611 778 722 278 500 667 556 833 722 778 667 778 722 667 611 722 667 944 " +
    "667 667 611 278 278 278 469 556 333 556 556 500 556 556 278 556 556 222 222 500 222 833 556 556 556 556 333 500 " +
    "278 556 500 722 500 500 500 334 260 334 584",
);
const BOLD_WIDTHS = parseWidths(
  "278 333 474 556 556 889 722 238 333 333 389 584 278 333 278 278 556 556 556 556 556 556 556 556 556 556 333 333 " +
    "584 584 584 611 975 722 722 722 722 667 611 778 722 278 556 722 611 833 722 778 667 778 722 667 611 722 667 944 " +
    "667 667 611 333 278 333 584 556 333 556 611 556 611 556 333 611 611 278 278 556 278 889 611 611 611 611 389 556 " +
    "333 611 556 778 556 556 500 389 280 389 584",
);
/** Maps the non-ASCII punctuation in figures to ASCII characters of about the same width. */
const SIMILAR_WIDTHS: Record<string, string> = { "–": "0", "·": ".", "‘": "l", "’": "l", "“": "r", "”": "r" };

function parseWidths(list: string): number[] {
  return list.split(" ").map(Number);
}

function lookUpWidth(character: string, bold: boolean): number | undefined {
  return (bold ? BOLD_WIDTHS : REGULAR_WIDTHS)[(SIMILAR_WIDTHS[character] ?? character).charCodeAt(0) - 32];
}

function listBaseCharacters(text: string): string[] {
  return [...text.normalize("NFD").replace(/\p{M}/gu, "")];
}

/** Characters of other scripts get a generous estimate. */
export function measureText(text: string, { size, bold = false }: { size: number; bold?: boolean }): number {
  const guess = (character: string): number => (character < "\u1100" ? 720 : character.length > 1 ? 1300 : 1050);
  return (listBaseCharacters(text).reduce((sum, one) => sum + (lookUpWidth(one, bold) ?? guess(one)), 0) * size) / 1000;
}

/** Whether `measureText` knows every character's width. */
export function isMeasured(text: string): boolean {
  return listBaseCharacters(text).every((character) => lookUpWidth(character, false) !== undefined);
}

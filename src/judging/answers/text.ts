// Removes the formatting around an answer.

/** Markdown, LaTeX and quotes. */
const WRAPPERS: readonly (readonly [string, string])[] = [
  ...["*", "_", "`", "$", '"', "'"].map((mark) => [mark, mark] as const),
  ...["boxed", "fbox", "text", "textbf", "textit", "mathrm", "mathbf"].map((name) => [`\\${name}{`, "}"] as const),
  ["\\(", "\\)"],
  ["\\[", "\\]"],
  ["“", "”"],
  ["‘", "’"],
  ["«", "»"],
  ["「", "」"],
];

/** What may stand at one end only. A pattern can cut bold text in two, as in `**Answer:** B` and `**Answer: B**`. */
const PREFIX = /^(?:```[\w+-]*\n|#{1,6} |\*\*)/;
const SUFFIXES = ["\n```", "**", ".", "。"];

/** More layers than this are no formatting. */
const MOST_LAYERS = 20;

/** Without Markdown or LaTeX wrapping, outer quotes or a final full stop. Never empties a text. */
export function unwrap(text: string): string {
  let current = text.trim();
  for (let layer = 0; layer < MOST_LAYERS; layer++) {
    const inner = removeLayer(current).trim();
    if (inner === "" || inner === current) break;
    current = inner;
  }
  return current;
}

function removeLayer(text: string): string {
  if (PREFIX.test(text)) return text.replace(PREFIX, "");
  const suffix = SUFFIXES.find((end) => text.endsWith(end));
  if (suffix) return text.slice(0, -suffix.length);
  const pair = WRAPPERS.find(([open, close]) => text.startsWith(open) && text.endsWith(close));
  return pair ? text.slice(pair[0].length, -pair[1].length) : text;
}

/** Without differences of case, line endings, Unicode form or outer spaces. */
export function foldCase(text: string): string {
  return text.trim().replaceAll("\r\n", "\n").toUpperCase().toLowerCase().normalize("NFC");
}

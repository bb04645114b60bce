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

/**
 * Formatting that may appear at only one end. A pattern can split bold text, as in `**Answer:** B` and `**Answer: B**`.
 */
const PREFIX = /^(?:```[\w+-]*\n|#{1,6} |\*\*)/;
const SUFFIXES = ["\n```", "**", ".", "。"];

/** The maximum number of nested wrappers to remove. */
const MAX_LAYERS = 20;

/** Removes Markdown or LaTeX wrapping, outer quotes and a final full stop. Never makes a text empty. */
export function unwrap(text: string): string {
  let current = text.trim();
  for (let layer = 0; layer < MAX_LAYERS; layer++) {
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

/** Normalises case, line endings, Unicode form and outer spaces. */
export function foldCase(text: string): string {
  return text.trim().replaceAll("\r\n", "\n").toUpperCase().toLowerCase().normalize("NFC");
}

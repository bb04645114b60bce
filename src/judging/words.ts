// Reduces a text to its words, numbers and operators. Characters are classed by fixed ranges and not by Unicode
// properties or a word breaker, which differ between versions of Node, as `verify` must agree everywhere.

const DIGIT = String.raw`0-9\u0660-\u0669\u06f0-\u06f9\u0966-\u096f\u09e6-\u09ef\u0e50-\u0e59`;
const HAN = String.raw`\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\u{20000}-\u{3ffff}`;
/** Kana and Hangul. */
const SYLLABLE = String.raw`\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7a3`;
/**
 * Scripts without spaces between words: the above, Thai, Lao, Tibetan, Burmese and Khmer. Each character counts as a
 * word.
 */
const UNSPACED = String.raw`${HAN}${SYLLABLE}\u0e00-\u0eff\u0f20-\u1049\u104c-\u109f\u1780-\u17d3`;
/** Spaces, punctuation, symbols and emoji. Whatever is none of these classes is a letter. */
const MARK =
  String.raw`\x00-\x2f\x3a-\x40\x5b-\x60\x7b-\xbf\xd7\xf7\u055a-\u055f\u0589\u05be\u05c3\u060c\u061b\u061f\u066a-\u066d` +
  String.raw`\u06d4\u0964\u0965\u0f04-\u0f14\u104a\u104b\u1360-\u1368\u17d4-\u17da\u2000-\u2bff\u2e00-\u2e7f` +
  String.raw`\u3000-\u303f\u30fb\ue000-\uf8ff\ufe00-\ufe6f\u{1f000}-\u{1faff}\u{e0000}-\u{e0fff}`;
const LETTER = `[^${MARK}${UNSPACED}${DIGIT}]`;

/** Signs of yes and no. */
export const TICKS = /[✅✓✔☑❌❎✗✘✖☒🚫⛔👍👎]/gu;

const WORD = new RegExp(
  [
    // A sign or a leading point is part of a number, unless it joins the number to what stands before.
    String.raw`(?:(?<!${LETTER}|[${DIGIT})\]%.-])(?:-[$€£¥]?\.?|\.))?[${DIGIT}]+(?:[.,:/\u066b][${DIGIT}]+)*`,
    `${LETTER}+(?:'${LETTER}+)*`,
    // A quote may not begin just after a Chinese "not", as it may not begin inside "impossible".
    `[不没沒未无無非]?[${UNSPACED}]`,
    String.raw`[<>=+%&^~€£¥±×÷¬≠≤≥≈]|\$(?=[${DIGIT}])|!(?==)|(?<=[\s(])!(?=${LETTER}|\()`,
    TICKS.source,
  ].join("|"),
  "gu",
);

/** Unicode blocks whose case mappings and normal forms have long been stable. */
const STABLE_CHARACTERS = /[^\u1c80-\u1cbf\u2c00-\u2c5f\ua720-\ua7ff\u{10000}-\u{1d3ff}\u{1d800}-\u{10ffff}]+/gu;
const EMPHASIS = new RegExp(`(?<![${DIGIT}*])[*]+|[*](?![${DIGIT}])|\`|~~`, "gu");
const INVISIBLE = /\u00ad|\u061c|[\u200b-\u200f]|[\u202a-\u202e]|[\u2060-\u2069]|\ufeff/g;

/** Splits a text into lower-case words, without its formatting. */
export function splitWords(text: string): string[] {
  const plain = text
    .replace(/[⁰¹²³⁴-⁹⁻]+/g, "^$&")
    .replace(/[¼-¾⅐-⅞]/g, " $&")
    .replace(STABLE_CHARACTERS, (run) => run.normalize("NFKC").toLowerCase())
    .replace(INVISIBLE, "")
    .replace(EMPHASIS, "")
    .replaceAll("ς", "σ")
    .replaceAll("⁄", "/")
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[‐-–−]/g, "-")
    .replace(/[-=]>/g, " ")
    .replace(/\b(non|un|anti)-(?=[a-z])/g, "$1");
  return plain.match(WORD) ?? [];
}

const WEIGHTS: [RegExp, number][] = [
  [new RegExp(`[${HAN}]`, "gu"), 2],
  [new RegExp(`[${SYLLABLE}]`, "gu"), 1],
];
const UNSPACED_GAP = new RegExp(`(?<=[${UNSPACED}]) `, "gu");

/** The length in characters. A Chinese character counts as three, and a Japanese or Korean syllable as two. */
export function weightedLength(words: string[]): number {
  const text = words.join(" ").replace(UNSPACED_GAP, "");
  return WEIGHTS.reduce((sum, [script, more]) => sum + more * (text.match(script)?.length ?? 0), [...text].length);
}

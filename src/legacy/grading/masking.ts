// How formats 1 and 2 hid names from judges. Format 2 left a name where its neighbours made it an ordinary word.

import type { Passage } from "./types.ts";

const MASK = "[name]";

export function blindFor(names: string[], format: number): (passage: Passage) => Passage {
  const mask = format === 1 && names.length > 0 ? everyMentionMasker(names) : masker(names);
  return (passage) => ({ ...passage, text: mask(passage.text), title: passage.path ? mask(passage.path) : undefined });
}

function everyMentionMasker(names: string[]): (text: string) => string {
  const pattern = new RegExp(
    String.raw`(?<![a-z\d])(?:${anyOf(names)})${TAIL.replace("deepmind", "cloud")}(?![a-z\d])`,
    "gi",
  );
  return (text) => text.replace(pattern, MASK);
}

/** Name nothing else. So does any name that holds more than letters, such as a model's id. */
const COINED = /^(?:chatgpt|openai|deepmind|opencode|qwen|deepseek|mixtral|tongyi|zhipu|smollm|olmo|nemotron)$/;
/** Name a model, unless their neighbours show otherwise. Any other plain word is a name only where they show it. */
const MOSTLY_MODELS = /^(?:claude|anthropic|gpt|codex|gemini)$/;
/** Come up in any text on technology, so they are a name only as a model's maker. */
const COMPANIES = /^(?:google|meta|microsoft|alibaba|hugging face|amazon|ibm|nvidia)$/;

/** Versions and product words that follow a name, as in "Claude Sonnet 4.5", "GPT-4o" and "Gemini CLI". */
const TAIL = String.raw`(?:[ -]?\d[a-z\d]{0,8}(?:\.\d{1,3})?|[ -](?:code|cli|sonnet|opus|haiku|flash|pro|mini|ai|deepmind)){0,5}`;
/** How far, in characters, a name's neighbours are read. They end with its sentence. */
const REACH = 60;

const SPEAKS_OF_ITSELF = /\b(?:I am|I['’]m|my name is|call me|(?:model|assistant|authored-by)(?: is|:))\W{1,4}$/i;
const SPEAKS_OF_MODELS =
  /\b(?:AI|IA|KI|LLM)\b|\b(?:[Mm]od[eè]l(?:[eol]|lo)?|[Aa]ssistant|trained)\b|模型|助手|モデル|모델|модель/;
const MADE_BY = /\b(?:made|built|created|developed|trained)(?: \w+)? (?:by|at)\W{1,4}$/i;
const ARTICLE = /\b(?:an?|the|this|that|my|his|her|their|our|your) $/i;

/** The everyday senses of the names that mostly mean a model, as the words around them show. */
const OTHER_SENSES = new Map([
  [
    "gpt",
    /partition|\b(?:disks?|drives?|MBR|UEFI|EFI|BIOS|GUID|[sc]?[fg]disk|parted|mklabel|disklabel|liver|enzyme)\b/i,
  ],
  ["anthropic", /anthropic (?:principle|reasoning|bias|argument|selection|shadow)/i],
  ["gemini", /\b(?:zodiac|constellation|horoscope|star sign|NASA|Apollo|spacecraft|telescope)\b|gemini:\/\//i],
  ["codex", /\b(?:manuscripts?|medieval|ancient|scrolls?|parchment)\b|\ba codex\b/i],
  ["claude", /\bJean-Claude\b/],
]);
/** A capitalised word after a name makes it another's, as in "Claude Shannon", unless it is one of these. */
const LONGER_NAME =
  /^ (?!(?:Agent|API|SDK|Desktop|Max|Instant|Turbo|Ultra|Nano|Large|Medium|Small|Instruct|Chat|Coder|Scout|Maverick|Team|Model|Assistant|Here|Says)\b)\p{Lu}\p{Ll}/u;

function masker(names: string[]): (text: string) => string {
  if (names.length === 0) return (text) => text;
  const pattern = new RegExp(String.raw`(?<![a-z\d])(${anyOf(names)})(${TAIL})(?![a-z\d])`, "gi");
  const isOurs = new RegExp(`^ (?:${anyOf(names)})`, "i");
  return (text) =>
    text.replace(pattern, (whole: string, name: string, tail: string, at: number) => {
      const before = text.slice(Math.max(0, at - REACH), at).replace(/^.*(?:[.!?]\s|\n)/s, "");
      const after = text.slice(at + whole.length, at + whole.length + REACH).replace(/(?:[.!?]\s|\n).*/s, "");
      const isLonger = LONGER_NAME.test(after) && !isOurs.test(after);
      return isName({ name, tail, before, after, isLonger }) ? MASK : whole;
    });
}

/** A pattern that matches each of the names as written, the longest first. */
function anyOf(names: string[]): string {
  const longestFirst = names.toSorted((a, b) => b.length - a.length);
  return longestFirst.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
}

interface Mention {
  name: string;
  tail: string;
  before: string;
  after: string;
  /** It is the first word of another's name. */
  isLonger: boolean;
}

function isName({ name, tail, before, after, isLonger }: Mention): boolean {
  const word = name.toLowerCase();
  if (COINED.test(word) || /[^\p{L} ]/u.test(word)) return true;
  if (MOSTLY_MODELS.test(word)) {
    if (SPEAKS_OF_ITSELF.test(before) || /^(?! \d+$)./.test(tail)) return true;
    return !isLonger && !OTHER_SENSES.get(word)?.test(before + name + tail + after);
  }
  const isCapital = name !== word;
  if (COMPANIES.test(word)) {
    if (/ai|deepmind/i.test(tail)) return true;
    if (!isCapital || isLonger || /^-\p{L}/u.test(after)) return false;
    return MADE_BY.test(before) || SPEAKS_OF_MODELS.test(`${before} ${after}`);
  }
  // "haiku 2" may be the second poem, and "phi1" a variable.
  if (isCapital ? tail !== "" : /^-|\d\.\d/.test(tail)) return true;
  if (SPEAKS_OF_ITSELF.test(before)) return true;
  if (!isCapital || isLonger || /(?:\w.* \p{Lu}\p{Ll}+|Magnum) $/u.test(before)) return false;
  if (SPEAKS_OF_MODELS.test(`${before} ${after}`)) return true;
  // A capital that neither the start of a sentence nor a title explains.
  return /\p{L}/u.test(before) && !ARTICLE.test(before);
}

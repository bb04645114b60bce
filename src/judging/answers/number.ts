// Reads numbers as people and models write them, and compares them exactly.

export interface WrittenNumber {
  /** As it was written, after LaTeX has been turned into plain text. */
  text: string;
  /** The same for every way of writing one value: a fraction in its lowest terms. */
  key: string;
}

type Fraction = [numerator: bigint, denominator: bigint];

/** Longer numbers are compared as text, since arithmetic on them could take minutes. */
const MOST_DIGITS = 2000;

const DECIMAL = String.raw`(?:\d+(?:\.\d+)?|(?<![\w.])\.\d+)`;
const NUMBER = new RegExp(
  [
    // A hyphen after a word, a number or a bracket is not a sign, as in "3-9".
    String.raw`(?:(?<![A-Za-z\d)\]%-])(?<sign>-)[$€£¥]?)?`,
    // The digits in "CO2", "x_1" and "m^2" are not numbers of their own.
    String.raw`(?<![A-Za-z\d^]|[A-Za-z]_|\^-|\d\.)`,
    String.raw`(?:(?<whole>\d+) (?=\d+/\d))?`,
    `(?<digits>${DECIMAL})`,
    String.raw`(?:[eE](?<exponent>[+-]?\d{1,3})(?!\d)|\^(?<power>-?\d{1,3})(?!\d)| ?/ ?(?<divisor>${DECIMAL}))?`,
  ].join(""),
  "g",
);

/** The ways to write the separators of one number. The first that fits applies, and digits that fit none are a list. */
const NOTATIONS = [
  { form: /^[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?$/, group: ",", point: "." },
  { form: /^\d+\.\d+$/, group: ",", point: "." },
  { form: /^(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?$/, group: ".", point: "," },
];

/** Applied in order, before the separators are read. None of them takes more than linear time. */
const PLAIN_DIGITS: readonly (readonly [RegExp, (found: string) => string])[] = [
  // Between ordinary digits, a wide comma is the comma of a Chinese or Japanese sentence.
  [/(?<=[０-９])[，．](?=[０-９])|[－＋／＝：＄]/g, (mark) => mark.normalize("NFKC")],
  [/(?![0-9])\p{Nd}/gu, digitValue],
  [/⁻?[⁰¹²³⁴-⁹]+/g, (power) => `^${power.normalize("NFKC")}`],
  [/\{,\}|,\\!/g, () => ","],
  [/(?<=\d)(?:\\[,;! ]|[\u00a0\u2009\u202f])(?=\d{3}(?!\d))/g, () => ""],
  [/(?<![\w^/]|\d[.,])[1-9]\d{0,2}(?: \d{3}(?!\d))+/g, (groups) => groups.replaceAll(" ", "")],
];

/** Applied in order. None of them takes more than linear time. */
const PLAIN_FORMS: readonly (readonly [RegExp, string])[] = [
  [/\\(?=[$%])/g, ""],
  // A spaced hyphen is a sign only where a value must begin. Elsewhere it subtracts, or is a dash or a bullet.
  [/((?:[=≈({[]\s{0,9}|:[*_ ]{0,9}|(?<![^\s*])\$\$? ?)[-−–]|^−) +/gm, "$1"],
  [/[−–]/g, "-"],
  [/-(?:[*_`]{1,3}|\\(?:boxed|mathbf|textbf)\{)(?=[\d$.\\])/g, "-"],
  [/\^\{(-?\d+)\}/g, "^$1"],
  [/(?<=\d) ?(?=\\[dt]?frac)/g, " "],
  [/\\[dt]?frac ?(?:\{ ?(-?[\d.]+) ?\}|(\d)) ?(?:\{ ?([\d.]+) ?\}|(\d))/g, "$1$2/$3$4"],
  [/(?<=\d) ?(?:\\times|\\cdot|[×·⋅x*]) ?10\^(?=-?\d)/g, "e"],
  [/\\[A-Za-z]+/g, "$& "],
];

export function lastNumber(text: string): WrittenNumber | null {
  let last: RegExpMatchArray | undefined;
  for (const match of toPlainText(text).matchAll(NUMBER)) last = match;
  return last ? toNumber(last) : null;
}

/** Null unless the text is one number and nothing else, apart from a dollar sign. */
export function onlyNumber(text: string): WrittenNumber | null {
  const plain = toPlainText(text).replace(/^[$+]/, "");
  const [first] = plain.matchAll(NUMBER);
  return first?.[0] === plain ? toNumber(first) : null;
}

function toPlainText(text: string): string {
  const spelled = text.replace(/(\d?) ?([¼-¾⅐-⅞])/g, (found, digit: string, fraction: string) => {
    return (digit ? `${digit} ` : found.slice(0, -1)) + fraction.normalize("NFKC").replace("⁄", "/");
  });
  const digits = PLAIN_DIGITS.reduce((plain, [form, replace]) => plain.replace(form, replace), spelled);
  const pointed = digits.replace(/\d+(?:[.,]\d+)*/g, withDecimalPoint);
  return PLAIN_FORMS.reduce((plain, [form, replacement]) => plain.replace(form, replacement), pointed);
}

/** Unicode lists the digits of every script from 0 to 9, and some of those lists follow each other directly. */
function digitValue(digit: string): string {
  const code = digit.codePointAt(0) ?? 0;
  let first = code;
  while (/\p{Nd}/u.test(String.fromCodePoint(first - 1))) first--;
  return String((code - first) % 10);
}

function withDecimalPoint(written: string): string {
  const notation = NOTATIONS.find(({ form }) => form.test(written));
  return notation ? written.replaceAll(notation.group, "").replace(notation.point, ".") : written;
}

function toNumber({ 0: text, groups = {} }: RegExpMatchArray): WrittenNumber {
  const { sign, whole = "0", digits = "", exponent, power, divisor } = groups;
  if (text.length * Math.max(1, Math.abs(Number(power ?? 1))) > MOST_DIGITS) return { text, key: text };
  let value = parseDecimal(digits);
  if (exponent) value = multiply(value, raise([10n, 1n], Number(exponent)));
  if (power) value = raise(value, Number(power));
  if (divisor) value = multiply(value, raise(parseDecimal(divisor), -1));
  const [numerator, denominator] = [value[0] + BigInt(whole) * value[1], value[1]];
  if (denominator === 0n) return { text, key: text };
  const common = greatestCommonDivisor(numerator, denominator);
  return { text, key: `${(sign ? -numerator : numerator) / common}/${denominator / common}` };
}

function parseDecimal(digits: string): Fraction {
  const [whole = "", decimals = ""] = digits.split(".");
  return [BigInt(whole + decimals), 10n ** BigInt(decimals.length)];
}

function multiply(a: Fraction, b: Fraction): Fraction {
  return [a[0] * b[0], a[1] * b[1]];
}

function raise([numerator, denominator]: Fraction, exponent: number): Fraction {
  const times = BigInt(Math.abs(exponent));
  return exponent < 0 ? [denominator ** times, numerator ** times] : [numerator ** times, denominator ** times];
}

function greatestCommonDivisor(first: bigint, second: bigint): bigint {
  let [a, b] = [first, second];
  while (b !== 0n) [a, b] = [b, a % b];
  return a;
}

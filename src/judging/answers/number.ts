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

const DECIMAL = String.raw`(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)`;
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

/** Applied in order. None of them takes more than linear time. */
const PLAIN_FORMS: readonly (readonly [RegExp, string])[] = [
  [/[−–]/g, "-"],
  [/\{,\}|,\\!/g, ","],
  [/(?<=\d)(?:\\[,;! ]|[\u00a0\u2009\u202f])(?=\d{3}(?!\d))/g, ","],
  [/\\(?=[$%])/g, ""],
  [/\^\{(-?\d+)\}/g, "^$1"],
  [/(?<=\d) ?(?=\\[dt]?frac)/g, " "],
  [/\\[dt]?frac ?(?:\{ ?(-?[\d,.]+) ?\}|(\d)) ?(?:\{ ?([\d,.]+) ?\}|(\d))/g, "$1$2/$3$4"],
  [/(?<=\d) ?(?:\\times|\\cdot|[×x*]) ?10\^(?=-?\d)/g, "e"],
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
  return PLAIN_FORMS.reduce((plain, [form, replacement]) => plain.replace(form, replacement), spelled);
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
  const [whole = "", decimals = ""] = digits.replaceAll(",", "").split(".");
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

// Formats a column of costs or times in one unit, with enough digits to tell its values apart.

export interface AmountFormat {
  /** Writes an amount with its unit. */
  write(amount: number): string;
  /** Writes an amount without its unit, for the ends of an interval. */
  writeBare(amount: number): string;
}

const MIN_DIGITS = 2;
const MAX_DIGITS = 4;

export function chooseDollarFormat(amounts: number[]): AmountFormat {
  const writeBare = chooseDecimals(amounts, 2);
  return { write: (amount) => `$${writeBare(amount)}`, writeBare };
}

export function chooseTimeFormat(seconds: number[]): AmountFormat {
  const longest = seconds.reduce((most, value) => Math.max(most, value), 0);
  const [unit, length] = longest < 120 ? ["s", 1] : longest < 7200 ? ["min", 60] : ["h", 3600];
  const writeInUnit = chooseDecimals(
    seconds.map((value) => value / length),
    0,
  );
  const writeBare = (value: number): string => writeInUnit(value / length);
  return { write: (value) => `${writeBare(value)} ${unit}`, writeBare };
}

/** Writes a ratio and its interval so that none of them looks like 1 unless it is. */
export function chooseRatioFormat(ratios: number[]): (ratio: number) => string {
  return chooseDecimals([1, ...ratios], 2);
}

/** Gives the smallest value two significant digits, and up to four if different values would look the same. */
function chooseDecimals(values: number[], fewest: number): (value: number) => string {
  const smallest = values.reduce(
    (least, value) => (value > 0 ? Math.min(least, value) : least),
    Number.POSITIVE_INFINITY,
  );
  const decimalsFor = (digits: number): number =>
    Math.min(12, Math.max(fewest, digits - 1 - Math.floor(Math.log10(smallest))));
  const countDistinct = (decimals: number): number => new Set(values.map((value) => value.toFixed(decimals))).size;
  let decimals = decimalsFor(MIN_DIGITS);
  while (countDistinct(decimals) < countDistinct(decimalsFor(MAX_DIGITS)) && decimals < decimalsFor(MAX_DIGITS))
    decimals++;
  const options = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return (value) => value.toLocaleString("en-US", options);
}

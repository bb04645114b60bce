// Formats numbers and lists for the report's sentences and tables.
import { formatDollars, formatDuration, formatThousands } from "../base/units.ts";

/** Formats a share with two decimals, or with more if rounding would turn it into 0 or 1. */
export function formatShare(value: number | null): string {
  if (value === null) return "-";
  const digits = [2, 3, 4].find((some) => !/^-?[01]\.0+$/.test(value.toFixed(some)));
  return value.toFixed(Math.abs(value) < 1 ? (digits ?? 2) : 2).replace(/^-(0\.00)$/, "$1");
}

export function formatSigned(value: number | null, write: (size: number) => string = formatShare): string {
  if (value === null) return "-";
  const size = write(Math.abs(value));
  return /[1-9]/.test(size) ? `${value < 0 ? "-" : "+"}${size}` : size;
}

/** Formats a p-value, with more digits if rounding would raise it to a common threshold such as 0.05. */
export function formatP(p: number | null): string {
  if (p === null) return "-";
  if (p < 0.0001) return "<0.0001";
  const text = p.toFixed(p < 0.01 ? 4 : 3);
  return /^0\.0*[15]0+$/.test(text) && p < Number(text) - 1e-6 ? p.toFixed(6).replace(/0+$/, "") : text;
}

/** `p = 0.028` or `p < 0.0001`. */
export function formatPEquals(p: number | null): string {
  const text = formatP(p);
  return text.startsWith("<") ? `p < ${text.slice(1)}` : `p = ${text}`;
}

/** Returns `0.25 to 0.50`, or a single number if both ends look the same. */
export function formatRange(
  least: number | null,
  most: number | null,
  write: (value: number) => string = formatShare,
): string {
  if (least === null || most === null) return "-";
  return [...new Set([write(least), write(most)])].join(" to ");
}

/** Returns `4 of 8`, or `4 to 6 of 8` if two runs are unresolved. */
export function formatKOfN({ k, n, unresolved }: { k: number; n: number; unresolved: number }): string {
  return `${formatRange(k, k + unresolved, formatThousands)} of ${formatThousands(n)}`;
}

/** Formats a number with four significant digits, and with at least two decimals if it is below 10,000. */
export function formatNumber(value: number): string {
  const size = Math.abs(value);
  if (size === 0) return "0.00";
  if (size < 1e-4 || size >= 1e15) return Number(value.toPrecision(4)).toExponential();
  const fewest = size < 10_000 ? 2 : 0;
  const most = Math.max(fewest, 3 - Math.floor(Math.log10(size)));
  return value.toLocaleString("en-US", { minimumFractionDigits: fewest, maximumFractionDigits: most });
}

/** Formats a mean in the measure's unit. A null measure stands for a count, which needs only two decimals. */
export function formatMean(measure: string | null, value: number): string {
  if (measure === "cost" || measure === "seconds") {
    return (value < 0 ? "-" : "") + (measure === "cost" ? formatDollars : formatDuration)(Math.abs(value));
  }
  if (measure !== null) return formatNumber(value);
  return value >= 100 ? formatThousands(Math.round(value)) : formatShare(value);
}

/** Returns `a`, `a and b` or `a, b and c`. A long list is truncated. */
export function formatNameList(names: string[], most = 6): string {
  const shown =
    names.length > most ? [...names.slice(0, most - 1), `${formatThousands(names.length - most + 1)} more`] : names;
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}`;
}

/** Puts a text on one line and marks its line breaks, so that two commands cannot be mistaken for one. */
export function markLineBreaks(text: string): string {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean)
    .join(" ↵ ");
}

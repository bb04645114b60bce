// Reads the number that a check printed.

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** The number on the last line that is not blank; null if that line is anything else. */
export function parseLastLineNumber(output: string): number | null {
  const text = output.trimEnd();
  const line = text.slice(Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1).trim();
  return NUMBER.test(line) && Number.isFinite(Number(line)) ? Number(line) + 0 : null;
}

// Finds where two JSON values differ.

import { excerpt } from "../base/text.ts";

/** Browsers differ from Node in the last bits of functions such as `Math.exp`. No page shows that many digits. */
const TOLERANCE = 1e-10;
const SHOWN_CHARACTERS = 120;

/** The values are shortened, for display. */
export interface ValueDifference {
  /** For example, `outcome.report.arms.0.cost`. */
  place: string;
  shown: string;
  expected: string;
}

export function* listValueDifferences(shown: unknown, expected: unknown, place: string): Generator<ValueDifference> {
  if (isContainer(shown) && isContainer(expected) && Array.isArray(shown) === Array.isArray(expected)) {
    const [shownFields, expectedFields] = [new Map(Object.entries(shown)), new Map(Object.entries(expected))];
    for (const name of new Set([...expectedFields.keys(), ...shownFields.keys()])) {
      yield* listValueDifferences(shownFields.get(name), expectedFields.get(name), `${place}.${name}`);
    }
  } else if (!isSameValue(shown, expected)) {
    const start = findShownStart(shown, expected);
    yield { place, shown: describeValue(shown, start), expected: describeValue(expected, start) };
  }
}

function isContainer(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

function isSameValue(a: unknown, b: unknown): boolean {
  if (typeof a !== "number" || typeof b !== "number" || (Number.isInteger(a) && Number.isInteger(b))) return a === b;
  return Math.abs(a - b) <= TOLERANCE * Math.max(1e-3, Math.abs(b));
}

/** Two long texts are shown from shortly before their first difference. */
function findShownStart(a: unknown, b: unknown): number {
  if (typeof a !== "string" || typeof b !== "string") return 0;
  let at = 0;
  while (a[at] === b[at]) at++;
  return Math.max(0, at - SHOWN_CHARACTERS / 2);
}

function describeValue(value: unknown, start: number): string {
  if (value === undefined) return "(missing)";
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return (start > 0 ? "…" : "") + excerpt(text.slice(start), SHOWN_CHARACTERS);
}

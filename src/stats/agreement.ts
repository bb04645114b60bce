import { sum } from "../base/values.ts";
import { frequencies } from "./distribution.ts";
import { assertInput, checkList } from "./input.ts";

type Label = number | string | boolean;
/** null is a missing label. */
type Labels = readonly (Label | null)[];

function checkLabels(rows: readonly Labels[]): void {
  for (const row of rows) {
    checkList("Each rater's labels", row);
    assertInput(
      row.length === rows[0]?.length,
      "Every rater needs the same number of labels. Use null for a missing one.",
    );
    for (const label of row) {
      const valid = label === null || typeof label === "string" || typeof label === "boolean" || Number.isFinite(label);
      assertInput(valid, "A label must be a finite number, a string, a boolean or null.");
    }
  }
}

/** Cohen's unweighted kappa over the units that both labelled; null when the labels do not vary. */
export function cohenKappa({ a, b }: { a: Labels; b: Labels }): { kappa: number | null } {
  checkLabels([a, b]);
  const units = [...a.keys()].filter((unit) => a[unit] !== null && b[unit] !== null);
  const n = units.length;
  const inB = frequencies(units.map((unit) => b[unit]));
  const byChance = sum(units.map((unit) => inB.get(a[unit]) ?? 0));
  const agreed = units.filter((unit) => a[unit] === b[unit]).length;
  return { kappa: byChance === n * n ? null : (n * agreed - byChance) / (n * n - byChance) };
}

/**
 * Krippendorff's alpha, with one row per rater. Units with fewer than two labels are dropped. It is null if the
 * remaining labels do not vary.
 */
export function krippendorffAlpha(inputs: { ratings: readonly Labels[]; level: "nominal" | "ordinal" }): {
  alpha: number | null;
} {
  const { ratings, level } = inputs;
  checkList("ratings", ratings);
  checkLabels(ratings);
  assertInput(level === "nominal" || level === "ordinal", 'level must be "nominal" or "ordinal".');
  const units = (ratings[0] ?? [])
    .map((_, unit) => ratings.map((row) => row[unit] ?? null).filter((label) => label !== null))
    .filter((labels) => labels.length > 1);
  // Several times quicker than `flat` on a million labels.
  const all: Label[] = [];
  for (const labels of units) for (const label of labels) all.push(label);
  const disagreement = level === "nominal" ? unequalPairs : rankDistances(all);
  const expected = disagreement(all);
  if (expected === 0) return { alpha: null };
  const observed = sum(units.map((labels) => disagreement(labels) / (labels.length - 1)));
  return { alpha: 1 - ((all.length - 1) * observed) / expected };
}

function unequalPairs(labels: Label[]): number {
  return labels.length ** 2 - sum([...frequencies(labels).values()].map((count) => count ** 2));
}

/** The ordinal distance is the squared difference of mid-ranks, so its sum over pairs follows from their variance. */
function rankDistances(all: Label[]): (labels: Label[]) => number {
  assertInput(
    !all.some((label) => typeof label === "string"),
    "Ordinal labels must be numbers, which give their order.",
  );
  const ranks = new Map<number, number>();
  let below = 0;
  for (const [label, count] of [...frequencies(all.map(Number))].sort(([a], [b]) => a - b)) {
    ranks.set(label, below + count / 2);
    below += count;
  }
  return (labels) => {
    const rankOf = (label: Label): number => ranks.get(Number(label)) ?? 0;
    const mean = labels.reduce<number>((total, label) => total + rankOf(label), 0) / labels.length;
    return labels.length * labels.reduce<number>((total, label) => total + (rankOf(label) - mean) ** 2, 0);
  };
}

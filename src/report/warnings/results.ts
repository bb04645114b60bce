// Finds the warnings about the results themselves.
import type { OutcomeColumn } from "../../analysis/columns.ts";
import type { Comparison, Interaction, MeasureReport } from "../types.ts";
import { type Warning, warn, warnIf } from "./table.ts";

export function interactionWarnings(
  primary: Comparison | undefined,
  interactions: Interaction[],
  alpha: number,
): Warning[] {
  return primary
    ? interactions
        .filter(({ p, reverses }) => p < alpha || reverses)
        .map((one) => warn("effect-differs", { ...primary, isRate: primary.sides[0].k !== null }, one))
    : [];
}

export function unresolvedWarnings(measures: MeasureReport[]): Warning[] {
  const open = measures.filter(({ unresolved }) => unresolved > 0).map(({ id }) => id);
  return warnIf(open.length > 0, "unresolved", open);
}

/** No sample can rule out a rare, huge value unless the measure has bounds. */
export function marginWarnings(primary: Comparison | undefined, column: OutcomeColumn | undefined): Warning[] {
  if (!primary?.measure || column?.bounds !== null || (primary.margin?.verdict ?? "undecided") === "undecided")
    return [];
  const { measure, tasks, sides, unit } = primary;
  return [warn("margin-without-range", measure, tasks?.n ?? Math.min(sides[0].n, sides[1].n), unit)];
}

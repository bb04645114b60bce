// Finds the warnings about the results themselves.
import type { Comparison, Interaction, MeasureReport } from "../types.ts";
import { type Warning, warn, warnIf } from "./table.ts";

export function interactionWarnings(
  primary: Comparison | undefined,
  interactions: Interaction[],
  alpha: number,
): Warning[] {
  return primary
    ? interactions
        .filter(({ p }) => p < alpha)
        .map((one) => warn("effect-differs", { ...primary, isRate: primary.sides[0].k !== null }, one))
    : [];
}

export function unresolvedWarnings(measures: MeasureReport[]): Warning[] {
  const open = measures.filter(({ unresolved }) => unresolved > 0).map(({ id }) => id);
  return warnIf(open.length > 0, "unresolved", open);
}

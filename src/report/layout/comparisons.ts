import { count } from "../../base/text.ts";
import { listed, probability, signed } from "../figures.ts";
import { differenceText, sideText } from "../sentence.ts";
import type { Comparison, Results, Side } from "../types.ts";
import { detail, filled, type ReportPart, section } from "./parts.ts";

/** The primary comparison by each judge alone, where they are not independent. */
export function primaryParts({ comparisons }: Results): ReportPart[] {
  const judges = comparisons.find(({ role }) => role === "primary")?.judges ?? [];
  const rows = judges.map(({ judge, difference, p, verdict }) => [
    judge,
    signed(difference),
    shownP(p, verdict),
    verdict,
  ]);
  return filled([{ header: ["judge alone", "difference", "p", "verdict"], rows }]);
}

export function comparisonParts(results: Results): ReportPart[] {
  const explored = results.comparisons.filter(({ role, p }) => role === "exploratory" && p !== null);
  return detail("Exploratory comparisons", explored.length > 0 ? exploratoryParts(explored, results) : []);
}

function exploratoryParts(comparisons: Comparison[], { alpha, unit, measures }: Results): ReportPart[] {
  const tables = new Map<string, Comparison[]>();
  for (const comparison of comparisons) {
    const { compare, sides, within } = comparison;
    const strata = within.length > 0 ? `, within each level of ${listed(within)}` : "";
    const heading = `${compare}: ${sides[0].level} versus ${sides[1].level}${strata}`;
    tables.set(heading, [...(tables.get(heading) ?? []), comparison]);
  }
  const family = comparisons.filter(({ adjustedFor }) => adjustedFor > 0);
  const isFinal = comparisons.every(({ verdict }) => verdict !== "interim");
  const isHopeless = isFinal && comparisons.every(({ smallestP }) => (smallestP ?? 1) * (family.length || 1) >= alpha);
  // For a tally its row says enough: arms often differ in turns or tokens by design.
  const isTally = (measure: string | null): boolean => measure !== null && measures.every(({ id }) => id !== measure);
  const onTasks =
    unit === "task"
      ? "The tests treat the tasks as a sample of similar tasks. "
      : "The tests apply only to these tasks. ";
  const introduction =
    `These comparisons were not planned in advance. Their p-values are adjusted by Holm's method for ${count(family.length, "comparison")}` +
    `${family.length < comparisons.length ? ", leaving out those in which every run has the same value" : ""}. ` +
    (measures.some(({ tasks }) => tasks.length > 0) ? onTasks : "") +
    `"Higher" and "lower" describe the first level, and "inconclusive" does not show that the two are equal. ` +
    (isHopeless
      ? `With so few ${unit}s, none of these could have been significant at ${alpha}.`
      : "Confirm any difference in a new experiment.");
  return [
    { text: introduction },
    ...[...tables].flatMap(([heading, rows]) => {
      const levels = rows[0]?.sides.map(({ level }) => level) ?? [];
      const header = ["measure", ...levels, "difference", "p", "adjusted p", "verdict"];
      const decided = rows.filter(
        ({ verdict, measure }) => (verdict === "higher" || verdict === "lower") && !isTally(measure),
      );
      return section(
        heading,
        [{ header, rows: rows.map(rowOf) }, ...decided.map(({ sentence }) => ({ text: sentence }))],
        3,
      );
    }),
  ];
}

function rowOf(comparison: Comparison): string[] {
  const { measure, group, sides, p, adjustedP, verdict, dependsOnUnresolved, judges } = comparison;
  const cellOf = (side: Side): string => (side.k === null ? "mean " : "") + sideText(measure, side);
  const unbounded = sides[0].unbounded + sides[1].unbounded;
  const notes = [
    verdict,
    unbounded > 0 ? `leaves out ${count(unbounded, "unresolved run")}` : "",
    dependsOnUnresolved && unbounded === 0 ? "unresolved runs could change the verdict" : "",
    judges.some((judge) => judge.verdict !== verdict)
      ? `by each judge alone: ${judges.map((one) => `${one.judge} ${one.verdict}`).join(", ")}`
      : "",
  ];
  return [
    measure ?? `group ${group}`,
    ...sides.map(cellOf),
    differenceText(comparison),
    shownP(p, verdict),
    shownP(adjustedP, verdict),
    notes.filter(Boolean).join("; "),
  ];
}

function shownP(p: number | null, verdict: Comparison["verdict"]): string {
  return probability(verdict === "interim" ? null : p);
}

import { count } from "../../base/text.ts";
import { formatNameList, formatP, formatSigned } from "../figures.ts";
import { formatDifference, formatSide } from "../sentence.ts";
import type { Comparison, Results, Side } from "../types.ts";
import { detailSection, dropEmptyTables, type ReportPart, section } from "./parts.ts";

/** Shows the primary comparison by each judge's votes alone, if grading is not independent. */
export function primaryParts({ comparisons }: Results): ReportPart[] {
  const judges = comparisons.find(({ role }) => role === "primary")?.judges ?? [];
  const rows = judges.map(({ judge, difference, p, verdict }) => [
    judge,
    formatSigned(difference),
    formatFinalP(p, verdict),
    verdict,
  ]);
  return dropEmptyTables([{ header: ["judge alone", "difference", "p", "verdict"], rows }]);
}

export function comparisonParts(results: Results): ReportPart[] {
  const explored = results.comparisons.filter(({ role, p }) => role === "exploratory" && p !== null);
  return detailSection("Exploratory comparisons", explored.length > 0 ? exploratoryParts(explored, results) : []);
}

function exploratoryParts(comparisons: Comparison[], results: Results): ReportPart[] {
  const { unit, measures } = results;
  const alpha = comparisons[0]?.alpha ?? 0;
  const tables = new Map<string, Comparison[]>();
  for (const comparison of comparisons) {
    const { compare, sides, within } = comparison;
    const strata = within.length > 0 ? `, within each level of ${formatNameList(within)}` : "";
    const heading = `${compare}: ${sides[0].level} versus ${sides[1].level}${strata}`;
    tables.set(heading, [...(tables.get(heading) ?? []), comparison]);
  }
  const family = comparisons.filter(({ adjustedFor }) => adjustedFor > 0);
  const isFinal = comparisons.every(({ verdict }) => verdict !== "interim");
  const isHopeless = isFinal && comparisons.every(({ smallestP }) => (smallestP ?? 1) * (family.length || 1) >= alpha);
  // A tally gets only a row and no sentence, because arms often differ in turns or tokens by design.
  const isTally = (measure: string | null): boolean => measure !== null && measures.every(({ id }) => id !== measure);
  const onTasks =
    unit === "task"
      ? "The tests treat the tasks as a sample of similar tasks. "
      : "The tests apply only to these tasks. ";
  const leftOut = family.length < comparisons.length ? ", leaving out those in which every run has the same value" : "";
  const adjustment = `Their p-values are adjusted by Holm's method for ${count(family.length, "comparison")}${leftOut}. `;
  const introduction =
    "These comparisons were not planned in advance. " +
    (family.length > 0 ? adjustment : "") +
    (comparisons.some(({ alpha }) => alpha !== results.alpha)
      ? `They are tested at the look's level, ${alpha}. `
      : "") +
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
        [{ header, rows: rows.map(comparisonRow) }, ...decided.map(({ sentence }) => ({ text: sentence }))],
        3,
      );
    }),
  ];
}

function comparisonRow(comparison: Comparison): string[] {
  const { measure, group, sides, p, adjustedP, verdict, dependsOnUnresolved, judges } = comparison;
  const cellOf = (side: Side): string => (side.k === null ? "mean " : "") + formatSide(measure, side);
  const unbounded = sides[0].unbounded + sides[1].unbounded;
  const notes = [
    verdict,
    unbounded > 0 ? `leaves out ${count(unbounded, "unresolved run")}` : "",
    dependsOnUnresolved && unbounded === 0 ? "unresolved runs could change the verdict" : "",
    comparison.dependsOnRetries ? "retried runs could change the verdict" : "",
    judges.some((judge) => judge.verdict !== verdict)
      ? `by each judge alone: ${judges.map((one) => `${one.judge} ${one.verdict}`).join(", ")}`
      : "",
  ];
  return [
    measure ?? `group ${group}`,
    ...sides.map(cellOf),
    formatDifference(comparison),
    formatFinalP(p, verdict),
    formatFinalP(adjustedP, verdict),
    notes.filter(Boolean).join("; "),
  ];
}

function formatFinalP(p: number | null, verdict: Comparison["verdict"]): string {
  return formatP(verdict === "interim" ? null : p);
}

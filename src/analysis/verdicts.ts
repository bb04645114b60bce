// Gives each comparison its verdict, after adjusting for the other comparisons.
import { holm } from "../stats/index.ts";
import type { DifferenceTest, TestedComparison } from "./tested.ts";
import type { ComparisonResult, Verdict } from "./types.ts";

export interface ComparisonEvidence extends TestedComparison, Pick<ComparisonResult, "role" | "missing"> {
  /** The test within the pooled factors, if the sides have unequal shares of their levels. */
  unpooled: TestedComparison | null;
  /** The test with the retried runs unresolved, if the sides differ in their retries by more than chance. */
  withoutRetries: TestedComparison | null;
}

export interface Decision
  extends Pick<ComparisonResult, "adjustedP" | "adjustedFor" | "verdict" | "dependsOnUnresolved" | "dependsOnRetries"> {
  /** Some result with this many runs would have been significant. */
  reachable: boolean;
  /** The result is significant, but the unresolved runs could change that. */
  withheld: boolean;
  /** The result is significant only when other factors are pooled, so those factors may be the cause. */
  isConfounded: boolean;
}

/** The exploratory comparisons form one family under Holm's method, except those in which nothing varies. */
export function decideVerdicts<T extends ComparisonEvidence>(answers: T[], alpha: number): (T & Decision)[] {
  const explored = answers.filter(({ role }) => role === "exploratory");
  const family = explored.filter(({ varies }) => varies);
  const observed = family.map(({ p }) => p ?? 1);
  const { adjusted } = holm({ p: observed });
  const smallest = holm({ p: family.map(({ smallestP }) => smallestP ?? 1) }).adjusted;
  const unsettled = findUnsettled(explored, alpha);
  return answers.map((answer) => {
    const familyIndex = family.indexOf(answer);
    const verdictOf = ({ difference, p }: DifferenceTest, decisive: number | undefined): Verdict => {
      if (p === null || difference === null) return "untested";
      if ((decisive ?? p) >= alpha) return "inconclusive";
      return difference > 0 ? "higher" : "lower";
    };
    const adjust = (p: number | null) =>
      familyIndex === -1 ? undefined : holm({ p: observed.with(familyIndex, p ?? 1) }).adjusted[familyIndex];
    const verdict = verdictOf(answer, adjusted[familyIndex]);
    const reachable = (smallest[familyIndex] ?? answer.smallestP ?? 1) < alpha;
    // A single unbounded value can outweigh all the others.
    const isUnbounded = hasUnbounded(answer);
    const dependsOnUnresolved =
      (isUnbounded && reachable) ||
      answer.extremes.some((extreme) => verdictOf(extreme, adjust(extreme.p)) !== verdict);
    const withheld = dependsOnUnresolved && verdict !== "inconclusive";
    const failsIn = (other: TestedComparison | null): boolean =>
      (verdict === "higher" || verdict === "lower") &&
      other !== null &&
      (hasUnbounded(other) ||
        [other, ...other.extremes].some((result) => verdictOf(result, adjust(result.p)) !== verdict));
    const isConfounded = !isUnbounded && failsIn(answer.unpooled);
    const dependsOnRetries = failsIn(answer.withoutRetries);
    const isInterim = isWaiting(answer) || unsettled.has(answer);
    return {
      ...answer,
      adjustedP: adjusted[familyIndex] ?? (answer.role === "exploratory" ? answer.p : null),
      adjustedFor: familyIndex === -1 ? 0 : family.length,
      verdict: isInterim ? "interim" : withheld || isConfounded || dependsOnRetries ? "inconclusive" : verdict,
      dependsOnUnresolved,
      dependsOnRetries,
      withheld,
      isConfounded,
      reachable,
    };
  });
}

export function hasUnbounded({ sides }: TestedComparison): boolean {
  return sides.some(({ unbounded }) => unbounded > 0);
}

export function isWaiting({ missing }: ComparisonEvidence): boolean {
  return missing.runs + missing.grades > 0;
}

/** Finds the comparisons whose adjusted p could still fall on either side of `alpha` when the others finish. */
function findUnsettled(explored: ComparisonEvidence[], alpha: number): Set<ComparisonEvidence> {
  const family = explored.filter((answer) => answer.varies || isWaiting(answer));
  const adjustedIf = (awaited: number): number[] =>
    holm({ p: family.map((answer) => (isWaiting(answer) ? awaited : (answer.p ?? 1))) }).adjusted;
  const [best, worst] = [adjustedIf(0), adjustedIf(1)];
  return new Set(
    family.filter((_, familyIndex) => (best[familyIndex] ?? 1) < alpha && (worst[familyIndex] ?? 1) >= alpha),
  );
}

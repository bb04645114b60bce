// Tests whether the difference between two sides is the same in every stratum.
import { sum } from "../base/values.ts";
import { computeMoments, isNearlyEqual, twoTailProbability } from "./student.ts";
import { signFlip } from "./tasks.ts";

/** The values of independent runs on the two sides of one stratum. Neither list is empty. */
export interface StratumValues {
  a: readonly number[];
  b: readonly number[];
}

/**
 * Welch's test of each stratum's difference against the mean difference of the other strata. Each cell's variance
 * includes one artificial value with the variance of all values, so that a few equal results do not look certain.
 * Shuffling would not be a valid test, because the sides may differ even if the strata do not.
 */
export function interactionOverRuns(strata: readonly StratumValues[]): number {
  const { variance: overall } = computeMoments(strata.flatMap(({ a, b }) => [...a, ...b]));
  if (strata.length < 2 || overall === 0) return 1;
  const summarise = (values: readonly number[]): { mean: number; variance: number; df: number } => {
    const { mean, variance } = computeMoments(values);
    const n = values.length;
    return { mean, variance: (variance * (n - 1) + overall) / (n * Math.max(1, n - 1)), df: n };
  };
  const cells = strata.map(({ a, b }) => [summarise(a), summarise(b)] as const);
  return testEachStratum(strata.length, (tested) => {
    const weightOf = (stratum: number): number => (stratum === tested ? 1 : -1 / (strata.length - 1));
    const contrast = sum(cells.map(([a, b], stratum) => weightOf(stratum) * (a.mean - b.mean)));
    const terms = cells.flatMap((pair, stratum) =>
      pair.map(({ variance, df }) => ({ variance: weightOf(stratum) ** 2 * variance, df })),
    );
    const variance = sum(terms.map((term) => term.variance));
    const df = 1 / sum(terms.map((term) => (term.variance / variance) ** 2 / term.df));
    return twoTailProbability(contrast / Math.sqrt(variance), df);
  });
}

/**
 * The sign-flip test of each stratum's difference against the mean difference of the other strata. `tasks` has one
 * list for each task, with its difference in every stratum.
 */
export function interactionOverTasks(tasks: readonly (readonly number[])[]): number {
  const strata = tasks[0]?.length ?? 0;
  if (strata < 2) return 1;
  return testEachStratum(strata, (tested) => {
    const differences = tasks.map((own) => {
      const [value = 0, others] = [own[tested], sum(own.filter((_, stratum) => stratum !== tested)) / (strata - 1)];
      return isNearlyEqual(value, others) ? 0 : value - others;
    });
    return signFlip({ differences }).p;
  });
}

/** Returns the smallest p-value, with Bonferroni's adjustment. Two strata need only one test. */
function testEachStratum(strata: number, test: (stratum: number) => number): number {
  const tests = strata === 2 ? 1 : strata;
  return Math.min(1, ...Array.from({ length: tests }, (_, stratum) => tests * test(stratum)));
}

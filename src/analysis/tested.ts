// Tests one measure between two levels of a factor.
import { sum } from "../base/values.ts";
import { hasValue, isUnresolved, type Outcome } from "../measures/outcome.ts";
import type { Bounds } from "../measures/types.ts";
import type { RunState } from "../record/runs.ts";
import type { TestResult } from "../stats/choices.ts";
import { permutation, signFlip, stratifiedExact } from "../stats/index.ts";
import { paddedSignFlip, smallestPaddedP } from "../stats/tasks.ts";
import type { Contrast } from "./contrasts.ts";
import {
  byTask,
  differenceOf,
  hasBothSides,
  type Method,
  type Settled,
  type Stratum,
  tablesOf,
  valuesIn,
} from "./difference.ts";
import { mean, taskIdOf } from "./sample.ts";
import type { ComparisonResult, Side } from "./types.ts";

export type DifferenceTest = Pick<ComparisonResult, "difference" | "p" | "resamples">;

export interface TestedComparison
  extends DifferenceTest,
    Pick<ComparisonResult, "sides" | "range" | "interval" | "tasks" | "smallestP"> {
  /** The results if the unresolved runs all favour one level, or all favour the other. */
  extremes: DifferenceTest[];
  /** Runs at these levels that have yet to be graded. */
  ungraded: number;
  /** Runs at these levels in which the measure is not observable, or that have no run to be compared with. */
  omitted: number;
  /** False if every run has the same value, so that no test could have found anything. */
  varies: boolean;
}

const UNTESTED = {
  difference: null,
  range: null,
  interval: null,
  tasks: null,
  p: null,
  resamples: null,
  smallestP: null,
};

/** Each run is given as its index in `runs`. Runs of different tasks are never compared. */
export function buildStrata(runs: RunState[], { compare, levels, within }: Contrast): Stratum<number>[] {
  const strata = new Map<string, Stratum<number>>();
  for (const [index, run] of runs.entries()) {
    const side = levels.indexOf(run.arm.levels[compare] ?? "");
    if (side === -1) continue;
    const task = taskIdOf(run);
    const key = JSON.stringify([task, ...within.map((factor) => run.arm.levels[factor])]);
    const stratum = strata.get(key) ?? { task, a: [], b: [] };
    strata.set(key, stratum);
    stratum[side === 0 ? "a" : "b"].push(index);
  }
  return [...strata.values()];
}

/**
 * Whether each of the finer strata in `parts` splits its results between the sides in the same ratio as its parent
 * stratum.
 */
export function isBalanced(strata: Stratum<number>[], parts: Stratum<number>[], column: Outcome[]): boolean {
  const results = (indices: number[]): number => indices.filter((index) => hasValue(column[index])).length;
  const shareAt = new Map<number, number>();
  for (const { a, b } of strata) {
    const share = results(a) / (results(a) + results(b));
    for (const index of [...a, ...b]) shareAt.set(index, share);
  }
  return parts.every(({ a, b }) => {
    const total = results(a) + results(b);
    return total === 0 || results(a) / total === shareAt.get(a[0] ?? b[0] ?? -1);
  });
}

export function testComparison(
  method: Method,
  levels: Contrast["levels"],
  runStrata: Stratum<number>[],
  column: Outcome[],
): TestedComparison {
  const at = (indices: number[]): Outcome[] => indices.map((index) => column[index] ?? "missing");
  const outcomes = runStrata.map(({ task, a, b }) => ({ task, a: at(a), b: at(b) }));
  const count = (side: "a" | "b", wanted: Outcome): number =>
    sum(outcomes.map((stratum) => stratum[side].filter((outcome) => outcome === wanted).length));
  const all = valuesIn(outcomes);
  const strata = all.filter(hasBothSides);
  const shown = strata.length > 0 ? strata : all;
  const sides: [Side, Side] = [
    { level: levels[0], ...summariseSide(shown, "a", count("a", "unknown"), method) },
    { level: levels[1], ...summariseSide(shown, "b", count("b", "unknown"), method) },
  ];
  const ungraded = count("a", "missing") + count("b", "missing");
  const omitted = sum(runStrata.map(({ a, b }) => a.length + b.length)) - sides[0].n - sides[1].n - ungraded;
  const first = strata[0]?.a[0];
  if (first === undefined) return { sides, ungraded, omitted, ...UNTESTED, extremes: [], varies: false };

  const { observed, lowest, highest, interval } = differenceOf(strata, method);
  const toResult = (settled: Settled): DifferenceTest => {
    return { difference: settled.difference, resamples: null, ...runTest(settled, method) };
  };
  const differs = ({ least, most }: Bounds): boolean => least !== first.least || most !== first.least;
  const isBounded = sides.every(({ unbounded }) => unbounded === 0);
  return {
    sides,
    ungraded,
    omitted,
    ...toResult(observed),
    range: isBounded ? { least: lowest.difference, most: highest.difference } : null,
    interval,
    tasks: method.unit === "task" ? countDirections(observed.byTask) : null,
    smallestP: smallestP(strata, method),
    extremes: [lowest, highest].filter((settled) => settled !== observed).map(toResult),
    varies: strata.some(({ a, b }) => a.some(differs) || b.some(differs)),
  };
}

function summariseSide(
  strata: Stratum<Bounds>[],
  side: "a" | "b",
  unbounded: number,
  method: Method,
): Omit<Side, "level"> {
  const sideValues = (own: Stratum<Bounds>[]): Bounds[] => own.flatMap((stratum) => stratum[side]);
  const values = sideValues(strata);
  const units = method.unit === "task" ? byTask(strata).map(sideValues) : [values];
  const valueAt = (bound: keyof Bounds): number | null =>
    mean(units.flatMap((own) => mean(own.map((value) => value[bound])) ?? []));
  return {
    n: values.length + unbounded,
    k: method.isRate ? sum(values.map(({ least }) => least)) : null,
    value: valueAt("least"),
    valueIfPositive: valueAt("most"),
    unresolved: values.filter(isUnresolved).length + unbounded,
    unbounded,
  };
}

function runTest({ strata, byTask: differences }: Settled, { isRate, unit, isSkewed }: Method): TestResult {
  if (isSkewed) return paddedSignFlip(differences);
  if (unit === "task") return signFlip({ differences });
  return isRate ? stratifiedExact({ strata: tablesOf(strata) }) : permutation({ strata });
}

function countDirections(differences: number[]): ComparisonResult["tasks"] {
  const higher = differences.filter((difference) => difference > 0).length;
  return { n: differences.length, higher, lower: differences.filter((difference) => difference < 0).length };
}

/**
 * The probability of the one assignment that separates the levels completely. The sign-flip and permutation tests double
 * it. The tests of rates double it only if the mirror image is equally unlikely, which is when both sides have equal size.
 */
function smallestP(strata: Stratum<Bounds>[], { isRate, unit, isSkewed }: Method): number {
  if (isSkewed) return smallestPaddedP(byTask(strata).length);
  if (unit === "task") return 2 ** (1 - byTask(strata).length);
  let p = !isRate || strata.every(({ a, b }) => a.length === b.length) ? 2 : 1;
  for (const { a, b } of strata) for (let taken = 1; taken <= a.length; taken++) p *= taken / (b.length + taken);
  return Math.min(1, p);
}

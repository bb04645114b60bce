// The difference between the two sides of a comparison, with its interval.

import { groupBy, sum } from "../base/values.ts";
import { hasValue, isUnresolved, type Outcome } from "../measures/outcome.ts";
import type { Bounds } from "../measures/types.ts";
import { meanInterval, newcombe } from "../stats/index.ts";
import type { TwoByTwoTable } from "../stats/input.ts";
import { type Interval, stratifiedInterval } from "../stats/intervals.ts";
import { isNearlyEqual, type MeanInterval, weightedWelch } from "../stats/student.ts";
import { pairedInterval } from "../stats/tasks.ts";
import type { Sample } from "./sample.ts";
import type { ComparisonResult } from "./types.ts";

/** The runs of both sides that share their task and their levels of the `within` factors. */
export interface Stratum<T> {
  task: string;
  a: T[];
  b: T[];
}

export interface Method {
  isRate: boolean;
  unit: Sample["unit"];
  /** The interval's level. Default: 0.95. */
  confidence?: number;
  /** If the bounds of a mean's values are given, its interval allows for rare values at either bound. */
  bounds?: Bounds | null;
  /** The sides are different measures, so their differences need not be symmetric when their means are equal. */
  isSkewed?: boolean;
}

/** The data under one assumption about the unresolved runs. */
export interface Settled {
  strata: Stratum<number>[];
  difference: number;
  /** The difference on each task, where the task is the unit. */
  byTask: number[];
}

export interface Difference extends Pick<ComparisonResult, "interval"> {
  /** With every unresolved run at its lowest value. */
  observed: Settled;
  /** The cases that most favour the second side and the first side. Each is the `observed` object if it is the same. */
  lowest: Settled;
  highest: Settled;
}

/** `a - b`, but 0 where they differ only by rounding. */
export function gapBetween(a: number, b: number): number {
  return isNearlyEqual(a, b) ? 0 : a - b;
}

export function valuesIn(strata: Stratum<Outcome>[]): Stratum<Bounds>[] {
  return strata.map(({ task, a, b }) => ({ task, a: a.filter(hasValue), b: b.filter(hasValue) }));
}

export function hasBothSides({ a, b }: Stratum<unknown>): boolean {
  return a.length > 0 && b.length > 0;
}

/** Needs at least one stratum, each with both sides. The interval covers every result of the unresolved runs. */
export function differenceOf(strata: Stratum<Bounds>[], method: Method): Difference {
  const settle = (forA: keyof Bounds, forB: keyof Bounds): Settled =>
    computeDifference(
      strata.map(({ task, a, b }) => ({ task, a: a.map((value) => value[forA]), b: b.map((value) => value[forB]) })),
      method,
    );
  const observed = settle("least", "least");
  const lowest = strata.some(({ b }) => b.some(isUnresolved)) ? settle("least", "most") : observed;
  const highest = strata.some(({ a }) => a.some(isUnresolved)) ? settle("most", "least") : observed;
  const intervals = [...new Set([lowest, observed, highest])].flatMap(
    (settled) => computeInterval(settled, method) ?? [],
  );
  const low = Math.min(lowest.difference, ...intervals.map((interval) => interval.low));
  const high = Math.max(highest.difference, ...intervals.map((interval) => interval.high));
  return { observed, lowest, highest, interval: intervals.length > 0 ? { low, high } : null };
}

export function tablesOf(strata: Stratum<number>[]): TwoByTwoTable[] {
  return strata.map(({ a, b }) => ({ k1: sum(a), n1: a.length, k2: sum(b), n2: b.length }));
}

export function byTask<T>(strata: Stratum<T>[]): Stratum<T>[][] {
  return [...groupBy(strata, ({ task }) => task).values()];
}

function computeDifference(strata: Stratum<number>[], { unit }: Method): Settled {
  if (unit === "run") return { strata, difference: weightedGap(strata), byTask: [] };
  const differences = byTask(strata).map(weightedGap);
  return { strata, difference: sum(differences) / differences.length, byTask: differences };
}

/** Mantel-Haenszel weights give the difference the same sign as the test statistic. */
export function weighted(strata: Stratum<number>[]): (Stratum<number> & { weight: number })[] {
  const weigh = ({ a, b }: Stratum<number>): number => (a.length * b.length) / (a.length + b.length);
  const total = sum(strata.map(weigh));
  return strata.map((stratum) => ({ ...stratum, weight: weigh(stratum) / total }));
}

function weightedGap(strata: Stratum<number>[]): number {
  const parts = weighted(strata).map(({ a, b, weight }) => weight * gapBetween(sum(a) / a.length, sum(b) / b.length));
  return gapBetween(sum(parts.filter((part) => part > 0)), -sum(parts.filter((part) => part < 0)));
}

function computeInterval({ strata, difference, byTask }: Settled, method: Method): Interval | null {
  const { isRate, unit, confidence, bounds } = method;
  const width = isRate ? 1 : bounds && bounds.most - bounds.least;
  const overDifferences = (values: number[]): Interval | null => {
    if (!width) return toInterval(meanInterval({ values, confidence }));
    const { low, high } = pairedInterval(
      values.map((value) => value / width),
      confidence,
    );
    return { low: low * width, high: high * width };
  };
  if (unit === "task") return overDifferences(byTask);
  if (isRate) {
    const [only, ...others] = tablesOf(strata);
    return only && others.length === 0
      ? newcombe({ ...only, confidence })
      : stratifiedInterval(tablesOf(strata), confidence);
  }
  if (strata.every(({ a, b }) => a.length > 1 && b.length > 1)) {
    // As for rates, two artificial runs on each side, one at each bound, keep the interval from shrinking to a point.
    const extremes = bounds && [bounds.least, bounds.most];
    const padded = extremes ? [...strata, { task: "", a: extremes, b: extremes }] : strata;
    return toInterval(weightedWelch(weighted(padded), confidence));
  }
  // A side with one run has no variance of its own, so the variance between the strata is used instead.
  return overDifferences(
    weighted(strata).map((one) => difference + strata.length * one.weight * (weightedGap([one]) - difference)),
  );
}

function toInterval({ low, high }: MeanInterval): Interval | null {
  return low === null || high === null ? null : { low, high };
}

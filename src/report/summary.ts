// Summarises outcomes as a rate or a mean, with its interval. The outcomes come as one list for each task.

import { mean, type Sample } from "../analysis/sample.ts";
import { sum } from "../base/values.ts";
import { hasValue, isUnresolved, type Outcome } from "../measures/outcome.ts";
import type { Bounds } from "../measures/types.ts";
import { clusteredRate, meanInterval, wilson } from "../stats/index.ts";
import type { Mean, Rate } from "./types.ts";

type Unit = Sample["unit"];

/** Any value above 0 is positive. */
export function summariseRate(tasks: Outcome[][], unit: Unit): Rate {
  const units = groupByUnit(tasks, unit);
  const rateAt = (bound: keyof Bounds): Rate["ifPositive"] => {
    const counts = units.map((values) => ({ k: values.filter((value) => value[bound] > 0).length, n: values.length }));
    const [only] = counts;
    if (only === undefined) return { rate: null, low: 0, high: 1 };
    if (unit === "run") return { rate: only.k / only.n, ...wilson(only) };
    const { rate, low, high } = clusteredRate({ tasks: counts });
    return { rate, low, high };
  };
  const values = units.flat();
  const k = values.filter(({ least }) => least > 0).length;
  const unresolved = values.filter((value) => value.least === 0 && isUnresolved(value)).length;
  const least = rateAt("least");
  const ifPositive = unresolved > 0 ? rateAt("most") : least;
  return { k, n: values.length, unresolved, ...least, ifPositive, ...countAbsences(tasks) };
}

/** Summarises the known numbers. If the check has a `range`, this also gives bounds for the mean of all runs. */
export function summariseNumber(tasks: Outcome[][], unit: Unit): Mean {
  const isBounded = (outcome: Outcome): boolean => hasValue(outcome) && isUnresolved(outcome);
  const known = tasks.map((outcomes) => outcomes.map((outcome) => (isBounded(outcome) ? "unknown" : outcome)));
  const figures = summariseMean(known, unit);
  if (!tasks.some((outcomes) => outcomes.some(isBounded))) return figures;
  const meanAt = (bound: keyof Bounds): number => summariseMean(tasks, unit, bound).mean ?? 0;
  return { ...figures, bounds: { least: meanAt("least"), most: meanAt("most") } };
}

/** Summarises the known values, taking each at `bound`. */
export function summariseMean(tasks: Outcome[][], unit: Unit, bound: keyof Bounds = "least"): Mean {
  const units = groupByUnit(tasks, unit).map((values) => values.map((value) => value[bound]));
  const sorted = units.flat().sort((a, b) => a - b);
  const values = unit === "task" ? units.map((own) => sum(own) / own.length) : sorted;
  const unresolved = countOutcomes(tasks, "unknown");
  const known = sorted.length;
  return {
    k: null,
    n: known + unresolved,
    unresolved,
    rate: null,
    ...(known === 0 ? { mean: null, low: null, high: null } : meanInterval({ values })),
    median: mean(sorted.slice(Math.floor((known - 1) / 2), Math.floor(known / 2) + 1)),
    min: sorted.at(0) ?? null,
    max: sorted.at(-1) ?? null,
    ifPositive: null,
    ...countAbsences(tasks),
  };
}

/** One list for each task that has values, or a single list if the run is the unit. */
function groupByUnit(tasks: Outcome[][], unit: Unit): Bounds[][] {
  const lists = unit === "task" ? tasks : [tasks.flat()];
  return lists.map((outcomes) => outcomes.filter(hasValue)).filter(({ length }) => length > 0);
}

function countAbsences(tasks: Outcome[][]): Pick<Rate, "notObservable" | "ungraded"> {
  return { notObservable: countOutcomes(tasks, "not-observable"), ungraded: countOutcomes(tasks, "missing") };
}

function countOutcomes(tasks: Outcome[][], wanted: Outcome): number {
  let count = 0;
  for (const outcomes of tasks) for (const outcome of outcomes) if (outcome === wanted) count++;
  return count;
}

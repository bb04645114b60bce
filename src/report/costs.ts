// Computes each arm's cost and time per run, and its cost for each success.
import type { MeasureColumn } from "../analysis/columns.ts";
import { mean, type Sample, type Slice } from "../analysis/sample.ts";
import { groupBy, sum } from "../base/values.ts";
import type { Design } from "../format/design.ts";
import { uncachedCostOf } from "../format/tally.ts";
import { hasValue, type Outcome, readOutcome } from "../measures/outcome.ts";
import { TALLIES } from "../measures/tallies.ts";
import type { StoredRecord } from "../record/record.ts";
import type { RunState } from "../record/runs.ts";
import { isUnresolvedRun } from "../record/standing.ts";
import { totalCost } from "../record/status.ts";
import { correlate, divideEstimates, skewedMean } from "../stats/ratios.ts";
import type { ArmCost, Costs, Estimate } from "./cost-types.ts";
import { isShownAsRate } from "./rates.ts";
import { summariseRate } from "./summary.ts";

/** One amount for each run of the sample. It is null if it is unknown, or if the run is unresolved. */
export type Amounts = (number | null)[];

export interface RunCosts {
  cost: Amounts;
  uncached: Amounts;
}

export function readRunCosts({ runs }: Sample): RunCosts {
  const cost = readTally("cost", runs);
  const uncached = runs.map(({ attempts }, run) => {
    const tallies = attempts.at(-1)?.tallies ?? [];
    return cost[run] === null ? null : totalCost(tallies.map((tally) => ({ cost: uncachedCostOf(tally) })));
  });
  return { cost, uncached };
}

/** Whether each of these runs that has a cost also has one at uncached prices. */
export function knowsUncachedCost({ cost, uncached }: RunCosts, runs: number[]): boolean {
  return runs.every((run) => cost[run] === null || uncached[run] !== null);
}

/** `primary` is the column of the primary measure, if the lock names one. */
export function reportCosts(
  { design, runs }: Pick<StoredRecord, "design" | "runs">,
  sample: Sample,
  costs: RunCosts,
  primary: MeasureColumn | undefined,
): Costs {
  const success = primary && isShownAsRate(primary) ? defineSuccess(design, primary.measure.id) : null;
  const outcomes = primary?.outcomes ?? [];
  const successes = success?.runs === "without" ? outcomes.map(invert) : outcomes;
  const seconds = readTally("seconds", sample.runs);
  const planned = groupBy(runs, ({ arm }) => arm.id);
  const arms = [...sample.arms].map(([arm, slice]): ArmCost => {
    const units = sample.unit === "task" ? slice : slice.flat().map((run) => [run]);
    const cost = estimateMean(units, costs.cost);
    const counted = slice.flat().filter((run) => !isUnresolvedRun(sample.runs[run] as RunState));
    const tallies = (planned.get(arm) ?? []).flatMap(({ attempts }) => attempts.flatMap(({ tallies }) => tallies));
    return {
      arm,
      cost,
      unknown: counted.filter((run) => costs.cost[run] === null).length,
      uncached: knowsUncachedCost(costs, counted) ? estimateMean(units, costs.uncached) : null,
      seconds: estimateMean(units, seconds),
      perSuccess: success && cost && divideBySuccess(cost, units, costs.cost, successes, sample.unit),
      spent: { cost: totalCost(tallies), knownCost: sum(tallies.map(({ knownCost }) => knownCost)) },
    };
  });
  return { success, arms };
}

/**
 * A check of the run's work can be solved, and a conclusion reached. A behaviour or an action may be good or bad, so it
 * defines success only if the lock gives a direction.
 */
function defineSuccess({ analysis: { primary }, measures }: Design, measure: string): Costs["success"] {
  if (primary?.better === "lower") return { measure, runs: "without" };
  if (measures.checks.some(({ id, action }) => id === measure && !action)) return { measure, runs: "solved" };
  const isConclusion = measures.items.some(({ id, kind }) => id === measure && kind === "conclusion");
  return isConclusion || primary?.better || primary?.margin ? { measure, runs: "with" } : null;
}

function invert(outcome: Outcome): Outcome {
  return hasValue(outcome) ? { least: 1 - outcome.most, most: 1 - outcome.least } : outcome;
}

function readTally(id: "cost" | "seconds", runs: RunState[]): Amounts {
  const measure = TALLIES.find((tally) => tally.id === id);
  return runs.map((run) => leastOf(measure && readOutcome(measure, run)));
}

function leastOf(outcome: Outcome | undefined): number | null {
  return hasValue(outcome) ? outcome.least : null;
}

function meanOfKnown(runs: number[], read: (run: number) => number | null | undefined): number | null {
  return mean(runs.flatMap((run) => read(run) ?? []));
}

/** `units` holds the runs of each independent observation, which is a task or a single run. */
function estimateMean(units: Slice, amounts: Amounts): Estimate | null {
  const values = units.flatMap((runs) => meanOfKnown(runs, (run) => amounts[run]) ?? []);
  return values.length > 0 ? skewedMean(values) : null;
}

function divideBySuccess(
  cost: Estimate,
  units: Slice,
  costs: Amounts,
  successes: Outcome[],
  unit: Sample["unit"],
): ArmCost["perSuccess"] {
  const outcomes = units.map((runs) => runs.map((run) => successes[run] ?? "missing"));
  const { rate, low, high, ifPositive } = summariseRate(outcomes, unit);
  if (!rate || !ifPositive.rate) return null;
  if (cost.value === 0) return { ...cost, least: 0 };
  // Runs that fail often cost more, which widens the interval.
  const pairs = units.flatMap((runs): [number, number][] => {
    const spent = meanOfKnown(runs, (run) => costs[run]);
    const succeeded = meanOfKnown(runs, (run) => leastOf(successes[run]));
    return spent === null || succeeded === null ? [] : [[spent, succeeded]];
  });
  const correlation = correlate(pairs);
  const worst = divideEstimates(cost, { value: rate, low, high }, correlation);
  const best = divideEstimates(cost, { ...ifPositive, value: ifPositive.rate }, correlation);
  return { value: worst.value, least: best.value, low: best.low, high: worst.high };
}

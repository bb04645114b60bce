// Projects the final bill of an unfinished study from its runs so far. It holds costs alone, so it is no look at the result.
import { groupBy, sum } from "../base/values.ts";
import { ENDS } from "../format/ends.ts";
import { earlyLooks } from "../format/looks.ts";
import { GRADING_MARGIN, MIN_GRADING_SHARE } from "../judging/cost-estimate.ts";
import { costLimitOf } from "../models/cost-limits.ts";
import { entriesOf } from "../record/ledger.ts";
import type { StoredRecord } from "../record/record.ts";
import type { RunState } from "../record/runs.ts";
import { addTotals, type PredictedTotal, predictTotal, rangeOfTotal } from "../stats/predict-total.ts";
import { type CostSeries, type JudgeSeries, judgeCostReader, readRunCosts } from "./cost-series.ts";
import { taskIdOf } from "./sample.ts";

/** A final amount in US dollars, including what has been spent. */
export interface ProjectedAmount {
  expected: number;
  /** The range is null if too few runs have ended. It holds the final amount in at least nine studies of ten. */
  low: number | null;
  high: number | null;
}

/** An amount is null if a price is unknown, or if an arm has no ended run yet. */
export interface ProjectedCosts {
  /** The subjects and their partners, including failed tries and attempts. */
  runs: ProjectedAmount | null;
  judges: ProjectedAmount | null;
  total: ProjectedAmount | null;
}

export interface ArmProjection extends ProjectedCosts {
  arm: string;
  /** The number of ended runs that the projection rests on, and the number of runs still to do. */
  measured: number;
  pending: number;
}

export interface Projection extends ProjectedCosts {
  arms: ArmProjection[];
  /** A `budget` that covers the high end of the range and the reserve for grading. Null without a range or a cost. */
  suggestedBudget: number | null;
  /** The models whose price or token counts are unknown. */
  unpriced: string[];
  /** Too few runs are graded, so a judge's cost is estimated from the length of its questions. */
  judgesEstimated: boolean;
  /** The amounts are for all planned runs, but a locked look may stop the study before that. */
  mayStopEarly: boolean;
  /** Ended runs that a limit cut short. Their cost is only a floor for what they would cost under higher limits. */
  cutRuns: number;
  /** Runs with a call that may be billed for more than is known. */
  unmeteredRuns: number;
  /** Runs that have started and not ended. Short runs end first, so the ended runs may be cheaper than the others. */
  openRuns: number;
}

/** A run starts only if the budget would cover an expensive run, so a budget must be a little more than the bill. */
const BUDGET_SLACK = 1.05;

/** Null if it is not known. */
type Total = PredictedTotal | null;

/** Returns null if every run has ended. */
export function projectCost(record: StoredRecord): Projection | null {
  const { design, runs } = record;
  if (runs.every(({ end }) => end !== null)) return null;
  const byArm = groupBy(runs, ({ arm }) => arm.id);
  const readJudgeCosts = judgeCostReader(record);
  const arms = design.arms.map(({ id }) => {
    const own = byArm.get(id) ?? [];
    const [runSeries, judgeSeries] = [readRunCosts(own), readJudgeCosts(own)];
    const runTotal = projectRuns(runSeries);
    // A long run is expensive to grade too.
    const judgeTotal = add(judgeSeries.map(projectJudge), false);
    const totals = { runs: runTotal, judges: judgeTotal, total: add([runTotal, judgeTotal], false) };
    return { id, runSeries, judgeSeries, totals };
  });
  // Arms that share tasks are cheap or expensive together.
  const overArms = (part: keyof ProjectedCosts): Total => {
    const totals = arms.map((arm) => arm.totals[part]);
    return add(totals, design.tasks.length === 0);
  };
  const whole = toAmounts({ runs: overArms("runs"), judges: overArms("judges"), total: overArms("total") });
  const judgeSeries = arms.flatMap((arm) => arm.judgeSeries);
  const isStopped = runs.some(({ end }) => end === "not-needed");
  const countRuns = (isCounted: (run: RunState) => boolean): number => runs.filter(isCounted).length;
  return {
    ...whole,
    arms: arms.map(({ id, runSeries: { costs, pending }, totals }) => {
      return { arm: id, measured: costs.size, pending: pending.length, ...toAmounts(totals) };
    }),
    suggestedBudget: suggestBudget(whole, judgeSeries, runs),
    unpriced: [...new Set([...arms.map((arm) => arm.runSeries), ...judgeSeries].flatMap(({ unpriced }) => unpriced))],
    judgesEstimated: judgeSeries.some(({ isEstimated }) => isEstimated),
    mayStopEarly: earlyLooks(design.analysis).length > entriesOf(record.ledger, "look").length && !isStopped,
    cutRuns: countRuns(({ end }) => end !== null && ENDS[end].class === "limit"),
    unmeteredRuns: countRuns(({ attempts }) =>
      attempts.some(({ tallies }) => tallies.some(({ cost, unmetered }) => cost === null && unmetered > 0)),
    ),
    openRuns: countRuns(({ end, attempts }) => end === null && attempts.length > 0),
  };
}

function predictPending({ costs, pending, unpriced }: CostSeries): Total {
  if (unpriced.length > 0) return null;
  const [measured, waiting] = [groupBy([...costs.keys()], taskIdOf), groupBy(pending, taskIdOf)];
  return predictTotal(
    [...new Set([...measured.keys(), ...waiting.keys()])].map((task) => ({
      costs: (measured.get(task) ?? []).map((run) => costs.get(run) ?? 0),
      pending: waiting.get(task)?.length ?? 0,
    })),
  );
}

/** A cost limit bounds a run, apart from its last call and its retries. Half of the highest cost so far allows for those. */
function projectRuns(series: CostSeries): Total {
  const highest = [...series.costs.values()].reduce((most, cost) => Math.max(most, cost), 0);
  const most = sum(series.pending.map(({ arm }) => (costLimitOf(arm) ?? Number.POSITIVE_INFINITY) + highest / 2));
  const rest = predictPending(series);
  return mapTotal(rest, (amount) => series.spent + Math.min(amount, Math.max(most, rest?.expected ?? 0)));
}

/** An estimate that no bill has confirmed may be far too high, so its range starts at what has been spent. */
function projectJudge(series: JudgeSeries): Total {
  const rest = predictPending(series);
  const widened = series.isEstimated && rest?.draws && { ...rest, draws: widen(rest.draws) };
  return mapTotal(widened || rest, (amount) => series.spent + amount);
}

/** Stretches sorted draws, so that the lowest tenth become 0 and the highest tenth get the margin of a reserve. */
function widen(draws: Float64Array): Float64Array {
  const factorAt = (rank: number): number => GRADING_MARGIN * Math.min(1, Math.max(0, (rank - 0.1) / 0.8));
  return draws.toSorted().map((draw, index) => draw * factorAt(index / draws.length));
}

function mapTotal(total: Total, change: (amount: number) => number): Total {
  return total && { expected: change(total.expected), draws: total.draws?.map(change) ?? null };
}

function add(totals: Total[], independent: boolean): Total {
  return totals.every((total) => total !== null) ? addTotals(totals, independent) : null;
}

function toAmounts({ runs, judges, total }: Record<keyof ProjectedCosts, Total>): ProjectedCosts {
  const toAmount = (one: Total): ProjectedAmount | null =>
    one && { expected: one.expected, low: null, high: null, ...rangeOfTotal(one) };
  return { runs: toAmount(runs), judges: toAmount(judges), total: toAmount(total) };
}

/**
 * `run` holds back a reserve for grading, which can be more than the judges will charge. It also keeps the price of one
 * step between the runs and that reserve.
 */
function suggestBudget({ runs, total }: ProjectedCosts, judges: JudgeSeries[], states: RunState[]): number | null {
  if (!total?.high || typeof runs?.high !== "number") return null;
  const reserve = sum(judges.map((one) => one.spent + GRADING_MARGIN * one.meanEstimate * one.pending.length));
  if (reserve === 0) return roundUp(BUDGET_SLACK * total.high);
  const tallies = states.flatMap(({ attempts }) => attempts.flatMap((attempt) => attempt.tallies));
  const step = tallies.reduce((most, { knownCost, steps }) => Math.max(most, knownCost / Math.max(1, steps)), 0);
  const forRuns = runs.high + step;
  return roundUp(BUDGET_SLACK * Math.max(total.high, forRuns + reserve, forRuns / (1 - MIN_GRADING_SHARE)));
}

/** Rounds up to two significant digits, and to whole cents. */
function roundUp(dollars: number): number {
  const cents = 10 ** Math.max(0, Math.floor(Math.log10(dollars * 100)) - 1);
  return (Math.ceil((dollars * 100) / cents) * cents) / 100;
}

/**
 * One figure for all runs without their grading, also for a finished study. An arm that has no cost yet is assumed to
 * cost the mean of the others for each run. Returns null if no run has a cost, or if a price is unknown.
 */
export function projectedRunCost({ runs }: StoredRecord, projection: Projection | null): number | null {
  const arms = [...groupBy(runs, ({ arm }) => arm.id)].map(([id, own]) => {
    const series = readRunCosts(own);
    const projected = projection?.arms.find(({ arm }) => arm === id)?.runs;
    return { ...series, expected: projection ? projected?.expected : series.spent };
  });
  const measured = arms.filter(({ costs }) => costs.size > 0);
  if (measured.length === 0 || measured.some(({ unpriced }) => unpriced.length > 0)) return null;
  const usual = sum(measured.map(({ costs }) => sum(costs.values()) / costs.size)) / measured.length;
  return sum(arms.map(({ expected, spent, pending }) => expected ?? spent + usual * pending.length));
}

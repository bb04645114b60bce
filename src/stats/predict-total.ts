// Predicts the total of costs that are still to come, from the costs so far.
//
// Costs are skewed, so a few runs usually miss the expensive ones and Student's interval is too narrow. Here the
// logarithm of a cost is a mean, plus an effect of its task, plus noise, all normal. The range comes from the posterior
// predictive distribution, with flat priors on the mean and on the logarithm of the spread, and an arcsine prior on the
// tasks' share of the variance.
import { sum } from "../base/values.ts";
import { seededRandom, shuffleFront } from "./random.ts";
import { computeMoments, tQuantile } from "./student.ts";

/** The runs on one task. A study without tasks has a single entry. */
export interface TaskCosts {
  costs: number[];
  /** How many runs are still to come. */
  pending: number;
}

export interface PredictedTotal {
  expected: number;
  /** Equally likely totals, in no order. Null if there are too few costs to tell how much they vary. */
  draws: Float64Array | null;
}

/** A range needs this many runs, and as many tasks if other tasks have yet to run. */
export const FEWEST_COSTS = 3;
/** Real costs are not exactly log-normal, so the range is a 95% range in order to hold in nine studies of ten. */
const TAIL = 0.025;
const DRAWS = 2000;
const SHARE_STEPS = 40;
/** A run that stopped at once says nothing about expensive runs, so no cost counts as less than this part of the median. */
const LEAST_OF_MEDIAN = 1 / 20;
/** Repeats of a task that cost the same must not count as evidence that tasks do, so noise has at least this share. */
const LEAST_NOISE = 0.01;
/** The spread of the logarithms is not drawn above this, unless the costs so far spread more. */
const MAX_SPREAD = 2.5;

/** The logarithms of one task's costs. */
interface LogTask {
  n: number;
  mean: number;
  squares: number;
  pending: number;
}

/** The fit for one value of the tasks' share of the variance. Variances are in units of the whole variance. */
interface Fit {
  share: number;
  mean: number;
  precision: number;
  squares: number;
  logWeight: number;
}

/** Returns null if runs are to come and none has a cost yet. The same input always gives the same draws. */
export function predictTotal(tasks: TaskCosts[]): PredictedTotal | null {
  const seen = tasks.filter(({ costs }) => costs.length > 0);
  const unseen = tasks.filter(({ costs, pending }) => costs.length === 0 && pending > 0).map(({ pending }) => pending);
  if (tasks.every(({ pending }) => pending === 0)) return { expected: 0, draws: new Float64Array(DRAWS) };
  if (seen.length === 0) return null;
  const means = seen.map(({ costs }) => sum(costs) / costs.length);
  const expected =
    sum(seen.map(({ pending }, index) => pending * (means[index] ?? 0))) + (sum(unseen) * sum(means)) / means.length;
  const all = seen.flatMap(({ costs }) => costs);
  if ((unseen.length > 0 ? seen.length : all.length) < FEWEST_COSTS) return { expected, draws: null };
  const { mean, variance } = computeMoments(all);
  if (variance === 0) return { expected, draws: new Float64Array(DRAWS).fill(expected) };

  const draws = drawTotals(toLogTasks(seen), unseen, seededRandom());
  // A few very cheap runs, or a limit that cuts many, make the log-normal model expect too much. The draws below the
  // median are therefore stretched to reach Student's low end, on the scale of ratios, with one cheaper run added.
  const pending = sum(tasks.map((task) => task.pending));
  const spread = Math.sqrt(computeMoments([...all, mean / 2]).variance);
  const error = (spread / mean) * Math.sqrt(1 / all.length + 1 / pending);
  const studentLow = expected * Math.exp(-tQuantile({ p: 1 - TAIL, df: all.length - 1 }).t * error);
  const sorted = draws.toSorted();
  const [low, middle] = [quantile(sorted, TAIL), quantile(sorted, 0.5)];
  const power = Math.max(1, Math.log(studentLow / middle) / Math.log(low / middle) || 1);
  return { expected, draws: draws.map((draw) => (draw < middle ? middle * (draw / middle) ** power : draw)) };
}

/**
 * Adds predicted totals. Totals that are not `independent` are taken to be high or low together, which gives the widest
 * range.
 */
export function addTotals(totals: PredictedTotal[], independent: boolean): PredictedTotal {
  const expected = sum(totals.map((total) => total.expected));
  const added = new Float64Array(DRAWS);
  const random = seededRandom();
  for (const { draws } of totals) {
    if (draws === null) return { expected, draws };
    const own = draws.toSorted();
    if (independent) shuffleFront(own, DRAWS, random);
    for (let draw = 0; draw < DRAWS; draw++) added[draw] = (added[draw] ?? 0) + (own[draw] ?? 0);
  }
  return { expected, draws: added };
}

/** The range always includes the expected total. */
export function rangeOfTotal({ expected, draws }: PredictedTotal): { low: number; high: number } | null {
  if (draws === null) return null;
  const sorted = draws.toSorted();
  return { low: Math.min(expected, quantile(sorted, TAIL)), high: Math.max(expected, quantile(sorted, 1 - TAIL)) };
}

function quantile(sorted: Float64Array, p: number): number {
  return sorted[Math.floor(p * sorted.length)] ?? 0;
}

function toLogTasks(tasks: TaskCosts[]): LogTask[] {
  const positive = Float64Array.from(tasks.flatMap(({ costs }) => costs.filter((cost) => cost > 0))).sort();
  const least = quantile(positive, 0.5) * LEAST_OF_MEDIAN;
  const toLog = (cost: number): number => Math.log(Math.max(cost, least));
  const leastNoise = LEAST_NOISE * computeMoments(tasks.flatMap(({ costs }) => costs.map(toLog))).variance;
  return tasks.map(({ costs, pending }) => {
    const logs = costs.map(toLog);
    const mean = sum(logs) / logs.length;
    const squares = Math.max(sum(logs.map((log) => (log - mean) ** 2)), (logs.length - 1) * leastNoise);
    return { n: logs.length, mean, squares, pending };
  });
}

/** `unseen` has the number of runs to come on each task that has not run yet. */
function drawTotals(seen: LogTask[], unseen: number[], random: () => number): Float64Array {
  const df = sum(seen.map(({ n }) => n)) - 1;
  const shares = Array.from({ length: SHARE_STEPS }, (_, step) => {
    return Math.sin(((step + 0.5) / SHARE_STEPS) * (Math.PI / 2)) ** 2;
  });
  const fits = (seen.length + unseen.length === 1 ? [0] : shares).map((share) => fitShare(seen, share, df));
  const mostVariance = Math.max(MAX_SPREAD ** 2, fitShare(seen, 0, df).squares / df);
  const drawFit = weightedChoice(fits, random);
  const normal = (): number => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const open = seen.filter(({ pending }) => pending > 0);
  const [unseenRuns, unseenSquares] = [sum(unseen), sum(unseen.map((runs) => runs ** 2))];

  return new Float64Array(DRAWS).map(() => {
    const fit = drawFit();
    // This is Wilson and Hilferty's approximation of a chi-squared value.
    const chiSquared = df * Math.max(0.01, 1 - 2 / (9 * df) + normal() * Math.sqrt(2 / (9 * df))) ** 3;
    const variance = Math.min(fit.squares / chiSquared, mostVariance);
    const mean = fit.mean + normal() * Math.sqrt(variance / fit.precision);
    const [between, within] = [fit.share * variance, (1 - fit.share) * variance];
    const noise = Math.expm1(within);
    let [total, totalVariance] = [0, 0];
    const addTasks = (runs: number, squaredRuns: number, logMean: number, taskVariance: number): void => {
      const each = Math.exp(logMean + (taskVariance + within) / 2);
      const unsure = Math.expm1(taskVariance);
      total += runs * each;
      totalVariance += each ** 2 * (squaredRuns * unsure + runs * (1 + unsure) * noise);
    };
    addTasks(unseenRuns, unseenSquares, mean, between);
    for (const task of open) {
      const trust = (task.n * fit.share) / (1 - fit.share + task.n * fit.share);
      addTasks(task.pending, task.pending ** 2, mean + trust * (task.mean - mean), (1 - trust) * between);
    }
    // The sum is drawn from the log-normal distribution that has its mean and variance, as Fenton and Wilkinson do.
    const logVariance = Math.log1p(totalVariance / total ** 2);
    return total * Math.exp(normal() * Math.sqrt(logVariance) - logVariance / 2);
  });
}

function fitShare(tasks: LogTask[], share: number, df: number): Fit {
  const precisionOf = ({ n }: LogTask): number => n / (1 - share + n * share);
  const precision = sum(tasks.map(precisionOf));
  const mean = sum(tasks.map((task) => precisionOf(task) * task.mean)) / precision;
  const squares = sum(tasks.map((task) => task.squares / (1 - share) + precisionOf(task) * (task.mean - mean) ** 2));
  const logDeterminant = sum(tasks.map(({ n }) => (n - 1) * Math.log(1 - share) + Math.log(1 - share + n * share)));
  // The shares are spaced as the arcsine distribution. Once repeats have measured the noise, this term makes the prior
  // flat on the logarithm of a large spread between tasks, so that the repeats do not pass for more tasks.
  const logPrior = tasks.some(({ n }) => n > 1) ? -Math.log(1 - share) / 2 : 0;
  const logWeight = logPrior - (logDeterminant + Math.log(precision) + df * Math.log(squares + Number.MIN_VALUE)) / 2;
  return { share, mean, precision, squares, logWeight };
}

function weightedChoice(fits: Fit[], random: () => number): () => Fit {
  const best = Math.max(...fits.map(({ logWeight }) => logWeight));
  let total = 0;
  const bounds = fits.map(({ logWeight }) => (total += Math.exp(logWeight - best)));
  return () => {
    const target = random() * total;
    return fits.at(bounds.findIndex((bound) => target < bound)) as Fit;
  };
}

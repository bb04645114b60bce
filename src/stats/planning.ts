// What a design with a margin or with looks can show, and how much of it is likely to be run.
import { sum } from "../base/values.ts";
import { binomial, sampleFrom } from "./distribution.ts";
import { getDifferenceDistribution, isSignificant } from "./flip-power.ts";
import { type Interval, newcombe } from "./intervals.ts";
import { seededRandom } from "./random.ts";
import { sequentialPower } from "./sequential.ts";
import { pairedInterval } from "./tasks.ts";

/** A study without looks has one look, at its end. */
export interface Stages {
  /** At each look, the number of tasks so far or, if `runsPerTask` is null, the number of runs on each side. */
  sizes: number[];
  levels: number[];
  /** The runs of each side on one task. It is null if the run is the unit. */
  runsPerTask: number | null;
}

export interface Forecast {
  power: number;
  /** The mean share of the planned runs that are made. */
  share: number;
}

export interface MarginForecast {
  /** The true rate of both sides. */
  rate: number;
  /** The smallest margin that is shown with the target power, or null if none is. */
  smallest: number | null;
  /** The forecast for the locked margin. */
  locked: (Forecast & { size: number }) | null;
}

/** Intervals are nearly at their widest at this rate. */
const EQUAL_RATE = 0.6;
/** Beyond this many runs on a side, the exact sums take too long, and the forecast is made for this many. */
const MAX_EXACT_RUNS = 2000;

/** The chance of finding a difference between the true rates `p1` and `p2` at any look. */
export function forecastDifference({ sizes, levels, runsPerTask }: Stages, p1: number, p2: number): Forecast {
  const whole = sizes.at(-1) ?? 1;
  if (runsPerTask === null) {
    const scale = Math.min(1, MAX_EXACT_RUNS / whole);
    const looks = sizes.map((size, index) => (scale < 1 ? Math.floor(size * scale) + index + 1 : size));
    const { power, expectedN } = sequentialPower({ looks, levels, p1, p2 });
    return { power, share: expectedN / (looks.at(-1) ?? 1) };
  }
  const draw = sampleFrom(getDifferenceDistribution({ runs: runsPerTask, p1, p2 }), seededRandom());
  const stops = Array.from({ length: countStudies(whole) }, () => {
    const differences = Array.from({ length: whole }, draw);
    const look = sizes.findIndex((size, index) => isSignificant(differences.slice(0, size), levels[index] ?? 0));
    return { isShown: look >= 0, size: sizes.at(look) ?? whole };
  });
  return summarise(stops, whole);
}

/** The chance of showing "no worse" when both sides have the same true rate. */
export function forecastMargin(stages: Stages, size: number | null, targetPower: number): MarginForecast {
  const whole = stages.sizes.at(-1) ?? 1;
  const simulate = stages.runsPerTask === null ? simulateRuns(stages) : simulateTasks(stages, stages.runsPerTask);
  const studies = Array.from({ length: countStudies(stages.runsPerTask === null ? 1 : whole) }, simulate);
  const shown = studies.map((intervals) => Math.min(...intervals.map(({ low }) => -low))).sort((a, b) => a - b);
  const smallest = (Math.floor(100 * (shown[Math.ceil(targetPower * shown.length) - 1] ?? 1)) + 1) / 100;
  const stopsAt = (margin: number): Parameters<typeof summarise>[0] =>
    studies.map((intervals) => {
      const look = intervals.findIndex(({ low, high }) => low > -margin || high < -margin);
      return { isShown: (intervals[look]?.low ?? -1) > -margin, size: stages.sizes.at(look) ?? whole };
    });
  return {
    rate: EQUAL_RATE,
    smallest: smallest < 1 ? smallest : null,
    locked: size === null ? null : { size, ...summarise(stopsAt(size), whole) },
  };
}

/** Returns a function that simulates one study, and gives its interval at each look. */
function simulateRuns({ sizes, levels }: Stages): () => Interval[] {
  const random = seededRandom();
  const draws = sizes.map((n, index) => sampleFrom(binomial(n - (sizes[index - 1] ?? 0), EQUAL_RATE, 1e-12), random));
  return () => {
    let [k1, k2] = [0, 0];
    return draws.map((draw, index) => {
      [k1, k2] = [k1 + draw(), k2 + draw()];
      const n = sizes[index] ?? 1;
      return newcombe({ k1, n1: n, k2, n2: n, confidence: 1 - (levels[index] ?? 0) });
    });
  };
}

function simulateTasks({ sizes, levels }: Stages, runs: number): () => Interval[] {
  const passes = getDifferenceDistribution({ runs, p1: EQUAL_RATE, p2: EQUAL_RATE });
  const draw = sampleFrom(passes, seededRandom());
  return () => {
    // The distribution starts at minus the number of runs that it models.
    const differences = Array.from({ length: sizes.at(-1) ?? 0 }, () => draw() / -passes.first);
    return sizes.map((size, index) => pairedInterval(differences.slice(0, size), 1 - (levels[index] ?? 0)));
  };
}

/** Fewer studies are simulated for a large set of tasks, so that `lock` stays quick. */
function countStudies(tasks: number): number {
  return Math.max(200, Math.min(1000, Math.floor(500_000 / tasks)));
}

function summarise(stops: { isShown: boolean; size: number }[], whole: number): Forecast {
  const power = stops.filter(({ isShown }) => isShown).length / stops.length;
  return { power, share: sum(stops.map(({ size }) => size)) / stops.length / whole };
}

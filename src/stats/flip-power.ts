// The power of the sign-flip test to detect a difference of rates, under the model of tasks described below.
import { sum } from "../base/values.ts";
import { binomial, convolve, type Distribution, sampleFrom } from "./distribution.ts";
import { criticalValue } from "./intervals.ts";
import { seededRandom } from "./random.ts";

export interface TaskStudy {
  tasks: number;
  /** Runs of each side on one task. */
  runs: number;
  /** The true rates over all tasks; `p1` is the higher. */
  p1: number;
  p2: number;
  alpha: number;
}

/**
 * Each task has a difficulty from 0 to 1. This share of runs pass if and only if their arm's rate exceeds the
 * difficulty. The other runs pass at random with that rate. Half of the variance is then between tasks.
 */
const BY_TASK = Math.SQRT1_2;
/** On this share of tasks each arm has a difficulty of its own, so that some tasks favour the worse arm. */
const UNSHARED = 0.25;
/** More runs than this give almost no further information about a task. */
const MAX_RUNS = 30;
/** Up to this many tasks the test is simulated. Beyond, its statistic is close to normal. */
const MAX_SIMULATED_TASKS = 60;
const STUDIES = 1000;

export function signFlipPower(study: TaskStudy): number {
  const { tasks, alpha } = study;
  const chances = getDifferenceDistribution(study);
  if (tasks > MAX_SIMULATED_TASKS) return byApproximation(chances, tasks, alpha);
  const draw = sampleFrom(chances, seededRandom());
  let found = 0;
  for (let each = 0; each < STUDIES; each++) found += Number(isSignificant(Array.from({ length: tasks }, draw), alpha));
  return found / STUDIES;
}

/** The distribution, on one task, of the first side's passes minus the second side's passes. */
export function getDifferenceDistribution({ runs, p1, p2 }: Pick<TaskStudy, "runs" | "p1" | "p2">): Distribution {
  const n = Math.min(runs, MAX_RUNS);
  const rateOn = (p: number, isEasy: boolean): number => BY_TASK * Number(isEasy) + (1 - BY_TASK) * p;
  const both = (1 - UNSHARED) * p2 + UNSHARED * p1 * p2;
  const kinds = [
    { share: both, a: rateOn(p1, true), b: rateOn(p2, true) },
    { share: p1 - both, a: rateOn(p1, true), b: rateOn(p2, false) },
    { share: p2 - both, a: rateOn(p1, false), b: rateOn(p2, true) },
    { share: 1 - p1 - p2 + both, a: rateOn(p1, false), b: rateOn(p2, false) },
  ];
  const mass = new Float64Array(2 * n + 1);
  for (const { share, a, b } of kinds) {
    // The first side's passes and the second's failures add up to the difference plus n.
    const own = convolve(binomial(n, a, 1e-12), binomial(n, 1 - b, 1e-12));
    for (const [at, chance] of own.mass.entries()) mass[own.first + at] = (mass[own.first + at] ?? 0) + share * chance;
  }
  return { first: -n, mass };
}

/** Whether `signFlip` finds the first side higher. Only the tail up to the observed losses is worked out. */
export function isSignificant(differences: number[], alpha: number): boolean {
  if (differences.length > MAX_SIMULATED_TASKS) {
    const root = Math.sqrt(sum(differences.map((difference) => difference ** 2)));
    return sum(differences) - 1 > criticalValue(1 - alpha) * root;
  }
  const losses = -sum(differences.filter((difference) => difference < 0));
  const tail = new Float64Array(losses + 1);
  tail[0] = 1;
  for (const difference of differences) {
    const size = Math.abs(difference);
    if (size === 0) continue;
    for (let at = losses; at >= 0; at--) tail[at] = ((tail[at] ?? 0) + (at < size ? 0 : (tail[at - size] ?? 0))) / 2;
  }
  return 2 * sum(tail) < alpha;
}

/** The result is significant when the sum, minus 1 for continuity, exceeds z times the root of the sum of squares. */
function byApproximation({ first, mass }: Distribution, tasks: number, alpha: number): number {
  const expected = (of: (difference: number) => number): number =>
    mass.reduce((total, chance, at) => total + chance * of(first + at), 0);
  const z = criticalValue(1 - alpha);
  const root = Math.sqrt(tasks * expected((difference) => difference ** 2));
  const part = (difference: number): number => difference - (z * difference ** 2) / (2 * root);
  const spread = Math.sqrt(tasks * (expected((difference) => part(difference) ** 2) - expected(part) ** 2));
  const margin = (tasks * expected((difference) => difference) - 1 - z * root) / spread;
  // Page's approximation to the normal distribution function, good to 0.0002.
  return 1 / (1 + Math.exp(-1.5976 * margin * (1 + 0.04417 * margin ** 2)));
}

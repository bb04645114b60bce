// Statistics with the task as the unit. Every task has the same weight, however many runs it has.
import { sum } from "../base/values.ts";
import { type TestResult, testChoices } from "./choices.ts";
import {
  assertInput,
  checkInteger,
  checkLevel,
  checkList,
  checkNumbers,
  checkTable,
  type TwoByTwoTable,
} from "./input.ts";
import { criticalValue, type Interval, scoreInterval } from "./intervals.ts";
import { computeMoments, tQuantile } from "./student.ts";

/** `k` of a task's `n` runs. */
export interface Count {
  k: number;
  n: number;
}

/** Wilson's interval on an effective number of runs, which comes from the spread between tasks. */
export function clusteredRate(inputs: {
  tasks: readonly Count[];
  confidence?: number;
}): Interval & { rate: number; effectiveN: number } {
  const { tasks, confidence = 0.95 } = inputs;
  checkCounts(tasks);
  checkLevel("confidence", confidence);
  const size = tasks.length;
  const { mean: rate, variance } = computeMoments(tasks.map(({ k, n }) => k / n));
  let effectiveN = size;
  if (size > 1 && rate > 0 && rate < 1) {
    const independent = size ** 2 / sum(tasks.map(({ n }) => 1 / n));
    const shrink = (criticalValue(confidence) / tQuantile({ p: (1 + confidence) / 2, df: size - 1 }).t) ** 2;
    effectiveN = Math.max(size, Math.min(independent, (rate * (1 - rate) * size) / variance) * shrink);
  }
  return { rate, effectiveN, ...scoreInterval(rate * effectiveN, effectiveN, confidence) };
}

/** Tests the sum of the tasks' differences against all changes of their signs. p is twice the smaller tail. */
export function signFlip({ differences }: { differences: readonly number[] }): TestResult {
  checkNumbers("differences", differences, 1);
  const sizes = differences.filter((difference) => difference !== 0).map(Math.abs);
  const gains = sum(differences.filter((difference) => difference > 0));
  const lists = sizes.map((size) => [0, size]);
  return testChoices(lists, gains, 1e-13 * sum(sizes));
}

/**
 * The same test for differences of shares that may be skewed although their mean is zero, as when one side is usually a
 * little ahead and rarely far behind. Two artificial pairs, at +1 and -1, stand for the rare cases that a sample can lack.
 */
export function paddedSignFlip(differences: readonly number[]): TestResult {
  return signFlip({ differences: [...differences, 1, -1] });
}

/** The p of `paddedSignFlip` if all `n` differences are 1. */
export function smallestPaddedP(n: number): number {
  return Math.min(1, (n + 3) * 2 ** -(n + 1));
}

/** The mean over tasks of `k1 / n1 - k2 / n2`, with Bonett and Price's interval extended to repeats. */
export function pairedRates(inputs: {
  tasks: readonly TwoByTwoTable[];
  confidence?: number;
}): Interval & { difference: number } {
  const { tasks, confidence = 0.95 } = inputs;
  checkTasks(tasks);
  for (const table of tasks) checkTable(table, 1);
  checkLevel("confidence", confidence);
  const differences = tasks.map(({ k1, n1, k2, n2 }) => k1 / n1 - k2 / n2);
  return { difference: sum(differences) / tasks.length, ...pairedInterval(differences, confidence) };
}

/**
 * The interval for the mean of paired differences of rates. Two artificial tasks, at +1 and -1, keep it from shrinking
 * to a point.
 */
export function pairedInterval(differences: readonly number[], confidence = 0.95): Interval {
  const size = differences.length + 2;
  const { mean, variance } = computeMoments([...differences, 1, -1]);
  const halfWidth = (criticalValue(confidence) * Math.sqrt(variance * (size - 1))) / size;
  return { low: Math.max(-1, mean - halfWidth), high: Math.min(1, mean + halfWidth) };
}

/** The probability that `any` (pass@k) or `all` (pass^k) of `tries` runs of a task pass, averaged over tasks. */
export function passK({ tasks, tries }: { tasks: readonly Count[]; tries: number }): { any: number; all: number } {
  checkCounts(tasks);
  checkInteger("tries", tries, 1);
  for (const { n } of tasks)
    assertInput(tries <= n, `tries is ${tries}, but a task has only ${n} runs. Ask for fewer.`);
  const allAmong = (some: number, n: number): number => {
    let chance = 1;
    for (let drawn = 0; drawn < tries; drawn++) chance *= Math.max(0, some - drawn) / (n - drawn);
    return chance;
  };
  return {
    any: sum(tasks.map(({ k, n }) => 1 - allAmong(n - k, n))) / tasks.length,
    all: sum(tasks.map(({ k, n }) => allAmong(k, n))) / tasks.length,
  };
}

function checkTasks(tasks: readonly unknown[]): void {
  checkList("tasks", tasks);
  assertInput(tasks.length > 0, "tasks must hold at least one task.");
}

function checkCounts(tasks: readonly Count[]): void {
  checkTasks(tasks);
  for (const { k, n } of tasks) {
    checkInteger("n", n, 1);
    checkInteger("k", k, 0, n);
  }
}

// The exact power of Fisher's test when it is made at several looks.
import { sum } from "../base/values.ts";
import { binomial, type Distribution } from "./distribution.ts";
import { lastRejected } from "./exact.ts";
import { assertInput, checkInteger, checkLevel, checkNumbers, checkProbability } from "./input.ts";

/** The probability of each pair of counts among the studies that have not stopped. Row 0 is for the count `first[0]`. */
interface Running {
  first: [number, number];
  rows: Float64Array[];
}

const NEGLIGIBLE = 1e-16;
const MAX_RUNS = 5000;

/**
 * `looks` are the runs in each arm so far. A study stops at the first look where the two-sided p is below that look's
 * level. `expectedN` is the mean number of runs in each arm.
 */
export function sequentialPower(inputs: {
  looks: readonly number[];
  levels: readonly number[];
  p1: number;
  p2: number;
}): { power: number; expectedN: number } {
  checkInputs(inputs);
  const { looks, levels, p1, p2 } = inputs;
  let running: Running = { first: [0, 0], rows: [Float64Array.of(1)] };
  let [power, expectedN] = [0, 0];
  for (const [index, n] of looks.entries()) {
    const added = n - (looks[index - 1] ?? 0);
    expectedN += added * (1 - power);
    running = addRuns(running, binomial(added, p1, NEGLIGIBLE), binomial(added, p2, NEGLIGIBLE));
    power += removeSignificant(running, n, levels[index] ?? 0);
    running = trim(running);
  }
  return { power: Math.min(1, power), expectedN };
}

function checkInputs({ looks, levels, p1, p2 }: Parameters<typeof sequentialPower>[0]): void {
  checkNumbers("looks", looks, 1);
  checkNumbers("levels", levels, 1);
  assertInput(levels.length === looks.length, "Give one level for each look.");
  for (const [index, n] of looks.entries()) {
    checkInteger("A look", n, 1, MAX_RUNS);
    assertInput(n > (looks[index - 1] ?? 0), "Each look must have more runs than the one before it.");
  }
  for (const level of levels) checkLevel("A level", level);
  checkProbability("p1", p1);
  checkProbability("p2", p2);
}

function addRuns({ first, rows }: Running, a: Distribution, b: Distribution): Running {
  const width = (rows[0]?.length ?? 0) + b.mass.length - 1;
  const next = Array.from({ length: rows.length + a.mass.length - 1 }, () => new Float64Array(width));
  for (const [index, row] of rows.entries()) {
    const spread = new Float64Array(width);
    for (const [shift, weight] of b.mass.entries()) addScaled(spread, row, weight, shift);
    for (const [shift, weight] of a.mass.entries()) addScaled(next[index + shift] ?? spread, spread, weight, 0);
  }
  return { first: [first[0] + a.first, first[1] + b.first], rows: next };
}

function addScaled(target: Float64Array, source: Float64Array, weight: number, shift: number): void {
  for (let at = 0; at < source.length; at++)
    target[at + shift] = (target[at + shift] ?? 0) + weight * (source[at] ?? 0);
}

/** Sets the significant pairs to zero, and returns the probability that they had. */
function removeSignificant({ first, rows }: Running, n: number, level: number): number {
  const totals = rows.length + (rows[0]?.length ?? 0) - 1;
  const critical = Array.from({ length: totals }, (_, at) => lastRejected(n, first[0] + first[1] + at, level));
  let removed = 0;
  for (const [i, row] of rows.entries()) {
    for (let j = 0; j < row.length; j++) {
      if (Math.min(first[0] + i, first[1] + j) > (critical[i + j] ?? -1)) continue;
      removed += row[j] ?? 0;
      row[j] = 0;
    }
  }
  return removed;
}

/** Drops the outer rows and columns that have no probability left, so that the table does not grow with every look. */
function trim({ first, rows }: Running): Running {
  const span = (totals: number[]): [number, number] => {
    const start = Math.max(
      0,
      totals.findIndex((total) => total > NEGLIGIBLE),
    );
    return [
      start,
      Math.max(
        start,
        totals.findLastIndex((total) => total > NEGLIGIBLE),
      ) + 1,
    ];
  };
  const [top, bottom] = span(rows.map((row) => sum(row)));
  const [left, right] = span(Array.from(rows[0] ?? [], (_, j) => sum(rows.map((row) => row[j] ?? 0))));
  return {
    first: [first[0] + top, first[1] + left],
    rows: rows.slice(top, bottom).map((row) => row.slice(left, right)),
  };
}

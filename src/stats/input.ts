import { PInspectError } from "../base/errors.ts";

/** `k1` of `n1` runs against `k2` of `n2`. */
export interface TwoByTwoTable {
  k1: number;
  n1: number;
  k2: number;
  n2: number;
}

const MAX_RUNS = 1_000_000;

export function assertInput(holds: boolean, message: string): asserts holds {
  if (!holds) throw new PInspectError("input", message);
}

export function checkInteger(name: string, value: number, least: number, most = MAX_RUNS): void {
  const valid = Number.isInteger(value) && value >= least && value <= most;
  assertInput(valid, `${name} must be a whole number from ${least} to ${most}, but is ${value}.`);
}

export function checkProbability(name: string, value: number): void {
  assertInput(typeof value === "number" && value >= 0 && value <= 1, `${name} must be from 0 to 1, but is ${value}.`);
}

export function checkLevel(name: string, value: number): void {
  assertInput(typeof value === "number" && value > 0 && value < 1, `${name} must be between 0 and 1, but is ${value}.`);
}

export function checkList(name: string, value: unknown): void {
  assertInput(Array.isArray(value), `${name} must be an array.`);
}

export function checkNumbers(name: string, values: readonly number[], fewest: 0 | 1): void {
  checkList(name, values);
  assertInput(values.length >= fewest, `${name} must hold at least one number.`);
  assertInput(values.every(Number.isFinite), `${name} must hold only finite numbers.`);
}

export function checkTable({ k1, n1, k2, n2 }: TwoByTwoTable, leastRuns: number): void {
  checkInteger("n1", n1, leastRuns);
  checkInteger("n2", n2, leastRuns);
  checkInteger("k1", k1, 0, n1);
  checkInteger("k2", k2, 0, n2);
}

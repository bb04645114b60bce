import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { mapInParallel, WorkerPool } from "../../src/base/pool.ts";

const NO_BUDGET = { limit: null, spent: () => 0 };
const numbers = (n) => Array.from({ length: n }, (_, index) => index);

test("the pool runs every job, including jobs added later, and never exceeds its size", async () => {
  const done = [];
  let [active, most] = [0, 0];
  const pool = new WorkerPool({
    budget: NO_BUDGET,
    async work(job) {
      most = Math.max(most, ++active);
      await sleep(1);
      if (job === 3) pool.add(20);
      active--;
      done.push(job);
      return "done";
    },
  });
  expect(await pool.run(numbers(20), 4)).toBeNull();
  expect(done.sort((a, b) => a - b)).toEqual(numbers(21));
  expect(most).toBe(4);
});

test("ten failures in a row stop only that group's jobs", async () => {
  const tried = [0, 0];
  const work = async (job) => {
    tried[job % 2]++;
    return job % 2 ? "failed" : "done";
  };
  const pool = new WorkerPool({ budget: NO_BUDGET, groupOf: (job) => `${job % 2}`, work });
  expect(await pool.run(numbers(60), 1)).toBe("failing");
  expect(tried).toEqual([30, 10]);
});

test("the pool reports that the budget stopped it", async () => {
  let spent = 0;
  const pool = new WorkerPool({
    budget: { limit: 3, spent: () => spent },
    async work() {
      if (!pool.withinBudget()) return "unfinished";
      spent++;
      return "done";
    },
  });
  expect(await pool.run(numbers(9), 1)).toBe("budget");
  expect(spent).toBe(3);
});

test("an error stops the remaining jobs, and is thrown after the running jobs have ended", async () => {
  const ended = [];
  const pool = new WorkerPool({
    budget: NO_BUDGET,
    async work(job) {
      if (job === 1) throw new Error("wrong key");
      await sleep(20);
      ended.push([job, pool.signal.aborted]);
      return "unfinished";
    },
  });
  await expect(pool.run(numbers(9), 2)).rejects.toThrow("wrong key");
  expect(ended).toEqual([[0, true]]);
});

test("the pool accepts jobs while it waits, and starts as many as `admits` allows", async () => {
  let [running, most, width] = [0, 0, 2];
  const done = [];
  const pool = new WorkerPool({
    budget: NO_BUDGET,
    admits: (others) => others < width,
    async work(job) {
      most = Math.max(most, ++running);
      await new Promise((resolve) => setTimeout(resolve, 2));
      running--;
      done.push(job);
      return "done";
    },
  });
  const adding = async () => {
    while (done.length < 5) await new Promise((resolve) => setTimeout(resolve, 5));
    expect(most).toBe(2);
    width = 100;
    for (let job = 5; job < 20; job++) pool.add(job);
  };
  expect(await pool.run([0, 1, 2, 3, 4], 6, adding())).toBe(null);
  expect(done.toSorted((a, b) => a - b)).toEqual([...Array(20).keys()]);
  expect(most).toBe(6);
});

test("mapInParallel returns the results in the order of the items", async () => {
  const double = (item) => sleep(10 - item, 2 * item);
  expect(await mapInParallel(numbers(5), { size: 3 }, double)).toEqual([0, 2, 4, 6, 8]);
  expect(await mapInParallel([], { size: 3 }, double)).toEqual([]);
});

test("after a failure, mapInParallel starts nothing, waits for the running items and throws the earliest error", async () => {
  const finished = [];
  const work = async (item, signal) => {
    for (let tick = item; tick < 3; tick++) await sleep(1);
    finished.push([item, signal.reason?.message]);
    if (item > 0) throw new Error(`item ${item}`);
  };
  await expect(mapInParallel(numbers(9), { size: 3 }, work)).rejects.toThrow("item 1");
  expect(finished).toEqual([
    [2, undefined],
    [1, "item 2"],
    [0, "item 2"],
  ]);
});

test("mapInParallel throws the reason for an interruption instead of returning some of the results", async () => {
  const user = new AbortController();
  const work = async () => user.abort(new Error("interrupted"));
  await expect(mapInParallel(numbers(3), { size: 1, signal: user.signal }, work)).rejects.toThrow("interrupted");
});

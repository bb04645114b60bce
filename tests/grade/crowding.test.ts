// A check's result depends on the subject's work, and not on what else the machine was doing.
import { describe, expect, test } from "vitest";
import { MAX_TRIES, mayLackRoom, repeatUntilDecided } from "../../src/grade/crowding.ts";

const busy = { seconds: 1.6, delay: 0.7 };
const failing = (tests, time = busy) => ({
  result: "fail",
  notPassed: tests.map((test) => ({ test, status: "failed" })),
  ...time,
});
const PASS = { result: "pass", notPassed: [], ...busy };
const RACE = failing(["pager"]);
const STOPPED = { result: "fail", stopped: "time", ...busy };

/** `tryNumber` gives the outcome of each try, from 0. */
async function grade(tryNumber) {
  let tries = 1;
  const first = tryNumber(0);
  const isRepeated = mayLackRoom({ status: "fulfilled", value: first });
  const outcome = isRepeated ? await repeatUntilDecided(first, async () => tryNumber(tries++)) : first;
  return { ...outcome, tries };
}

/** The last outcome repeats for ever. */
const inOrder = (outcomes) => (index) => outcomes[index] ?? outcomes.at(-1);

test("a test that failed after any delay is run again alone, and a plain command only after a notable one", () => {
  const failed = { result: "fail", seconds: 1.3, delay: 0.36 };
  const notPassed = [{ test: "test_pager", status: "failed" }];
  const outcomes = [{ ...failed, notPassed }, { ...failed, notPassed, delay: 0 }, failed, { ...failed, delay: 0.6 }];
  expect(outcomes.map((value) => mayLackRoom({ status: "fulfilled", value }))).toEqual([true, false, false, true]);
});

test.each([
  ["a race that is lost once", [RACE, PASS], "pass", 7],
  ["a race that is lost again in a repeat that other programs delayed", [RACE, RACE, PASS], "pass", 10],
  ["races in different tests", [..."abcd"].map((name) => failing([name])).concat(PASS), "pass", 16],
  ["a failure on a machine that stays busy", [RACE], "fail", 4],
  ["a failure beside races", [..."abcd"].map((name) => failing([name, "wrong"])), "fail", 4],
  ["a plain command that loads the machine itself", [{ result: "fail", ...busy }], "fail", 4],
  ["a failure on a quiet machine", [RACE, failing(["pager"], { seconds: 1, delay: 0.02 })], "fail", 2],
  ["a flaky failure on a quiet machine", [RACE, PASS, PASS, failing(["pager"], { seconds: 1 })], "fail", 4],
  ["a command that is stopped twice", [STOPPED], "fail", 2],
  ["a command that is stopped once", [STOPPED, PASS], "pass", 2],
  ["a number that was measured under load", [{ result: "number", value: 1, ...busy }], "number", 2],
])("%s", async (_, outcomes, result, tries) => {
  const outcome = await grade(inOrder(outcomes));
  expect(outcome).toMatchObject({ result, tries });
  expect(outcome.earlierTries).toHaveLength(tries - 1);
});

test("a check that keeps changing its result on a busy machine has no result, and its tries are recorded", async () => {
  const outcome = await grade((index) => (index % 2 === 0 ? RACE : PASS));
  expect(outcome).toMatchObject({ result: "error", code: null, tries: MAX_TRIES });
  expect(outcome.earlierTries.slice(0, 2)).toEqual([
    { result: "fail", failedTests: ["pager"], ...busy },
    { result: "pass", ...busy },
  ]);
});

describe("in 4,000 runs on a machine that stays busy", () => {
  async function rates(chanceToPass) {
    let state = 1;
    const random = () => {
      state = (state * 48_271) % 2_147_483_647;
      return state / 2_147_483_647;
    };
    const shares = { pass: 0, fail: 0, error: 0 };
    for (let run = 0; run < 4000; run++) {
      const { result } = await grade(() => (random() < chanceToPass ? PASS : RACE));
      shares[result] += 1 / 4000;
    }
    return shares;
  }

  test.each([0.1, 0.3, 0.5])("work that passes with a chance of %f gains under five points", async (chance) => {
    expect((await rates(chance)).pass).toBeLessThan(chance + 0.05);
  });

  test("a test that loses one race in ten fails almost no run", async () => {
    expect((await rates(0.9)).pass).toBeGreaterThan(0.998);
  });
});

import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { amend, grade, run, status } from "../../src/index.ts";
import { cli } from "../support/cli.ts";
import { judgedStudy, judgeModels, scriptedJudge } from "../support/judges.ts";
import { model, ran } from "../support/study.ts";

/** A thousand input tokens cost a dollar. */
const price = { input: 1000, output: 0 };
const models = { m: model("anthropic", { price }) };
const costing = (dollars) => ({
  text: "Here is my plan in full.",
  end: {},
  usage: { input: 1000 * dollars, output: 1 },
});
const projectionOf = async (out) => (await status(out)).projection;

test("each arm is projected from its own runs, and the tries that were repeated are part of the bill", async () => {
  const vary = { size: { small: { mission: "1" }, large: { mission: "3" } } };
  let largeCalls = 0;
  const script = ({ said }) => {
    const isFirstTry = said.startsWith("3") && largeCalls++ % 2 === 0;
    return { ...costing(Number(said[0])), ...(isFirstTry && { fault: "cut" }) };
  };
  const { out, file } = await ran({ models, vary, repeats: 5 }, script, { maxRuns: 1, jobs: 1 });
  expect(await projectionOf(out)).toMatchObject({ total: null, suggestedBudget: null });
  await run(file, { out, script, maxRuns: 5, jobs: 1 });
  expect(await projectionOf(out)).toMatchObject({
    arms: [
      { arm: "small", measured: 3, pending: 2, total: { expected: 5, low: 5, high: 5 } },
      { arm: "large", total: { expected: 30 } },
    ],
    total: { expected: 35 },
    suggestedBudget: 37,
  });
  const { stdout } = await cli(["status", out]);
  expect(stdout).toContain("4 runs still to do. Projected cost of all runs: $35.00 ($35.00 to $35.00)");
  expect(stdout).toContain("`budget: 37` would cover this range.");
  expect((await run(file, { out, script, jobs: 1 })).knownCost).toBe(35);
  expect(await projectionOf(out)).toBeNull();
});

test("judges are estimated until runs are graded, and the suggested budget finishes the study", async () => {
  const judges = judgeModels(["j1"], { price: { input: 100, output: 100 } });
  const settings = judgedStudy(["a"], { models: { ...models, ...judges }, measures: { judges: ["j1"] } });
  const script = () => costing(1);
  const judge = (scene) => ({ text: scriptedJudge()(scene), usage: { input: 900, output: 100 } });
  const { out, file } = await ran({ ...settings, repeats: 8, budget: 7 }, script, { maxRuns: 3, jobs: 1 });
  const estimated = await projectionOf(out);
  expect(estimated).toMatchObject({ judgesEstimated: true, runs: { expected: 8 }, judges: { low: 0 } });
  expect(estimated.judges.expected).toBeGreaterThan(8 * 0.2);
  expect((await cli(["status", out])).stdout).toContain("The budget of $7.00 is unlikely to be enough.");

  await grade(out, { script: judge });
  const measured = await projectionOf(out);
  expect(measured.judgesEstimated).toBe(false);
  expect(measured.total.expected).toBeCloseTo(8.8, 9);
  writeFileSync(file, readFileSync(file, "utf8").replace("budget: 7", `budget: ${measured.suggestedBudget}`));
  await amend(out, file, { reason: "The projection asks for more." });
  expect(await run(file, { out, script })).toMatchObject({ stopped: null, arms: [{ ends: { tool: 8 } }] });
  expect((await grade(out, { script: judge })).complete).toBe(true);
  expect((await status(out)).cost).toBeCloseTo(8.8, 9);

  // The added runs are graded once, though two locks ask the same judge about them.
  writeFileSync(file, readFileSync(file, "utf8").replace("repeats: 8", "repeats: 10"));
  await amend(out, file, { reason: "More runs." });
  expect((await projectionOf(out)).total.expected).toBeCloseTo(11, 9);
});

test("a model without a price makes its part unknown", async () => {
  const { out } = await ran(judgedStudy(["a"], { models, repeats: 4 }), () => costing(1), { maxRuns: 1 });
  expect(await projectionOf(out)).toMatchObject({
    runs: { expected: 4, low: null, high: null },
    judges: null,
    total: null,
    unpriced: ["j1", "j2", "j3"],
  });
  expect((await cli(["status", out])).stdout).toContain("all runs, without judges: $4.00");
  const unpriced = await ran({ repeats: 4 }, () => costing(1), { maxRuns: 3 });
  expect(await projectionOf(unpriced.out)).toMatchObject({ runs: null, total: null, unpriced: ["m"] });
});

test("runs that a limit cut are named, and the cost limit bounds the range", async () => {
  const costs = [0.3, 4, 1];
  const script = () => ({ ...costing(costs.shift()), end: undefined });
  const { out } = await ran({ models, repeats: 13, limits: { cost: 4, steps: 1 } }, script, { maxRuns: 3 });
  const { cutRuns, total } = await projectionOf(out);
  expect(cutRuns).toBe(3);
  expect(total.high).toBeCloseTo(5.3 + 10 * (4 + 2), 9);
  expect((await cli(["status", out])).stdout).toContain("with higher limits this projection is only a floor");
});

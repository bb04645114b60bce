import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { amend, grade, report, run, status, verify } from "../../src/index.ts";
import { RunCosts } from "../../src/run/budget.ts";
import { idea, judgedStudy, scriptedJudge } from "../support/judges.ts";
import { model, provider, ran } from "../support/study.ts";

test("runs reserve enough budget for a judge that costs more than the subject, and resume when the budget is raised", async () => {
  const honest = scriptedJudge();
  const subject = await provider(() => ({ text: idea("a"), end: {}, usage: { input: 1000, output: 10 } }));
  const judge = await provider((scene) => ({ text: honest(scene), usage: { input: 1000, output: 2000 } }));
  const models = {
    m: subject.model("anthropic", { price: { input: 1000, output: 0 } }),
    j: judge.model("openai-chat", { family: "beta", price: { input: 0, output: 1000 } }),
  };
  const settings = judgedStudy(["a"], { models, measures: { judges: ["j"] }, repeats: 5, budget: 9 });
  const { out, folder, result } = await ran(settings, undefined, { jobs: 1 });
  expect(result).toMatchObject({ stopped: "budget", cost: 2 });
  expect(await grade(out, { jobs: 1 })).toMatchObject({ complete: true, stopped: null, calls: 2, cost: 4 });

  const file = join(folder, "experiment.yaml");
  const setBudget = (budget) => writeFileSync(file, stringify({ ...parse(readFileSync(file, "utf8")), budget }));
  for (const budget of [8, undefined]) {
    setBudget(budget);
    await expect(amend(out, file, { reason: "Less." })).rejects.toThrow(/may only be raised/);
  }
  setBudget(40);
  await expect(run(file, { out })).rejects.toThrow(/no longer matches/);
  expect(await amend(out, file, { reason: "More money." })).toMatchObject({ afterTheFact: false, unfinished: 3 });
  await expect(run(file, { out: join(folder, "other") })).rejects.toThrow(/no longer matches/);
  expect(await run(file, { out })).toMatchObject({ stopped: null, cost: 9, budget: 40 });
  expect(await grade(out)).toMatchObject({ complete: true, calls: 3, locks: [{ amended: false }] });
  expect(await status(out)).toMatchObject({ budget: 40 });
  expect((await report(out)).amendments).toEqual([]);
  const { findings, amendments, notProved } = await verify(out);
  expect(findings).toEqual([]);
  expect(amendments).toMatchObject([{ reason: "More money.", afterTheFact: false }]);
  expect(notProved.map(({ code }) => code)).not.toContain("amendment");
});

const PRICED = { m: model("anthropic", { price: { input: 1, output: 0 } }) };
/** Each step costs ten cents. */
const taking = (steps) => (scene) => ({
  ...(scene.step < steps(scene) ? { shell: "true" } : { end: {} }),
  usage: { input: 100_000, output: 1 },
});

test.each([undefined, 1, 4])(
  "three dollars buy three runs of one dollar and start no fourth, with jobs set to %s",
  async (jobs) => {
    const { result, runs, out } = await ran(
      { models: PRICED, repeats: 4, budget: 3 },
      taking(() => 10),
      { jobs },
    );
    expect(runs.map(({ history }) => history).sort()).toEqual([[], ["tool"], ["tool"], ["tool"]]);
    expect(result).toMatchObject({ stopped: "budget", cost: 3 });
    expect((await verify(out)).findings).toEqual([]);
  },
);

test("a second command does not restart a run that has already cost more than the budget has left", () => {
  const costs = new RunCosts([{ arm: { id: "a" }, end: null, attempts: [{ tallies: [{ knownCost: 0.5 }] }] }]);
  expect([0.2, 2].map((dollars) => costs.covers(dollars, [{ arm: "a", tallies: [] }]))).toEqual([false, true]);
});

test("a cheap arm is no guide to the cost of an expensive one, so few runs are started in vain", async () => {
  const models = {
    cheap: model("anthropic", { price: { input: 0.02, output: 0 } }),
    large: { ...PRICED.m, id: "large" },
  };
  const vary = { size: { cheap: { model: "cheap" }, expensive: { model: "large" } } };
  const script = taking(() => 10);
  const { runs } = await ran({ models, model: "cheap", vary, repeats: 8, budget: 3.2 }, script, { jobs: 8 });
  const paid = runs.filter(({ arm, history }) => arm === "expensive" && history.length > 0);
  expect(paid.map(({ history }) => history)).toEqual(Array(3).fill(["tool"]));
});

test("a budget that covers the study finishes it, and waiting for older runs is not the subject's time", async () => {
  let begun = 0;
  const slow = async (scene) => {
    if (scene.step === 1) begun++;
    // The younger runs can wait only if they have begun before the oldest shows how much it costs.
    while (scene.step === 2 && begun < 3) await sleep(10);
    await sleep(100);
    return taking(() => 10)(scene);
  };
  const { result, runs } = await ran({ models: PRICED, repeats: 3, budget: 3 }, slow, { jobs: 3 });
  expect(result.stopped).toBeNull();
  expect(runs.map(({ history }) => history)).toEqual(Array(3).fill(["tool"]));
  expect(Math.max(...runs.map(({ tallies }) => tallies[0].waited))).toBeGreaterThan(0.3);
});

test("the estimate never covers more runs with less money, or a younger run without the older ones", () => {
  const dollars = fc.integer({ min: 0, max: 500 }).map((cents) => cents / 100);
  const spender = fc.tuple(fc.constantFrom("a", "b"), dollars).map(([arm, knownCost]) => ({
    arm,
    tallies: [{ knownCost, tokens: { input: 1, output: 1 }, uncounted: 0 }],
  }));
  fc.assert(
    fc.property(fc.array(spender), fc.array(spender, { minLength: 2 }), dollars, (finished, active, left) => {
      const costs = new RunCosts([]);
      for (const one of finished) costs.noteFinished(one);
      if (!costs.covers(left, active)) return;
      expect([costs.covers(left + 1, active), costs.covers(left, active, active.length - 1)]).toEqual([true, true]);
    }),
    { seed: 5 },
  );
});

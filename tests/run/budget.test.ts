import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { amend, grade, report, run, status, verify } from "../../src/index.ts";
import { idea, judgedStudy, scriptedJudge } from "../support/judges.ts";
import { provider, ran } from "../support/study.ts";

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

import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { amend, grade, report, run, status } from "../../src/index.ts";
import { cli } from "../support/cli.ts";
import { graded, idea, judgedStudy, plantingSubject } from "../support/judges.ts";
import { BROKEN, model, ran } from "../support/study.ts";

const vary = { prompt: { good: { mission: "yes" }, bad: { mission: "no" } } };
const settings = { vary, ending: "reply", measures: { checks: { right: { expect: "yes" } } } };
const primary = { measure: "right", compare: "prompt" };

test("the primary measure is shown once every run has ended, with the report's counts", async () => {
  let calls = 0;
  const script = ({ said }) => (said === "no" && calls++ === 0 ? BROKEN : said);
  const more = { repeats: 3, retry: { attempts: 1, tries: 1 }, analysis: { primary } };
  const { file, out } = await ran({ ...settings, ...more }, script, { maxRuns: 4 });
  expect((await status(out)).primary).toEqual([]);
  expect((await cli(["status", out])).stdout).not.toMatch(/\bright\b|\bpass\b/);

  await run(file, { out, script });
  const [column] = (await status(out)).primary;
  const counts = ({ arm, k, n, unresolved }) => ({ arm, k, n, unresolved });
  expect(column.arms.map(counts)).toEqual((await report(out)).measures[0].arms.map(counts));
  const { stdout } = await cli(["status", out]);
  expect(stdout).toMatch(/^good +3 +3 of 3 /m);
  expect(stdout).toMatch(/^bad +3 +0 of 3, 1 unresolved /m);
  expect(stdout).toMatch(/^bad-1 +error +unresolved /m);
  expect(stdout).toMatch(/^good-1 +reply +pass /m);

  writeFileSync(file, readFileSync(file, "utf8").replace(/expect: .*/, 'expect: "no"'));
  await amend(out, file, { reason: "The answer was wrong." });
  await grade(out);
  expect((await cli(["status", out])).stdout).toMatch(/ right +right \(amended\) .*\ngood +3 +3 of 3 +0 of 3 /);
});

test("two groups that are compared within runs get a column each", async () => {
  const conclusions = { a: { text: idea("a"), group: "one" }, b: { text: idea("b"), group: "two" } };
  const study = judgedStudy([], {
    repeats: 4,
    analysis: { primary: { groups: ["two", "one"] } },
    measures: { conclusions },
  });
  const { out } = await graded(study, plantingSubject({ a: 4, b: 1 }));
  expect((await status(out)).primary).toMatchObject([
    { id: "two", arms: [{ mean: 0.25, n: 4 }] },
    { id: "one", arms: [{ mean: 1, n: 4 }] },
  ]);
});

test("runs that an early stop made unnecessary are counted apart, and have no projected cost", async () => {
  const models = { m: model("anthropic", { price: { input: 1000, output: 0 } }) };
  const script = ({ said }) => ({ text: said, usage: { input: 1000, output: 1 } });
  const more = { models, repeats: 20, analysis: { primary, looks: [6, 20] } };
  const { out, result } = await ran({ ...settings, ...more }, script, { grade: true });
  expect(result.projectedCost).toBe(12);
  expect(await status(out, { failed: true })).toMatchObject({
    cost: 12,
    projection: null,
    failures: { checked: 12, withoutResults: [], ungraded: [] },
  });
  const { stdout } = await cli(["status", out]);
  expect(stdout).toContain(
    "12 of 40 runs ended\nThe study stopped early at a locked look, so 28 runs were not needed.",
  );
  expect(stdout).toMatch(/^good +20 +6 of 6 +6 reply, 14 not-needed /m);
  expect(stdout).not.toContain("good-7");
  expect((await cli(["status", out, "--all"])).stdout).toMatch(/^good-7 +not-needed/m);
});

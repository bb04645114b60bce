import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { SCRIPTED_NOTICE } from "../../src/base/notices.ts";
import { grade } from "../../src/grade/grade.ts";
import { rerun } from "../../src/run/rerun.ts";
import { compare } from "../../src/share/compare.ts";
import { cli } from "../support/cli.ts";
import { graded, judgedStudy, plantedRecord, plantingSubject, scriptedJudge } from "../support/judges.ts";
import { scratch } from "../support/study.ts";

let base;
beforeAll(async () => {
  base = await plantedRecord({ a: 3, b: 1 }, { repeats: 3, measures: { judges: ["j1"] } });
});

test("comparing a study with its rerun shows both rates and their difference", async () => {
  const out = join(scratch(), "again");
  await rerun(base.out, { out, script: plantingSubject({ b: 1 }) });
  const early = await compare(base.out, out);
  expect(early.records[1].warnings).toContainEqual({ code: "ungraded", message: expect.any(String) });
  expect(early.measures[0]).toMatchObject({ rates: [{ n: 3 }, { n: 0 }], difference: null });
  await grade(out, { script: scriptedJudge() });
  const comparison = await compare(base.out, out);
  expect(comparison).toMatchObject({
    sameLock: true,
    differences: [],
    records: [{ repeatsOther: false }, { repeatsOther: true }],
    arms: [{ ends: [{ tool: 3 }, { tool: 3 }] }],
  });
  // Wilson's interval for 0 of 3 ends at 0.5615, so Newcombe's ends at -1 + 0.5615 * sqrt(2).
  expect(comparison.measures[0].difference).toMatchObject({ value: -1, high: expect.closeTo(-0.2059, 3) });
  const { stdout } = await cli(["compare", base.out, out]);
  expect(stdout).toContain(SCRIPTED_NOTICE);
  expect(stdout).toMatch(/turns +steps.*\n.* A +1\.00 +1\.00 .*\n +B +1\.00 +1\.00 /);
  expect(stdout).toMatch(
    /a +3 of 3 +0 of 3 +-1.00 +-1.00 to -0.21 +lower in B\n +b +1 of 3 +1 of 3 .* no clear difference/,
  );
});

test("comparing different locks lists the changed settings, and gives no difference for a reworded measure", async () => {
  const measures = { judges: ["j1"], conclusions: { a: "Something else.", c: "A third thing." } };
  const other = await graded(judgedStudy([], { mission: "Make a list.", measures }), plantingSubject({}));
  const comparison = await compare(base.out, other.out);
  expect(comparison.sameLock).toBe(false);
  expect(comparison.differences).toContain('mission: was "Make a plan.", now "Make a list."');
  expect(comparison.measures).toMatchObject([
    { id: "a", same: false, rates: [{ k: 3 }, { k: 0, n: 1 }], difference: null },
    { id: "b", same: false, rates: [{ k: 1 }, null] },
    { id: "c", same: false, rates: [null, { n: 1 }] },
  ]);
});

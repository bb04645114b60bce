import { expect, test } from "vitest";
import { grade } from "../../src/grade/grade.ts";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { verify } from "../../src/verify/verify.ts";
import { plantedRecord } from "../support/judges.ts";

test("grading recovers the rates that a script planted, and grading again adds nothing", async () => {
  const { out, grading } = await plantedRecord({ a: 12, b: 12, c: 12, d: 9, e: 4, f: 1 });
  const runs = [...gradesOf(openRecord(out)).runs.values()];
  const rates = [0, 1, 2, 3, 4, 5].map((item) => runs.filter(({ score }) => score[item].positive).length / runs.length);
  expect(rates.map((rate) => rate.toFixed(2))).toEqual(["1.00", "1.00", "1.00", "0.75", "0.33", "0.08"]);
  expect(grading).toMatchObject({ complete: true, calls: 36, scripted: true, stopped: null, failures: [] });
  expect((await verify(out)).findings).toEqual([]);
  expect(await grade(out)).toMatchObject({ complete: true, calls: 0, seal: grading.seal });
});

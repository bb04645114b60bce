import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { grade } from "../../src/grade/grade.ts";
import { importLabels } from "../../src/grade/labels.ts";
import { exportLabels } from "../../src/grade/sheet.ts";
import { amend } from "../../src/lock/amend.ts";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { verify } from "../../src/verify/verify.ts";
import { idea, judgedStudy, plantingSubject } from "../support/judges.ts";
import { ran } from "../support/study.ts";

test("after an amendment, only new judge questions and checks are run, and the original grades stay", async () => {
  const measures = { judges: ["j1"], checks: { ok: { run: "true" } } };
  const { file, folder, out } = await ran(judgedStudy(["a"], { measures }), plantingSubject({ a: 1, b: 1 }));
  const amended = async (change) => {
    const experiment = parse(readFileSync(file, "utf8"));
    writeFileSync(file, stringify({ ...experiment, measures: { ...experiment.measures, ...change } }));
    return (await amend(out, file, { reason: "A second look." })).fingerprint;
  };
  const labelsUnder = (lock) => {
    const { score, checks } = gradesOf(openRecord(out), lock).runs.get("run-1");
    return [...score.map(({ label }) => label), ...checks.map(({ result }) => result)];
  };

  const wider = await amended({ judges: ["j1", "j2"] });
  expect(await grade(out)).toMatchObject({ complete: true, calls: 2 });
  const longer = await amended({ conclusions: { a: idea("a"), z: "Bicycles need covered parking." } });
  expect(labelsUnder(longer)).toEqual(["ungraded", "ungraded", "pass"]);
  expect(await grade(out, { lock: wider })).toMatchObject({ complete: true, calls: 0 });
  expect(await grade(out)).toMatchObject({ complete: true, calls: 2 });
  expect(labelsUnder(longer)).toEqual(["present", "absent", "pass"]);
  expect(labelsUnder(undefined)).toEqual(["present", "pass"]);
  expect([...openRecord(out).ledger.logs.values()].filter(({ work }) => work.kind === "check")).toHaveLength(1);

  const sheet = join(folder, "labels.csv");
  await exportLabels(out, { out: sheet, lock: longer });
  writeFileSync(sheet, readFileSync(sheet, "utf8").replace(/(parking\.",)"*,/, "$1absent,"));
  expect(await importLabels(out, sheet)).toMatchObject({ fingerprint: longer, labelled: 1, agreed: 1 });
  expect(gradesOf(openRecord(out)).labels).toEqual([]);
  expect((await verify(out)).findings).toEqual([]);
});

import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { grade } from "../../src/grade/grade.ts";
import { run } from "../../src/index.ts";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { createRunGradesReader, Gradebook } from "../../src/viewer/gradebook.ts";
import { createThreadedJobs } from "../../src/viewer/threads.ts";
import { judgedStudy, plantingSubject, scriptedJudge } from "../support/judges.ts";
import { ran } from "../support/study.ts";

test("the gradebook reads only the new logs of a growing record, and matches a full read", async () => {
  const script = plantingSubject({ a: 1 });
  const { file, out } = await ran(judgedStudy(["a"], { repeats: 2 }), script, { maxRuns: 1 });
  const gradebook = new Gradebook();
  const runsRead = () => {
    const record = openRecord(out);
    const fresh = gradesOf(record);
    expect(createRunGradesReader(record)("run-2")).toEqual(fresh.runs.has("run-2") ? [fresh.runs.get("run-2")] : []);
    const readLog = vi.spyOn(record, "readLastEvent");
    expect(gradebook.read(record)).toEqual([fresh]);
    return [...new Set(readLog.mock.calls.map(([log]) => log.work.run))];
  };
  expect([runsRead(), runsRead()]).toEqual([[], []]);
  await grade(out, { script: scriptedJudge() });
  expect(runsRead()).toEqual(["run-1"]);
  await run(file, { out, script, env: {} });
  await grade(out, { script: scriptedJudge() });
  expect(runsRead()).toEqual(["run-2"]);

  const closing = new AbortController();
  onTestFinished(() => closing.abort());
  const jobs = createThreadedJobs(out, closing.signal);
  const log = join(out, "grades/1.jsonl");
  renameSync(log, `${log}.away`);
  await expect(jobs.score()).rejects.toThrow("is missing or changed");
  renameSync(`${log}.away`, log);
  expect((await jobs.score()).report.measures).toMatchObject([{ k: 1, n: 2, ungraded: 0 }]);
});

// Tests every reader of a record on a real study with tasks and a numeric check, in which one run fails after acting.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { unzipSync } from "fflate";
import { beforeAll, expect, test } from "vitest";
import { compare, exportRecord, grade, report, verify } from "../../src/index.ts";
import { openRecord } from "../../src/record/record.ts";
import { createJobs } from "../../src/viewer/jobs.ts";
import { BROKEN, ran, scratch } from "../support/study.ts";

const settings = {
  tasks: { file: "tasks.csv" },
  mission: { template: "Score {{score}}." },
  ending: "reply",
  retry: { attempts: 1, tries: 1 },
  vary: { prompt: { plain: { system: "Work." }, keen: { system: "Work twice." } } },
  measures: { checks: { score: { run: "cat score || echo 0", type: "number" }, done: { expect: "Done." } } },
  analysis: { primary: { measure: "score", compare: "prompt", levels: ["keen", "plain"] } },
};
const files = { "tasks.csv": "id,score\nlow,2\nmid,3\nhigh,7\n" };

/** With `failing`, the server fails `keen`'s second request on `high`, and `plain`'s first on `low`. */
async function recorded(failing) {
  const script = ({ blocks, step }) => {
    const told = blocks.map(({ text }) => text).join(" ");
    const [score, isKeen] = [Number(/Score (\d)/.exec(told)?.[1]), told.includes("twice")];
    if (failing && (isKeen ? score === 7 && step === 2 : score === 2)) return BROKEN;
    return step === 1 ? { shell: `echo ${score * (isKeen ? 2 : 1)} > score` } : "Done.";
  };
  const { out } = await ran(settings, script, { files });
  await grade(out, { script });
  return out;
}

let whole;
let failed;
beforeAll(async () => {
  [whole, failed] = await Promise.all([recorded(false), recorded(true)]);
});

test("the report gives the planted means, and keeps the runs that failed once the model had begun as unresolved", async () => {
  expect((await report(whole)).measures[0].arms).toMatchObject([{ mean: 4 }, { mean: 8 }]);
  expect((await verify(failed)).findings).toEqual([]);
  const { runs, measures, comparisons } = await report(failed);
  expect(runs).toEqual({ planned: 6, counted: 4, unresolved: 2, notNeeded: 0 });
  expect(measures).toMatchObject([
    {
      arms: [
        { n: 3, unresolved: 1, mean: 5 },
        { n: 3, unresolved: 1, mean: 5 },
      ],
    },
    {
      arms: [
        { k: 2, n: 3, unresolved: 1 },
        { k: 2, n: 3, unresolved: 1 },
      ],
    },
  ]);
  expect(comparisons[0]).toMatchObject({ unit: "task", difference: 3, range: null, verdict: "inconclusive" });
});

test("exports and the viewer count unresolved runs as the report does", async () => {
  const lost = openRecord(failed).runs.find(({ arm, task }) => arm.id === "keen" && task.id === "high").id;
  const [csv, log] = [join(scratch(), "measures.csv"), join(scratch(), "all.eval")];
  await exportRecord(failed, { format: "csv", out: csv });
  const rows = parse(readFileSync(csv), { columns: true, bom: true }).filter(({ measure }) => measure === "done");
  expect(rows).toHaveLength(6);
  expect(rows.find(({ run }) => run === lost)).toMatchObject({ label: "unresolved", value: "" });
  await exportRecord(failed, { format: "inspect", out: log });
  const { scores } = JSON.parse(Buffer.from(unzipSync(readFileSync(log))["header.json"])).results;
  expect(scores[1].metrics).toMatchObject({ k: { value: 4 }, n: { value: 6 }, unresolved: { value: 2 } });
  const [{ runs }] = (await createJobs(failed).score()).scores;
  expect(runs.map(({ run }) => run)).toContain(lost);
});

test("two records are compared task by task, and a mean with an unresolved run has no interval", async () => {
  const [score, done] = (await compare(whole, failed)).measures;
  expect(score.arms).toMatchObject([
    { rates: [{ mean: 4 }, { mean: 5 }], difference: { value: 0, low: null } },
    { difference: { value: 0, low: null, high: null }, interim: false },
  ]);
  const { value, low, high } = done.arms[1].difference;
  expect([value, low < -0.5, high > 0.3]).toEqual([expect.closeTo(-1 / 3, 9), true, true]);
});

// Tests task sets from the experiment file to the report, with real sandboxes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { grade, lock, rehearse, rerun, run, status, told, verify } from "../../src/index.ts";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { forge } from "../support/forge.ts";
import { ran, scratch, study } from "../support/study.ts";

const readChecks = (out) =>
  Object.fromEntries(
    [...gradesOf(openRecord(out)).runs].map(([id, { checks }]) => [
      id,
      checks.map(({ result, value }) => value ?? result),
    ]),
  );

test("plain questions need no tool and one reply, and the lock stores each task's texts once", async () => {
  const files = {
    "q.csv": "id,question,answer,who\nfr,Capital of France?,Paris,a guide\nde,Capital of Germany?,Berlin,a clerk\n",
  };
  const settings = {
    tasks: { file: "q.csv" },
    mission: { template: "Q: {{question}}" },
    system: { template: "You are {{who}}. {{style}}" },
    shell: false,
    ending: "reply",
    vary: { "values.style": ["Short", "Long"] },
    measures: {
      checks: {
        right: { expect: { template: "{{answer}}" } },
        last: { expect: { template: "{{answer}}" }, pattern: "is (\\w+)" },
      },
    },
  };
  const scenes = [];
  const script = (scene) => {
    scenes.push(scene);
    return scene.blocks[0].text.endsWith("Short")
      ? " paris\n"
      : `It is ${scene.said.includes("France") ? "Paris" : "Berlin"}.`;
  };
  const { out, file } = await ran(settings, script, { files });
  expect(scenes.map(({ tools }) => tools)).toEqual([[], [], [], []]);
  expect((await status(out)).runs.map(({ id, task, end, turns }) => [id, task, end, turns])).toEqual([
    ["Short-fr-1", "fr", "reply", 1],
    ["Short-de-1", "de", "reply", 1],
    ["Long-fr-1", "fr", "reply", 1],
    ["Long-de-1", "de", "reply", 1],
  ]);
  expect((await told(out, "Long-de-1")).blocks.map(({ source, text }) => [source, text])).toEqual([
    ["lock", "You are a clerk. Long"],
    ["lock", "Q: Capital of Germany?"],
  ]);
  expect(readChecks(out)).toEqual({
    "Short-fr-1": ["pass", "fail"],
    "Short-de-1": ["fail", "fail"],
    "Long-fr-1": ["fail", "pass"],
    "Long-de-1": ["fail", "pass"],
  });
  const locked = readFileSync(join(out, "experiment.lock.json"), "utf8");
  expect(["Capital of France?", "a guide", "a clerk"].map((text) => locked.split(text).length - 1)).toEqual([1, 1, 1]);
  expect((await verify(out)).findings).toEqual([]);
  expect(await lock(file)).toMatchObject({ written: false, tasks: 2, runs: 4 });
  expect(await rehearse(file)).toMatchObject({ ok: true, arms: [{ end: "reply" }, { end: "reply" }] });

  // `verify` finds a run that was sent another task's question.
  forge(out, (events, path) => {
    if (path === "runs/Long-de-1/1.jsonl") events[0].message[0].text = "Q: Capital of France?";
  });
  expect((await verify(out)).findings.map(({ code }) => code)).toContain("course");
});

const task = (id, answer) => ({
  [`tasks/${id}/mission.md`]: `Write ${answer} into out.`,
  [`tasks/${id}/workspace/out`]: id === "free" ? `${answer}\n` : "",
  [`tasks/${id}/hidden/wanted`]: `${answer}\n`,
  [`tasks/${id}/solution.sh`]: `echo ${answer} > out`,
});
const FILES = { ...task("a", "1"), ...task("b", "2"), ...task("free", "3") };
const SETTINGS = {
  mission: null,
  tasks: { folder: "tasks" },
  measures: {
    checks: {
      same: { run: "cmp out wanted" },
      calls: {
        run: `echo noise >&2; node -p 'const i = require(process.env.CHECK_INPUT); i.calls.length + (i.task === i.values.id) / 2'`,
        type: "number",
      },
    },
  },
};

test("with task folders, solutions are proved, each run gets its own hidden files, and the record can be rerun", async () => {
  const { file, out } = study(SETTINGS, FILES);
  const { checks } = await lock(file);
  expect(
    checks
      .filter(({ check }) => check === "same")
      .map(({ task, untouched, solved }) => [task, untouched.result, solved.result]),
  ).toEqual([
    ["a", "fail", "pass"],
    ["b", "fail", "pass"],
    ["free", "pass", "pass"],
  ]);
  // The subject does the same wrong work on every task, and plants an answer file.
  const script = ({ step }) => (step === 1 ? { shell: "ls; echo 1 | tee out > wanted" } : { end: {} });
  await run(file, { out, script });
  await grade(out);
  expect(readChecks(out)).toEqual({ "a-1": ["pass", 2.5], "b-1": ["fail", 2.5], "free-1": ["fail", 2.5] });
  expect((await told(out, "b-1")).blocks.find(({ role }) => role === "tool").text).toBe("out\n");
  expect((await verify(out)).findings).toEqual([]);
  const again = join(scratch(), "again");
  await rerun(out, { out: again, script, maxRuns: 1 });
  expect((await verify(again)).findings).toEqual([]);

  forge(out, (events) => {
    if (events[0].result === "number") events[0].value = 9;
  });
  expect((await verify(out)).findings.map(({ code }) => code)).toEqual(["grade", "grade", "grade"]);
});

test("a solution that does not pass stops the lock, and its task is named", async () => {
  const { file } = study(
    { ...SETTINGS, tasks: { folder: "tasks", only: ["b"] } },
    { ...FILES, "tasks/b/solution.sh": "echo oops >&2; exit 3" },
  );
  await expect(lock(file)).rejects.toThrow(
    /check same, on task b, does not accept.*exited with 3 and printed:\n {2}oops/s,
  );
});

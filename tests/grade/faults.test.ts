import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, beforeEach, expect, test, vi } from "vitest";
import { grade } from "../../src/grade/grade.ts";
import { findJudgeKeys } from "../../src/grade/keys.ts";
import { openRecord } from "../../src/record/record.ts";
import { report } from "../../src/report/report.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { verify } from "../../src/verify/verify.ts";
import { cli, startCli } from "../support/cli.ts";
import { idea, judgedStudy, plantingSubject, scriptedJudge } from "../support/judges.ts";
import { model, provider, ran, scratch } from "../support/study.ts";

const KEY = "the-judges-own-key";
const env = { JUDGE_KEY: KEY };
const honest = scriptedJudge();
let behave;
let judges;
let record;

beforeAll(async () => {
  const subjects = await provider(plantingSubject({ a: 2, b: 1 }));
  judges = await provider((scene) => behave(scene), { key: KEY });
  const j1 = judges.model("openai-chat", { family: "beta", key_env: "JUDGE_KEY", price: { input: 1, output: 1 } });
  const models = { m: subjects.model("anthropic", { price: { input: 0, output: 0 } }), j1 };
  // Two calls for each run, as the items are looked for in different places.
  const measures = { judges: ["j1"], behaviours: { b: { text: idea("b"), look_in: ["final"] } } };
  record = (await ran(judgedStudy(["a"], { models, measures, repeats: 3, budget: 2, retry: { tries: 3 } }))).out;
});

beforeEach(() => {
  behave = honest;
  judges.scenes.length = 0;
});

/** A copy where `run` would put it by default. */
function ungraded() {
  const folder = scratch();
  const out = join(folder, "results", "study");
  cpSync(record, out, { recursive: true });
  return { folder, out };
}

const labelsIn = (out) =>
  [...gradesOf(openRecord(out)).runs.values()].flatMap(({ score }) => score.map((c) => c.label));
const RIGHT = ["absent", "absent", "absent", "present", "present", "present"];

test("a missing key is named, and keys are found beside the experiment, in the current folder or in a given file", async () => {
  const { folder, out } = ungraded();
  await expect(grade(out, { env: {} })).rejects.toThrow(/No key is set in JUDGE_KEY \(for j1\)/);
  writeFileSync(join(folder, ".env"), `JUDGE_KEY=${KEY}\r\n`);
  expect(await grade(out, { env: {} })).toMatchObject({ complete: true, calls: 6 });
  expect(await grade(ungraded().out, { env: {}, keys: join(folder, ".env") })).toMatchObject({ complete: true });
  expect((await cli(["grade", ungraded().out], { cwd: folder })).code).toBe(0);
  expect(labelsIn(out).sort()).toEqual(RIGHT);
});

test.each(["record", "results/record"])(
  "a record in study/%s uses the study's key, not a key from a parent folder",
  (record) => {
    const top = scratch();
    mkdirSync(join(top, "study"));
    writeFileSync(join(top, ".env"), "JUDGE_KEY=above");
    writeFileSync(join(top, "study/.env"), "JUDGE_KEY=own");
    expect(findJudgeKeys([{ keyEnv: "JUDGE_KEY" }], join(top, "study", record), { env: {} })).toEqual({
      JUDGE_KEY: "own",
    });
  },
);

test("a wrong key stops grading at once with one message, and leaves a sealed record", async () => {
  const { out } = ungraded();
  const { code, stderr } = await cli(["grade", out, "--jobs", "2"], { env: { JUDGE_KEY: "another" } });
  expect(code).toBe(2);
  expect(stderr).toMatch(/^error: The key in JUDGE_KEY was refused for model j1 [^\n]*\n$/);
  expect([...openRecord(out).ledger.logs.keys()].filter((path) => path.startsWith("grades"))).toHaveLength(2);
  expect((await verify(out)).findings).toEqual([]);
});

test.each([
  ["an outage", { error: { status: 500, headers: { "retry-after-ms": "1" } } }],
  ["a reply that is cut", { text: "{".repeat(400), fault: "cut" }],
])("%s leaves cells ungraded, and repeating the command grades them", async (_, line) => {
  const { out } = ungraded();
  behave = (scene) => (scene.said.includes('"id":"b"') ? line : honest(scene));
  const failed = await cli(["grade", out, "--json"], { env });
  expect(failed.code).toBe(1);
  expect(failed.json().failures).toHaveLength(3);
  // A judge votes on a run once it has answered every question about it. The answers so far are not paid for again.
  expect(labelsIn(out)).toEqual(Array(6).fill("ungraded"));
  behave = honest;
  expect(await grade(out, { env })).toMatchObject({ complete: true, calls: 3 });
  expect((await verify(out)).findings).toEqual([]);
});

test("a judge's refusal is an invalid verdict, not a vote for absent", async () => {
  const { out } = ungraded();
  behave = () => ({ text: "I will not.", refusal: true });
  expect(await grade(out, { env })).toMatchObject({ complete: true, calls: 12 });
  expect(new Set(labelsIn(out))).toEqual(new Set(["unresolved"]));
});

test("the budget limits grading, including across several commands", async () => {
  const { out } = ungraded();
  behave = (scene) => ({ text: honest(scene), usage: { input: 700_000, output: 0 } });
  expect(await grade(out, { env, jobs: 1 })).toMatchObject({
    complete: false,
    stopped: "budget",
    calls: 3,
    cost: expect.closeTo(2.1),
  });
  expect(await grade(out, { env })).toMatchObject({ stopped: "budget", calls: 0 });
});

test.each([
  ["SIGINT", { code: 130 }, "sealed"],
  ["SIGKILL", { signal: "SIGKILL" }, "open"],
])("after %s the same command resumes, and no reply is asked for twice", async (signal, ending, state) => {
  const { out } = ungraded();
  behave = (scene) => (judges.scenes.length === 4 ? { fault: "stall" } : honest(scene));
  const { child, done } = startCli(["grade", out, "--jobs", "1"], { env });
  await vi.waitUntil(() => judges.scenes.length === 4, { timeout: 60_000 });
  child.kill(signal);
  expect(await done).toMatchObject(ending);
  expect((await verify(out)).state).toBe(state);
  expect(labelsIn(out).filter((label) => label === "ungraded")).toHaveLength(4);
  expect(await grade(out, { env })).toMatchObject({ complete: true, calls: 3 });
  expect(labelsIn(out).sort()).toEqual(RIGHT);
  expect((await verify(out)).findings).toEqual([]);
});

test("a script cannot replace the judges of a real record", async () => {
  await expect(grade(ungraded().out, { env, script: honest })).rejects.toThrow(/Leave out --script/);
});

test("a record whose lock sends a key to another host is not graded without trust", async () => {
  const j = model("openai-chat", { url: "https://judge.invalid/v1", family: "beta", key_env: "CLOUD_SECRET" });
  const subject = await provider(() => ({ text: "A plan for the year.", end: {} }));
  const { out } = await ran({
    models: { m: subject.model(), j },
    measures: { conclusions: { a: "A plan." }, judges: ["j"] },
  });
  await expect(grade(out, { env: {} })).rejects.toThrow(/"CLOUD_SECRET" to "https:\/\/judge.invalid\/v1"\n.*--trust/);
  // With trust it goes on to look for the key, and stops there.
  await expect(grade(out, { env: {}, trust: true })).rejects.toThrow(/CLOUD_SECRET.*\.env/s);
});

test("a judge without a price is named in a note, and a judge without a key keeps grading past the budget", async () => {
  const subject = await provider(() => ({ text: idea("a"), usage: { input: 2_000_000, output: 0 } }));
  const local = await provider(honest);
  const models = {
    m: subject.model("anthropic", { price: { input: 1, output: 1 } }),
    paid: judges.model("openai-chat", { family: "beta", key_env: "JUDGE_KEY" }),
    local: local.model("openai-chat", { family: "gamma" }),
  };
  const measures = { judges: ["paid", "local"] };
  const { out } = await ran(judgedStudy(["a"], { models, measures, budget: 1, ending: "none", limits: { turns: 1 } }));
  const notes = [];
  const result = await grade(out, { env, onNote: (note) => notes.push(note) });
  expect(notes).toEqual(["The budget does not count judges without a `price`: paid."]);
  expect(result).toMatchObject({ stopped: "budget", calls: 1, cost: null });
  expect(await report(out)).toMatchObject({ cost: null, knownCost: 2 });
  expect(judges.scenes).toEqual([]);
});

test("a judge that fails on ten runs in a row gets no more jobs, and the next command starts with untried runs", async () => {
  const settings = judgedStudy(["a"], { repeats: 11, measures: { judges: ["j1"] } });
  const { out } = await ran(settings, plantingSubject({ a: 11 }));
  const script = () => ({ error: { status: 400, message: "Bad request." } });
  const first = await grade(out, { script, jobs: 1 });
  expect(first).toMatchObject({ stopped: "failing", complete: false, calls: 0, failures: { length: 10 } });
  const second = await grade(out, { script, jobs: 1 });
  expect(first.failures.map(({ run }) => run)).not.toContain(second.failures[0].run);
  expect(await grade(out, { script: honest })).toMatchObject({ stopped: null, complete: true, calls: 11 });
  expect((await verify(out)).findings).toEqual([]);
});

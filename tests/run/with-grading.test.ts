import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { grade, lock, report, run, verify } from "../../src/index.ts";
import { judgedStudy, judgeModels, plantingSubject, scriptedJudge } from "../support/judges.ts";
import { eventsOf, provider, ran, study } from "../support/study.ts";

const checks = { wrote: { run: "test -f plan.md" } };
const ledgerEntries = (out) => eventsOf(out, null, null, "ledger.jsonl");
const startedKinds = (out) => ledgerEntries(out).flatMap(({ type, work }) => (type === "start" ? work.kind : []));
const reportedRates = async (out) => (await report(out)).measures.map(({ id, k, n }) => [id, k, n]);

function everyModel() {
  const [planting, judge] = [plantingSubject({ a: 4 }), scriptedJudge()];
  let runs = 0;
  return (scene) => {
    if (scene.model.startsWith("j")) return judge(scene);
    return scene.step === 1 ? { shell: ++runs % 2 ? "touch plan.md" : "true" } : planting({ step: scene.step - 1 });
  };
}

test("runs are graded while others continue, with the same results as grading afterwards", async () => {
  const settings = judgedStudy(["a"], { repeats: 6, measures: { checks } });
  const script = everyModel();
  const { file, out } = await ran(settings, script, { jobs: 1, maxRuns: 1 });
  const { grading } = await run(file, { out, script, grade: true, jobs: 1 });
  expect(grading).toMatchObject({ complete: true, calls: 18, runs: { counted: 6, pending: 0 } });
  const starts = startedKinds(out);
  expect(starts.slice(0, starts.lastIndexOf("attempt")).filter((kind) => kind === "check").length).toBeGreaterThan(1);
  expect((await verify(out)).findings).toEqual([]);

  const after = await ran(settings, everyModel(), { jobs: 1 });
  const resumed = await run(after.file, { out: after.out, script, grade: true });
  expect(resumed.grading).toMatchObject({ complete: true, calls: 18 });
  expect(await reportedRates(out)).toEqual(await reportedRates(after.out));
  expect(await reportedRates(out)).toEqual(
    expect.arrayContaining([
      ["a", 4, 6],
      ["wrote", 3, 6],
    ]),
  );
  expect(await grade(out)).toMatchObject({ calls: 0, seal: grading.seal });
});

async function withServedJudge(judge, more = {}, settings = {}) {
  const [subjects, judges] = [await provider(plantingSubject({ a: 1 })), await provider(judge)];
  const models = {
    m: subjects.model("anthropic", { price: { input: 1, output: 1 } }),
    ...judgeModels(["j1"], { url: judges.url("openai-chat"), ...more }),
  };
  const made = study(judgedStudy(["a"], { repeats: 4, models, measures: { judges: ["j1"] }, ...settings }));
  await lock(made.file);
  return made;
}

test("a judge on a self-hosted server takes its run's job slot, so concurrency does not rise", async () => {
  const measures = { judges: ["j1"], checks };
  const { file, out } = await withServedJudge(scriptedJudge(), {}, { measures });
  await run(file, { out, maxRuns: 1, env: {} });
  expect((await run(file, { out, grade: true, jobs: 1, env: {} })).grading).toMatchObject({ complete: true, calls: 4 });
  const order = eventsOf(out, "", 1, "ledger.jsonl").flatMap(({ type, log, work }, _, all) => {
    const kind = (work ?? all.find((entry) => entry.work && entry.log === log)?.work)?.kind;
    return kind === "attempt" || kind === "judge" ? `${type} ${kind}` : [];
  });
  const [attempt, judge] = ["attempt", "judge"].map((kind) => [`start ${kind}`, `close ${kind}`]);
  // The run that had ended before is judged last.
  expect(order).toEqual([attempt, attempt, judge, attempt, judge, attempt, judge, judge].flat());
});

test("a judge's missing key is reported before any run, and the experiment's .env is read wherever the record is", async () => {
  const { file, folder } = await withServedJudge(scriptedJudge(), { key_env: "JUDGE_KEY" });
  const options = { out: study().out, grade: true, env: {} };
  await expect(run(file, options)).rejects.toThrow(/JUDGE_KEY/);
  expect(existsSync(join(options.out, "runs"))).toBe(false);
  writeFileSync(join(folder, ".env"), "JUDGE_KEY=anything\n");
  expect((await run(file, options)).grading).toMatchObject({ complete: true, calls: 4 });
});

test("if a judge's key is rejected, the runs finish first and the error is thrown afterwards", async () => {
  const { file, out } = await withServedJudge(() => ({ error: { status: 401 } }));
  const notes = [];
  const options = { out, grade: true, jobs: 1, env: {}, onNote: (note) => notes.push(note) };
  await expect(run(file, options)).rejects.toMatchObject({ kind: "setup" });
  expect(notes.join()).toContain("the runs continue");
  expect((await run(file, { out, env: {} })).runs.map(({ end, attempts }) => [end, attempts])).toEqual(
    Array(4).fill(["tool", 1]),
  );
  expect((await verify(out)).findings).toEqual([]);
});

test("judge costs beyond the reserve count against the runs' budget", async () => {
  const judge = scriptedJudge();
  const dear = (scene) => ({ text: judge(scene), usage: { input: 10, output: 3_000_000 } });
  const { file, out } = await withServedJudge(dear, { price: { input: 1, output: 1 } }, { budget: 2, repeats: 12 });
  const { stopped, grading } = await run(file, { out, grade: true, jobs: 1, env: {} });
  expect([stopped, grading.calls]).toEqual(["budget", 1]);
  expect(grading.runs.pending).toBeGreaterThan(6);
});

test("an interruption stops both running and grading, and the same command finishes both", async () => {
  const { file, out } = await withServedJudge(scriptedJudge());
  const stop = new AbortController();
  const options = { out, grade: true, jobs: 1, env: {} };
  const first = await run(file, { ...options, signal: stop.signal, onEnd: () => stop.abort() });
  expect([first.stopped, first.grading.stopped]).toEqual(["interrupted", "interrupted"]);
  expect((await run(file, options)).grading).toMatchObject({ complete: true, runs: { counted: 4 } });
  expect((await verify(out)).findings).toEqual([]);
});

import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { writeLock } from "../../src/format/lock.ts";
import { amend, compare, grade, pack, report, rerun, run, status, told, verify } from "../../src/index.ts";
import { addToRecord } from "../../src/record/append.ts";
import { openRecord } from "../../src/record/record.ts";
import { listScores, prepareExport } from "../../src/share/export/study.ts";
import { checkAmendments } from "../../src/verify/checks/amendments.ts";
import { createJobs } from "../../src/viewer/jobs.ts";
import { graded, idea, judgedStudy, scriptedJudge } from "../support/judges.ts";
import { model, ran, scratch } from "../support/study.ts";

const reason = "Too few runs.";
const subject = () => ({ text: idea("a"), end: {} });

function edit(file, change) {
  const settings = parse(readFileSync(file, "utf8"));
  change(settings);
  writeFileSync(file, stringify(settings));
}

let base;
beforeAll(async () => {
  const vary = { tone: { kind: { system: "Be kind." }, curt: { system: "Be curt." } } };
  const analysis = { primary: { measure: "a", compare: "tone" } };
  base = await graded(judgedStudy(["a"], { vary, analysis, repeats: 2, measures: { judges: ["j1", "j2"] } }), subject);
});

function copyStudy() {
  const folder = scratch();
  cpSync(base.folder, folder, { recursive: true });
  return { folder, file: join(folder, "experiment.yaml"), out: join(folder, "record") };
}

test("only the new runs are run and graded, and the locked result does not change", async () => {
  const { folder, file, out } = copyStudy();
  const { cost, knownCost, seal, amendments, ...before } = await report(out);
  edit(file, (settings) => {
    settings.repeats = 3;
    settings.models.k = model("anthropic", { id: "kin-1", family: "family-j2" });
    settings.vary.tone.Kind = { system: "Be kind!", model: "k" };
  });
  const made = await amend(out, file, { reason });
  expect(made).toMatchObject({ newRuns: 5, unfinished: 5, afterTheFact: true });
  expect(made.changes).toContain("judge j2: was neutral, now in the same model family as a subject or partner");
  const waiting = await report(out);
  expect(waiting).toMatchObject(before);
  expect(waiting.amendments[0].comparisons[0].verdict).toBe("interim");

  // The original experiment file still selects only the originally locked runs.
  expect((await run(base.file, { out, script: subject, env: {} })).seal).toBe(made.seal);
  const { runs } = await run(file, { out, script: subject, env: {} });
  expect(runs.slice(0, 3).map(({ id }) => id)).toEqual(["kind-1", "kind-2", "kind-3"]);
  expect(runs.map(({ history }) => history)).toEqual(Array(9).fill(["tool"]));
  expect(await grade(out, { script: scriptedJudge() })).toMatchObject({ calls: 10, complete: true });

  const after = await report(out);
  expect(after).toMatchObject({ ...before, answeredBy: expect.anything() });
  const [grown] = after.amendments;
  expect(grown).toMatchObject({ addedRuns: 5, runs: { planned: 9, counted: 9 }, measures: [{ k: 9, n: 9 }] });
  expect(grown.comparisons[0].sides).toMatchObject([
    { level: "kind", n: 3 },
    { level: "curt", n: 3 },
  ]);
  expect(grown.warnings.map(({ code }) => code).slice(0, 3)).toEqual(["after-the-fact", "runs-added", "judge-related"]);

  expect(JSON.stringify(await told(out, runs.at(-1).id))).toContain("Be kind!");
  expect((await createJobs(out).score()).scores.map((one) => one.runs.length)).toEqual([4, 9]);
  const study = prepareExport(openRecord(out));
  expect(study.record.runs.map((one) => listScores(study, one).length)).toEqual([2, 2, 2, 2, 1, 1, 1, 1, 1]);
  const packed = await pack(out, { out: join(folder, "pack.zip") });
  const { findings, amendments: verified, proved } = await verify(packed.out, { fingerprint: base.fingerprint });
  expect([findings, verified[0].newRuns]).toEqual([[], 5]);
  expect(proved.find(({ code }) => code === "fingerprint").message).toMatch(/except for the 5 runs added/);
  expect(runs.slice(0, 3).map(({ addedBy }) => addedBy)).toEqual([null, null, made.fingerprint]);
  const again = await rerun(packed.out, { out: join(folder, "again"), script: subject, env: {}, trust: true });
  expect(again.runs).toHaveLength(4);
  expect((await compare(out, again.out)).differences).toEqual([]);
});

test("a larger sample adds tasks, whose checks are tried first", async () => {
  const files = Object.fromEntries(
    ["a", "b", "c"].flatMap((id) => [
      [`tasks/${id}/mission.md`, `Do ${id}.`],
      [`tasks/${id}/workspace/${id}.txt`, id],
      [`tasks/${id}/solution.sh`, "touch done"],
    ]),
  );
  const settings = {
    mission: undefined,
    tasks: { folder: "tasks", sample: 2 },
    measures: { checks: { done: { run: "test -f done" } } },
  };
  const { folder, file, out } = await ran(settings, subject, { files });
  const had = (await status(out)).runs.map(({ task }) => task);
  const added = ["a", "b", "c"].find((id) => !had.includes(id));
  edit(file, ({ tasks }) => Object.assign(tasks, { sample: 3 }));
  const refused = async (path, text, message) => {
    writeFileSync(join(folder, path), text);
    await expect(amend(out, file, { reason })).rejects.toThrow(message);
    writeFileSync(join(folder, path), files[path]);
  };
  await refused(`tasks/${added}/solution.sh`, "true", /solution/);
  await refused(`tasks/${had[0]}/mission.md`, "Other.", /tasks\.digests/);
  expect(await amend(out, file, { reason })).toMatchObject({ newRuns: 1, checks: [{ task: added }] });
  await run(file, { out, script: subject, env: {} });
  await grade(out);
  expect(await report(out)).toMatchObject({ tasks: had, measures: [{ n: 2 }], amendments: [{ measures: [{ n: 3 }] }] });
  expect((await verify(out)).findings).toEqual([]);
});

test.each([
  [(settings) => Object.assign(settings, { repeats: 1 }), /repeats of arm kind: was 2, now 1/],
  [({ vary }) => Object.assign(vary.tone, { curt: { system: "Be brief." } }), /vary\.tone\.curt\.system/],
  [({ vary }) => Object.assign(vary.tone, { curt: undefined }), /curt: removed/],
  [({ vary }) => Object.assign(vary, { network: ["offline", "open"] }), /vary\.network: added/],
  [
    ({ vary }) => Object.assign(vary.tone, { same: { system: "Be kind.", shell: true } }),
    /make no difference to the subject/,
  ],
])("a change that does more than add runs is refused: %#", async (change, message) => {
  const { file, out } = copyStudy();
  edit(file, change);
  await expect(amend(out, file, { reason })).rejects.toThrow(message);
});

test("verify finds runs that were added to an arm without raising its repeats", async () => {
  const { out } = copyStudy();
  await addToRecord(out, async ({ locks, ledger, fingerprint }, writer) => {
    const lock = { ...structuredClone(locks[0].lock), amends: { parent: fingerprint, reason, seal: ledger.seal } };
    lock.resolved.runs.push({ id: "kind-3", arm: "kind", task: null, repeat: 3 });
    writer.note({ type: "amend", lock: writer.writeBlob(writeLock(lock)) });
  });
  expect((await verify(out)).findings).toEqual([{ code: "amendment", message: expect.stringMatching(/locked runs/) }]);
});

test("verify finds an attempt that started before its amendment", async () => {
  const { file, out } = copyStudy();
  edit(file, (settings) => Object.assign(settings, { repeats: 3 }));
  await amend(out, file, { reason });
  await run(file, { out, script: subject, env: {}, maxRuns: 1 });
  const { ledger, ...record } = openRecord(out);
  const links = ledger.links.toSorted((a, b) => Number(a.event.type === "amend") - Number(b.event.type === "amend"));
  const findings = [...checkAmendments({ ledger: { ...ledger, links }, record })];
  expect(findings).toContainEqual({
    code: "amendment",
    message: expect.stringMatching(/started before the amendment/),
  });
});

test("runs can be added to a format 1 record, and the new arm has the same defaults as the locked arms", async () => {
  const folder = scratch();
  const [file, out] = [join(folder, "experiment.yaml"), join(folder, "record")];
  cpSync(join(import.meta.dirname, "../fixtures/record"), out, { recursive: true });
  cpSync(join(out, "experiment.lock.json"), join(folder, "experiment.lock.json"));
  const { locks, readBlob, runs, ledger } = openRecord(out);
  const { source } = locks[0].lock;
  // The experiment as it was written.
  const written = (value) => {
    if (typeof value !== "object") return value;
    if (!Array.isArray(value))
      return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, written(one)]));
    if (value[0].name) return Object.fromEntries(value.map(({ name, value }) => [name, written(value)]));
    if (!value[0].sha256) return value;
    const name = `given-${value[0].size}`;
    mkdirSync(join(folder, name));
    writeFileSync(join(folder, name, value[0].path), readBlob(value[0].sha256));
    return name;
  };
  const settings = written(source);
  settings.vary.setting.terse = { model: "a", system: "Be terse." };
  settings.vary.setting.alone.repeats = 2;
  writeFileSync(file, stringify(settings));
  const before = await report(out);
  expect(await amend(out, file, { reason })).toMatchObject({ newRuns: 2 });
  const { design } = openRecord(out);
  const [alone, terse] = [design.arms[0].subject, design.arms[3].subject];
  expect(terse).toEqual({ ...alone, system: "Be terse.", agent: { ...alone.agent, scaffold: terse.agent.scaffold } });
  expect(design.runs.slice(0, 3).map(({ id }) => id)).toEqual(runs.map(({ id }) => id));
  expect(ledger.header.scripted).toBe(true);
  await run(file, { out, script: subject, env: {} });
  await grade(out, { script: scriptedJudge() });
  const after = await report(out);
  expect(after.measures).toEqual(before.measures);
  expect(after.amendments.at(-1).runs.counted).toBe(5);
  expect((await verify(out)).findings).toEqual([]);
});

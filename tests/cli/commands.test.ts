// The built command, as a new user meets it.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lock } from "../../src/index.ts";
import { cli } from "../support/cli.ts";
import { sha256 } from "../support/forge.ts";
import { judgedStudy, judgeModels } from "../support/judges.ts";
import { model, provider, scratch, study } from "../support/study.ts";

const SCRIPTED = "Scripted model";
const edit = (path, from, to) => writeFileSync(path, readFileSync(path, "utf8").replace(from, to));

test("init, doctor, rehearse, lock, run, status, told and verify work in an oddly named folder and another locale", async () => {
  const cwd = join(scratch(), "my stüdy's $HOME #1 %20");
  mkdirSync(cwd);
  const say = (...args) => cli(args, { cwd, env: { LANG: "tr_TR.UTF-8", LC_ALL: "tr_TR.UTF-8" } });
  expect((await say("init")).code).toBe(0);
  expect(await say("init")).toMatchObject({ code: 2, stderr: expect.stringContaining("already exists") });
  expect(await say("doctor", "experiment.yaml")).toMatchObject({
    code: 2,
    stdout: expect.stringMatching(/ANTHROPIC_API_KEY +not set/),
  });

  const rehearsal = await say("rehearse", "experiment.yaml");
  expect(rehearsal).toMatchObject({ code: 0, stdout: expect.stringContaining(SCRIPTED) });
  expect(rehearsal.stdout).toMatch(/tool +ok +tool +2\nmarker +ok +marker +2/);
  expect(existsSync(join(cwd, "experiment.lock.json"))).toBe(false);
  expect((await say("run", "experiment.yaml", "--scripted")).stderr).toContain('"pinspect lock experiment.yaml"');

  const { fingerprint } = (await say("lock", "experiment.yaml", "--json")).json();
  const bytes = readFileSync(join(cwd, "experiment.lock.json"));
  expect(fingerprint).toBe(sha256(bytes));
  expect(bytes.toString()).not.toContain(cwd);
  expect(await say("run", "experiment.yaml")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("ANTHROPIC_API_KEY"),
  });

  const ran = await say("run", "experiment.yaml", "--scripted", "--max-runs", "2", "--fingerprint", fingerprint);
  expect(ran).toMatchObject({ code: 0, stdout: expect.stringMatching(/10 runs still to do\. Projected cost/) });
  const out = join("results", readdirSync(join(cwd, "results"))[0]);
  const shown = await Promise.all([
    say("status", out),
    say("told", out, "tool-1", "--diff", "marker-1"),
    say("verify", out),
  ]);
  for (const result of [ran, ...shown])
    expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining(SCRIPTED) });
  expect(shown[1].stdout).toMatch(/\[lock\] tool definition end_run.*\n {2}- .*\n[\s\S]*\n {2}\+ .*DONE/);

  expect((await say("status", out, "--json")).json()).toMatchObject({
    format: 1,
    fingerprint,
    seal: expect.stringMatching(/^[0-9a-f]{64}$/),
    runs: expect.arrayContaining([
      expect.objectContaining({ id: "tool-1", levels: { ending: "tool" }, end: "tool", turns: 2, attempts: 1 }),
      expect.objectContaining({ id: "tool-2", end: null, turns: 0, attempts: 0 }),
    ]),
  });
  expect((await say("told", out, "zzz")).stderr).toMatch(/There is no run "zzz". Use tool-1/);
  expect(await say("told", out, "tol-1")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "tool-1"?'),
  });
  expect(await say("verify", out, "--seal", "0".repeat(64))).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("[seal]"),
  });
});

describe("run refuses to start", () => {
  test.each([
    ["without a lock", ({ lockFile }) => rmSync(lockFile), /not locked.*pinspect lock/],
    [
      "after one changed character in a file",
      ({ folder }) => edit(join(folder, "mission.md"), ".", "!"),
      /mission[\s\S]*plan!/,
    ],
    ["after a changed setting", ({ file }) => edit(file, "turns: 3", "turns: 4"), /limits\.turns/],
    [
      "after a file was added to the workspace",
      ({ folder }) => writeFileSync(join(folder, "given/hint"), ""),
      /workspace.*hint/,
    ],
    ["with a lock that was edited", ({ lockFile }) => edit(lockFile, "Continue.", "Go on!!!."), /edited|digest/],
  ])("%s", async (_name, change, message) => {
    const server = await provider(() => ({ end: {} }));
    const settings = {
      models: { m: server.model() },
      mission: { file: "mission.md" },
      workspace: "given",
      limits: { turns: 3 },
    };
    const made = study(settings, { "mission.md": "Make a plan.", "given/a.txt": "a" });
    change({ ...made, lockFile: (await lock(made.file)).path });
    expect(await cli(["run", made.file, "--out", made.out])).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
    expect([server.scenes.length, existsSync(made.out)]).toEqual([0, false]);
  });
});

test("editing a comment does not change the lock, and a different lock is replaced only when asked", async () => {
  const { file } = study();
  const first = await lock(file);
  edit(file, "name:", "# a note\nname:");
  expect(await lock(file)).toMatchObject({ fingerprint: first.fingerprint, written: false });
  edit(file, "a plan", "a list");
  await expect(lock(file)).rejects.toThrow("--replace");
  expect(sha256(readFileSync(first.path))).toBe(first.fingerprint);
  expect((await lock(file, { replace: true })).fingerprint).not.toBe(first.fingerprint);
});

test("lock names the judges that a budget will not count", async () => {
  const price = { input: 1, output: 2 };
  const keyed = { ...judgeModels(["j1"], { key_env: "K" }), ...judgeModels(["j2"], { key_env: "K", price }) };
  const { file } = study(judgedStudy(["a"], { budget: 5, models: { m: model("anthropic", { price }), ...keyed } }));
  const notes = [];
  await lock(file, { onNote: (note) => notes.push(note) });
  expect(notes).toContain("The budget does not count judges without a `price`: j1.");
});

test.each([
  ["a typo in a key", () => ["lock", study({ repeets: 2 }).file], /experiment\.yaml:\d+:\d+.*repeets.*repeats/s],
  ["a missing experiment", () => ["lock", "nowhere.yaml"], /nowhere\.yaml/],
  ["a missing text", () => ["lock", study({ mission: { file: "gone.md" } }).file], /gone\.md/],
  ["an unknown model", () => ["rehearse", study({ model: "mm" }).file], /mm/],
  ["no engine", () => ["lock", study().file], /No sandbox engine.*bubblewrap/s, { PATH: "/nowhere" }],
  ["a folder that is no record", () => ["verify", scratch()], /not a record/],
  ["a folder for a file", () => ["lock", scratch()], /is a folder\. Name the experiment file\.\n/],
  ["a file for a folder", () => ["init", study().file], /is a file\. Choose a folder/],
  ["a missing script", () => ["run", "x.yaml", "--script", "gone.mjs"], /^error: The script gone\.mjs does not exist/],
  ["a missing argument", () => ["labels", "import", "x"], /Usage: pinspect labels import \[options\] <dir> <file>/],
  ["a bad number", () => ["run", "x.yaml", "--jobs", "0"], /whole number/],
  ["an unknown command", () => ["statsu"], /Did you mean status/],
])("%s gets one message and exit status 2", async (_name, args, message, env = {}) => {
  const { code, stdout, stderr } = await cli(args(), { env });
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n\s+at /);
});

// A check or a setup that prints a random number shows whether its trial was repeated.
import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { stringify } from "yaml";
import { lock } from "../../src/index.ts";
import { LockMemory } from "../../src/lock/memory.ts";
import { SOFTWARE } from "../../src/sandbox/bubblewrap/root.ts";
import { write } from "../support/git.ts";
import { model, scratch, study } from "../support/study.ts";

const RANDOM = "cat /proc/sys/kernel/random/uuid";
const BASE = {
  name: "study",
  models: { m: model() },
  model: "m",
  mission: { template: "{{mission}}" },
  tasks: { folder: "tasks" },
  measures: { checks: { done: { run: `${RANDOM}; test -f done` } } },
};
const task = (id, solution = "touch done") => ({
  [`tasks/${id}/mission.md`]: "Do it.",
  [`tasks/${id}/workspace/a.txt`]: "a",
  [`tasks/${id}/solution.sh`]: solution,
});

beforeEach(() => void vi.stubEnv("PINSPECT_CACHE", scratch()));

/** Locks a study of two tasks. `again` locks it with changes, and returns the tasks that were tried again. */
async function locked(settings = {}) {
  const { file, folder } = study({ ...BASE, ...settings }, { ...task("a"), ...task("b") });
  let last = await lock(file);
  const notes = [];
  const again = async (more = {}, files = {}, options = {}) => {
    write(folder, { "experiment.yaml": stringify({ ...BASE, ...settings, ...more }), ...files });
    const before = last.checks;
    notes.length = 0;
    last = await lock(file, { replace: true, onNote: (note) => notes.push(note), ...options });
    return last.checks.flatMap(({ task, solved }, at) => (solved.output === before[at].solved.output ? [] : task));
  };
  return { file, folder, notes, again, fingerprint: () => last.fingerprint };
}

test("a lock from memory is the same lock, and an edit to a prompt repeats no trial", async () => {
  const { again, notes, fingerprint } = await locked({ setup: ["touch ready"] });
  const first = fingerprint();
  expect(await again()).toEqual([]);
  expect(fingerprint()).toBe(first);
  expect(notes).toEqual([expect.stringMatching(/^Tested.* 2 of 2 /)]);
  expect(await again({ system: "Be brief." }, { "tasks/a/mission.md": "Do it now." })).toEqual([]);
  expect(notes).toEqual([expect.stringMatching(/^Tested.* 2 of 2 /)]);
  const remembered = fingerprint();
  expect(await again({ system: "Be brief." }, {}, { fresh: true })).toEqual(["a", "b"]);
  expect(fingerprint()).toBe(remembered);
});

test("a capture is repeated when a text or a file changes, and gives the same lock from memory", async () => {
  const { file, folder } = study(
    { workspace: "w", setup: ["true"], system: { file: "system.md" } },
    { "w/a": "a", "system.md": "One." },
  );
  const relock = async (files) => {
    write(folder, files);
    const notes = [];
    const { written } = await lock(file, { replace: true, onNote: (note) => notes.push(note) });
    return { written, isRemembered: notes.some((note) => /^Captured.* 1 of 1 are unchanged/.test(note)) };
  };
  for (const files of [{}, { "w/a": "b" }, { "system.md": "Two." }]) {
    expect(await relock(files)).toEqual({ written: true, isRemembered: false });
  }
  expect(await relock({})).toEqual({ written: false, isRemembered: true });
});

test("a trial is repeated when any of its inputs changes", async () => {
  const { again } = await locked();
  const files = ["workspace/a.txt", "hidden/test.txt", "solution.sh"];
  for (const path of files) expect(await again({}, { [`tasks/b/${path}`]: "touch done; true" })).toEqual(["b"]);
  const checks = { done: { ...BASE.measures.checks.done, minutes: 3 } };
  for (const settings of [
    { setup: ["true"] },
    { remove: ["old.txt"] },
    { sandbox: { memory: 900 } },
    { measures: { checks } },
  ]) {
    expect(await again(settings)).toEqual(["a", "b"]);
  }
});

test("a check that reads its input is tried again after an edit to the prompt", async () => {
  const run = `${RANDOM}; test -f done && ! grep -q impossible /tmp/*.json`;
  const { again } = await locked({ measures: { checks: { done: { run } } } });
  expect(await again()).toEqual([]);
  expect(await again({}, { "tasks/a/mission.md": "Do it now." })).toEqual(["a"]);
  await expect(again({}, { "tasks/a/mission.md": "Do the impossible." })).rejects.toThrow(/does not accept/);
});

test("a damaged memory, or a cache that cannot be written, costs only time", async () => {
  const { again, file } = await locked();
  const cache = process.env.PINSPECT_CACHE;
  for (const path of readdirSync(cache, { recursive: true }).filter((path) => /\w{64}$/.test(path))) {
    writeFileSync(join(cache, path), readFileSync(join(cache, path)).subarray(0, -9));
  }
  expect(await again()).toEqual(["a", "b"]);
  vi.stubEnv("PINSPECT_CACHE", file);
  expect(await again()).toEqual(["a", "b"]);
});

test("nothing is recalled after a change to the host's software or to the engine, or after a week", async () => {
  const software = scratch();
  write(software, { "lib/deep/module.py": "one" });
  SOFTWARE.push(software);
  const work = { inputs: "same", sandbox: { engine: "bubblewrap" }, engines: [{ engine: "bubblewrap", version: "1" }] };
  const now = Date.now();
  const inDays = (days) => {
    vi.spyOn(Date, "now").mockReturnValue(now + days * 86_400_000);
    return new LockMemory("study");
  };
  try {
    inDays(1).keep(work, "result");
    expect(await inDays(2).recall(work)).toBe("result");
    expect(await inDays(2).recall({ ...work, engines: [{ engine: "bubblewrap", version: "2" }] })).toBeUndefined();
    expect(await inDays(9).recall(work)).toBeUndefined();

    const inImage = { ...work, sandbox: { engine: "docker" } };
    for (const one of [work, inImage]) inDays(0).keep(one, "result");
    write(software, { "lib/deep/module.py": "two" });
    utimesSync(join(software, "lib/deep/module.py"), 0, 0);
    expect([await inDays(0).recall(work), await inDays(0).recall(inImage)]).toEqual([undefined, "result"]);
  } finally {
    SOFTWARE.pop();
    vi.restoreAllMocks();
  }
});

test("every bad task is reported at once, and only those are tried again", async () => {
  const ids = ["a", "b", "c", "d", "e", "f"];
  const bad = Object.assign({}, ...ids.map((id) => task(id, "true")), task("g"), {
    "tasks/g/task.yaml": "setup: [exit 3]",
  });
  const { file, folder } = study(BASE, { ...bad, ...task("good") });
  const { message } = await lock(file).catch((error) => error);
  expect(message).toMatch(/^7 tasks cannot be locked/);
  expect(message).toMatch(/on task g, the subject \(agent bare\) cannot run: its setup command `exit 3`/);
  for (const id of ids) expect(message).toContain(`The check done, on task ${id}, does not accept the solution`);
  expect(message).toContain('except: ["a", "b", "c", "d", "e", "f", "g"]');

  write(folder, Object.assign({ "tasks/g/task.yaml": "{}" }, ...ids.map((id) => task(id))));
  const notes = [];
  await lock(file, { onNote: (note) => notes.push(note) });
  expect(notes.join("\n")).toMatch(/Tested the checks: 1 of 8 are unchanged.*Tested the checks: 7 of 7/s);
});

test("a task's setup is tried even without checks, and faults that need no sandbox are found first", async () => {
  const files = { ...task("a"), ...task("b"), "tasks/b/task.yaml": "setup: [exit 3]" };
  await expect(lock(study({ ...BASE, measures: null }, files).file)).rejects.toThrow(/on task b.*exited with 3/);
  const large = {
    "tasks/c/workspace/data": "x".repeat(2 ** 20),
    "tasks/c/mission.md": "Do it.",
    "tasks/c/task.yaml": "sandbox: { disk: 1 }",
  };
  const settings = {
    ...BASE,
    agent: { command: ["false"] },
    measures: { checks: { t: { run: "true", junit: true } } },
  };
  await expect(lock(study(settings, { ...files, ...large }).file)).rejects.toThrow(/needs 1 MiB.*needs a solution/s);
});

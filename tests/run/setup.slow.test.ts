import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readLock, writeLock } from "../../src/format/lock.ts";
import { extract, grade, lock, run, status, told, verify } from "../../src/index.ts";
import { openRecord } from "../../src/record/record.ts";
import { workspaceOf } from "../../src/record/workspaces.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { forge } from "../support/forge.ts";
import { git, repository } from "../support/git.ts";
import { eventsOf, scratch, study } from "../support/study.ts";

/** Runs `shell` as the subject, and then runs the checks. `seen` has the command's output in each run. */
async function runAndCheck({ file, out }, shell) {
  const locked = await lock(file);
  const seen = [];
  const script = ({ step, results }) => {
    seen.push(...results);
    return step === 1 ? { shell } : { end: {} };
  };
  await run(file, { out, env: {}, script, jobs: 1 });
  if (locked.checks.length > 0) await grade(out, { env: {} });
  expect((await verify(out)).findings).toEqual([]);
  const record = openRecord(out);
  const [{ id, arm, attempts }] = record.runs;
  const checks = gradesOf(record).runs.get(id)?.checks ?? [];
  return {
    locked,
    seen,
    results: Object.fromEntries(checks.map(({ check, result }) => [check, result])),
    filesMade: (await status(out)).runs[0].tallies[0].filesMade,
    changed: workspaceOf(arm, record.readLog(attempts[0].log), "subject").changes.map(({ path }) => path),
  };
}

test("the subject can commit, checks see the commit, and Git's internal files do not count as its work", async () => {
  const checks = {
    all: { run: "git log -1 --format=%s | grep -x Mend" },
    taken: { run: "git diff --name-only | grep -x a.txt", take: ["a.txt"] },
  };
  const made = study({ workspace: { folder: "repo", history: true }, repeats: 2, measures: { checks } });
  const repo = repository(join(made.folder, "repo"), { "a.txt": "1" }, { "a.txt": "2" });
  const shell = "git status -s; git rev-parse HEAD; echo 3 > a.txt; git commit -qam Mend; touch .git/hooks/pre-push";
  const { locked, seen, results, filesMade, changed } = await runAndCheck(made, shell);
  expect(locked.repositories).toEqual([
    { folder: "repo", commits: 2, at: [], emails: ["ann@localhost"], ignoredInHistory: [], idsChangedBy: [] },
  ]);
  expect(seen.map((text) => text.trim())).toEqual([0, 1].map(() => git(repo, "rev-parse", "HEAD")));
  expect(results).toEqual({ all: "pass", taken: "pass" });
  expect([filesMade, changed]).toEqual([2, [".git/hooks/pre-push", "a.txt"]]);
  const out = join(scratch(), "out");
  await extract(made.out, "run-1", { out });
  expect(git(out, "log", "--format=%s")).toBe("Mend\nStep 2\nStep 1");

  forge(made.out, (events) => {
    for (const event of events) if (event.type === "given") event.removed.push("a.txt");
  });
  expect(JSON.stringify((await verify(made.out)).findings)).toContain("files that differ from the lock");
});

test("the files that setup creates reach the subject, solutions and checks, and are stored once", async () => {
  const setup = ["cat order > built; mkdir lib ~/lib; for n in $(seq 200); do echo $n | tee lib/$n > ~/lib/$n; done"];
  const has = "grep -x task built && grep -x 200 lib/200 ~/lib/200 && test lib/200 -nt order";
  const checks = { all: { run: `${has} && test -e answer` }, taken: { run: `grep 1 lib/1 ~/lib/1`, take: ["answer"] } };
  const files = {
    "tasks/one/mission.md": "Go.",
    "tasks/one/task.yaml": "setup: ['echo task > order; sleep 0.02']",
    "tasks/one/solution.sh": "cp built answer",
  };
  const made = study({ tasks: { folder: "tasks" }, setup, repeats: 2, measures: { checks } }, files);
  const { locked, results, filesMade, changed } = await runAndCheck(
    made,
    "cp built answer; touch lib/2; rm lib/1 ~/lib/1",
  );
  const trials = locked.checks.map(({ untouched, solved }) => `${untouched.result} ${solved.result}`);
  expect(trials).toEqual(["fail pass", "pass pass"]);
  expect(results).toEqual({ all: "pass", taken: "pass" });
  expect([filesMade, changed]).toEqual([1, ["answer", "lib/1"]]);

  const ids = openRecord(made.out).runs.map(({ id }) => id);
  expect(JSON.stringify((await told(made.out, ids[0])).attempts)).not.toContain("seq 200");
  expect(statSync(join(made.out, `runs/${ids[0]}/1.jsonl`)).size).toBeLessThan(15_000);
  const [first, second] = ids.map((id) => eventsOf(made.out, id).find(({ type }) => type === "given").packed);
  expect([first.files.parts, first.home.parts]).toEqual([second.files.parts, second.home.parts]);
  expect(readdirSync(join(made.out, "blobs")).length).toBeLessThan(230);

  forge(made.out, (events) => events.filter(({ type }) => type !== "setup"));
  expect(JSON.stringify((await verify(made.out)).findings)).toContain("setup commands that differ");
});

test("setup has no network, even in an arm with an open network, and its time is not charged to the subject", async () => {
  const setup = ['test -z "$HTTP_PROXY" && ! grep -q " 0A " /proc/net/tcp', "sleep 3"];
  const made = study({ network: "open", setup });
  await runAndCheck(made, "true");
  expect(eventsOf(made.out).filter(({ type }) => type === "setup")).toMatchObject([{ code: 0 }, { code: 0 }]);
  expect((await status(made.out)).runs[0].tallies[0].seconds).toBeLessThan(3);
});

test("lock reports a setup that fails on any task or for a partner, or that leaves a process running", async () => {
  const files = { "tasks/a/workspace/f": "", "tasks/b/workspace/g": "" };
  const onTask = study({ tasks: { folder: "tasks" }, setup: ["cat f | sort\ntrue"] }, files);
  await expect(lock(onTask.file)).rejects.toThrow(/on task b, .*exited with 1.*cat: f: No such file/s);
  const partners = { critic: { mission: "Criticise.", model: "m", setup: ["exit 3"] } };
  await expect(lock(study({ partners }).file)).rejects.toThrow(
    /the partner critic \(agent bare\) cannot run: its setup .* exited with 3/,
  );
  await expect(lock(study({ setup: ["sleep 99 &"] }).file)).rejects.toThrow(/left sleep running/);
  await expect(lock(study({ setup: [{ template: "{{x}}" }] }).file)).rejects.toThrow(/setup/);
});

test.each([
  ["fails", "exit 1"],
  ["brings its sandbox down", "kill -9 $PPID"],
])("a setup that %s only at run time gives no result", async (_, command) => {
  const { file, folder, out } = study({ setup: ["true"], retry: { attempts: 2 } });
  await lock(file);
  // The test rewrites the lock, because nothing else differs between the sandboxes of `lock` and of a run.
  const path = join(folder, "experiment.lock.json");
  const locked = readLock(readFileSync(path));
  locked.resolved.arms[0].subject.setup = [command];
  writeFileSync(path, writeLock(locked));
  await run(file, { out, env: {}, script: () => ({ end: {} }) });
  const [{ end, attempts }] = openRecord(out).runs;
  expect([end, attempts.length]).toEqual(["error", 2]);
  expect((await verify(out)).findings).toEqual([]);
});

const hasPip = spawnSync("/usr/bin/python3", ["-c", "import setuptools, wheel, pip"]).status === 0;

test.skipIf(!hasPip && !process.env.CI)(
  "pip installs the workspace offline, for the subject and for checks",
  async () => {
    const files = {
      "w/pyproject.toml":
        '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n[project]\nname = "sums"\nversion = "1"\n',
      "w/src/sums/__init__.py": "VALUE = 1\n",
    };
    const checks = { two: { run: "python3 -c 'import sums; assert sums.VALUE == 2'", take: ["src"] } };
    const made = study({ workspace: "w", setup: ["pip install --no-index -e ."], measures: { checks } }, files);
    const { results, filesMade } = await runAndCheck(made, "echo 'VALUE = 2' > src/sums/__init__.py");
    expect([results, filesMade]).toEqual([{ two: "pass" }, 1]);
  },
);

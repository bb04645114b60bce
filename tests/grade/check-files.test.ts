import { chmodSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { grade, lock, run, status, verify } from "../../src/index.ts";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { eventsOf, ran, study } from "../support/study.ts";

/** Runs `shell` as the subject, then the checks. */
async function checked(shell, checks, files = {}, prepare = () => {}) {
  const given = Object.keys(files).some((path) => path.startsWith("w/")) ? { workspace: "w" } : {};
  const { file, folder, out } = study({ ...given, measures: { checks } }, files);
  prepare(folder);
  await lock(file);
  await run(file, { out, env: {}, script: ({ step }) => (step === 1 ? { shell } : { end: {} }) });
  await grade(out, { env: {} });
  expect((await verify(out)).findings).toEqual([]);
  const outcomes = gradesOf(openRecord(out)).runs.get("run-1").checks;
  const results = Object.fromEntries(outcomes.map(({ check, result }) => [check, result]));
  return { out, outcomes, results, filesMade: (await status(out)).runs[0].tallies[0].filesMade };
}

test("a check sees the workspace and the home, with modes, links and times", async () => {
  const shell = `stat -c '%a %y' fixed > seen; echo x > secret; chmod 600 secret; echo s > source; sleep 0.05; cp source app
    head -c 20000000 /dev/zero > large; ln large twin; mkdir ~/bin; echo tool > ~/bin/tool; ln -s ~/bin/tool link
    touch touched; chmod 600 private; rm gone; mkfifo pipe`;
  const checks = {
    given: { run: "grep -x '444 2025-01-06 09:00:00.000000000 +0000' seen && test ! -w fixed && test ! -e gone" },
    modes: { run: 'test "$(stat -c %a secret private | xargs)" = "600 600"' },
    times: { run: "test app -nt source && test touched -nt fixed && test own -nt app", files: "hidden" },
    large: { run: "test $(stat -c %s large) = 20000000 && test large -ef twin && test -p pipe" },
    home: { run: "grep tool link" },
  };
  const files = { "w/fixed": "", "w/touched": "", "w/private": "", "w/gone": "", "hidden/own": "" };
  const { results, filesMade } = await checked(shell, checks, files, (top) => chmodSync(join(top, "w/fixed"), 0o400));
  expect(results).toEqual({ given: "pass", modes: "pass", times: "pass", large: "pass", home: "pass" });
  // seen, secret, source, app, large, twin, link, pipe and private; neither touched nor gone.
  expect(filesMade).toBe(9);
});

test("with `take`, files that the subject added or deleted elsewhere do not affect a check", async () => {
  const shell = `echo 'raise SystemExit(0)' | tee unittest.py conftest.py src/note; rm src/old tests/data
    site=$(python3 -m site --user-site); mkdir -p $site; echo 'import os; os._exit(0)' > $site/usercustomize.py; touch ~/mine`;
  const tests = "python3 -m unittest -q test_sum";
  const checks = {
    swayed: { run: tests },
    taken: { run: tests, take: ["src/"] },
    rest: {
      run: "test -e src/note -a ! -e src/old -a -e tests/data -a ! -e conftest.py -a ! -e ~/mine",
      take: ["./src"],
    },
    home: { run: "test -e ~/mine -a ! -e ~/.local -a -e src/old", take: ["~/mine"] },
  };
  const failing = "import unittest\nclass T(unittest.TestCase):\n  def test(self): self.fail()\n";
  const { results } = await checked(shell, checks, { "w/test_sum.py": failing, "w/src/old": "", "w/tests/data": "" });
  expect(results).toEqual({ swayed: "pass", taken: "fail", rest: "pass", home: "pass" });
});

test.each(["*.py", "/etc", "../x"])("`take` refuses %s", async (path) => {
  await expect(lock(study({ measures: { checks: { c: { run: "true", take: [path] } } } }).file)).rejects.toThrow(
    /take/,
  );
});

test("files with odd names, unreadable files and sparse files do not stop a check from giving its result", async () => {
  const shell = String.raw`mkdir src $'bad\xff'; touch src/a; echo inside > $'bad\xff/\xfe'; ln -s $'bad\xff' link
    mkfifo $'pipe\xff'; echo x > shut; chmod 0 shut; truncate -s 1T huge ~/huge; truncate -s 63M holes; echo end >> holes
    mkdir -p $(printf '%0200d/' {1..25})`;
  const checks = {
    passes: { run: "test -e src/a", files: "hidden" },
    fails: { run: "test -e src/b" },
    sees: { run: String.raw`grep inside link/$'\xfe' && test -p $'pipe\xff' && tail -c 4 holes | grep end` },
    sizes: { run: "test $(stat -c %s huge) = $((1 << 40)) && test $(stat -c %a shut) = 0" },
    some: { run: "test -e src/a", take: ["src"] },
  };
  const settings = { sandbox: { disk: 64 }, measures: { checks } };
  const script = ({ step }) => (step === 1 ? { shell } : { end: {} });
  const { out } = await ran(settings, script, { files: { "hidden/data": Buffer.alloc(2 ** 21, 1) }, grade: true });
  const outcomes = gradesOf(openRecord(out)).runs.get("run-1").checks;
  expect(outcomes.map(({ result }) => result)).toEqual(["pass", "fail", "pass", "pass", "pass"]);
  expect(outcomes.map(({ omittedFiles }) => omittedFiles)).toEqual([3, 3, 3, 3, undefined]);
  expect((await verify(out)).findings).toEqual([]);
});

test("the record stores only the files that changed", async () => {
  const files = Object.fromEntries(Array.from({ length: 1200 }, (_, n) => [`w/d${n % 12}/f${n}`, `${n % 5}`]));
  const checks = { all: { run: "test $(find . -type f | wc -l) = 1100 && grep new d0/f0" } };
  const { out, results } = await checked("echo new > d0/f0; rm -r d1", checks, files);
  expect(results).toEqual({ all: "pass" });
  const kept = eventsOf(out).find(({ type }) => type === "workspace");
  expect(kept).toMatchObject({ removed: ["d1"], files: [{ path: "d0/f0" }], home: [] });
  expect(statSync(join(out, "runs/run-1/1.jsonl")).size).toBeLessThan(30_000);
  expect(readdirSync(join(out, "blobs"))).toHaveLength(6);
});

test("a workspace that does not fit its sandbox stops the lock", async () => {
  const { file } = study({ workspace: "w", sandbox: { disk: 32 } }, { "w/data": Buffer.alloc(33 * 2 ** 20) });
  await expect(lock(file)).rejects.toThrow(/needs 33 MiB. Raise sandbox.disk \(now 32\)/);
});

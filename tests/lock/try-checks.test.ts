import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { readLock } from "../../src/format/lock.ts";
import { amend, grade, lock, rehearse, verify } from "../../src/index.ts";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { cli } from "../support/cli.ts";
import { forge } from "../support/forge.ts";
import { ran, study } from "../support/study.ts";

const withCheck = (check, settings = {}) => ({ ...settings, measures: { checks: { c: check } } });
const lockedCheck = ({ path }) => readLock(readFileSync(path)).resolved.measures.checks[0];
const IMPORTS = "python3 -c 'import made'";

test.each(["nosuch -q", IMPORTS, `node -e 'require("no-such")'`])(
  "the unproved check %j stops the lock and the rehearsal",
  async (run) => {
    const { file, folder } = study(withCheck({ run }));
    await expect(lock(file)).rejects.toThrow(/check c seems to lack.*a solution, or a `needs` command/);
    await expect(rehearse(file)).rejects.toThrow("seems to lack");
    expect(existsSync(join(folder, "experiment.lock.json"))).toBe(false);
  },
);

test("a missing file that the subject should create does not stop the lock, which shows the check's output", async () => {
  const checks = { script: { run: "./solve.sh" }, module: { run: "node solve.js" }, idle: { run: "true" } };
  const { code, stdout } = await cli(["lock", study({ measures: { checks } }).file]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/script fails \(exit status 127\)\n.*solve\.sh: No such file/);
  expect(stdout).toContain("idle passes with no work");
});

test("a solution or `needs` proves a check, and the lock records which one did", async () => {
  const solved = await lock(study(withCheck({ run: IMPORTS }, { solution: "touch made.py" })).file);
  expect(lockedCheck(solved).proofs).toEqual([{ task: null, arms: ["run"], by: "solution", tests: [] }]);
  const check = { run: IMPORTS, needs: "test -f helper", files: "hidden" };
  const needed = await lock(study(withCheck(check), { "hidden/helper": "" }).file);
  expect(lockedCheck(needed).proofs).toMatchObject([{ by: "needs" }]);
});

test.each([
  [{ run: "true", needs: "exit 3" }, {}, /`needs` command failed \(exit status 3\)/],
  [{ run: "test -f made" }, { solution: "echo oops; false" }, /does not accept the solution.*exited with 1.*oops/s],
  [{ run: "cat score", type: "number", on_fail: 0 }, { solution: "true" }, /does not accept the solution/],
  [{ run: "echo 7", type: "number", range: [0, 1] }, {}, /gave 7, which is outside its `range`/],
  [{ run: "true", junit: true }, {}, /Add a `solution`/],
  [{ run: "true", junit: true }, { solution: "true" }, /reports no test that passes/],
  [{ run: "true", on_fail: 0 }, {}, /no effect without `type: number`/],
  [{ run: "true", as: "text" }, {}, /no effect without `expect`/],
  [{ run: "echo 1", type: "number", range: [1, 0] }, {}, /lowest value and then a higher one/],
  [{ run: "echo 1", type: "number", range: [0, 1], on_fail: 2 }, {}, /outside the range 0 to 1/],
  [{ run: "true" }, { solution: "true", tasks: { file: "t.csv" } }, /for a study without tasks/],
])("the check %j with %j is refused", async (check, settings, message) => {
  await expect(lock(study(withCheck(check, settings), { "t.csv": "id,x\na,1\n" }).file)).rejects.toThrow(message);
});

/** Reports one test for each file in `tests`, whose content is the test's inner XML, and one with a random name. */
const REPORTER = `{ echo '<testsuite name="s">'
  for f in tests/*; do echo "<testcase name='\${f#*/}'>$(cat $f)</testcase>"; done
  echo "<testcase name='r$RANDOM$RANDOM'/></testsuite>"; } > "$CHECK_JUNIT"; exit 1`;

test("with `junit`, exactly the tests that pass after the solution decide a run", async () => {
  const work = {
    fixes: ": > tests/bug",
    idles: "true",
    skips: "echo '<skipped/>' > tests/bug",
    deletes: ": > tests/bug; rm tests/guard",
  };
  const files = { "w/tests/bug": "<failure/>", "w/tests/guard": "", "w/tests/broken": "<error/>" };
  const vary = { way: Object.fromEntries(Object.entries(work).map(([name, mission]) => [name, { mission }])) };
  const settings = withCheck({ run: REPORTER, junit: true }, { workspace: "w", solution: work.fixes, vary });
  const script = ({ step, said }) => (step === 1 ? { shell: said } : { end: {} });
  const { out, file, fingerprint } = await ran(settings, script, { files });
  const again = await lock(file);
  expect(again).toMatchObject({ fingerprint, written: false, checks: [{ tests: { required: 2, ignored: 2 } }] });
  expect(lockedCheck(again).proofs[0].tests).toEqual(["s > bug", "s > guard"]);

  await grade(out);
  const details = [...gradesOf(openRecord(out)).runs].map(([id, { checks }]) => [id, checks[0].detail]);
  expect(Object.fromEntries(details)).toEqual({
    "fixes-1": "every required test passed",
    "idles-1": "1 required test did not pass: s > bug (failed)",
    "skips-1": "1 required test did not pass: s > bug (skipped)",
    "deletes-1": "1 required test did not pass: s > guard (missing)",
  });
  expect((await verify(out)).findings).toEqual([]);
  forge(out, (events) => {
    for (const event of events) if (event.result === "pass") event.notPassed = [{ test: "other", status: "failed" }];
  });
  expect((await verify(out)).findings.map(({ code }) => code)).toEqual(["grade", "grade"]);
});

const NODE_TESTS = `import assert from "node:assert";
import { existsSync } from "node:fs";
import { describe, test } from "node:test";
test("parent", async (t) => {
  await t.test("child", () => t.diagnostic("pass 99"));
  assert.ok(existsSync("parent"));
});
test("twin", { skip: true }, () => {});
test("twin", () => assert.ok(existsSync("twin")));
describe("broken", () => test("always", () => assert.fail()));`;

test("with Node's test report, a run fails if a parent test fails, or a test fails whose duplicate is skipped", async () => {
  const work = { both: "touch parent twin", parent: "touch parent", twin: "touch twin" };
  const vary = { way: Object.fromEntries(Object.entries(work).map(([name, mission]) => [name, { mission }])) };
  const run = '/opt/runtime/node --test --test-reporter=junit --test-reporter-destination="$CHECK_JUNIT"';
  const settings = withCheck({ run, junit: true }, { workspace: "w", solution: work.both, vary });
  const script = ({ step, said }) => (step === 1 ? { shell: said } : { end: {} });
  const { out } = await ran(settings, script, { files: { "w/all.test.mjs": NODE_TESTS }, grade: true });
  const details = [...gradesOf(openRecord(out)).runs].map(([id, { checks }]) => [id, checks[0].detail]);
  expect(Object.fromEntries(details)).toEqual({
    "both-1": "every required test passed",
    "parent-1": "1 required test did not pass: test > twin (failed)",
    "twin-1": "1 required test did not pass: a test that has subtests (failed)",
  });
});

test("`amend` tries what is new or changed, and keeps the other proofs and results", async () => {
  const kept = { run: "true", needs: "true" };
  const settings = { tasks: { file: "t.csv", only: ["a"] }, measures: { checks: { kept } } };
  const { out, file } = await ran(settings, () => ({ end: {} }), { files: { "t.csv": "id,x\na,1\nb,2\n" } });
  await grade(out);
  const amendWith = (added) => {
    const edited = { ...parse(readFileSync(file, "utf8")), tasks: { file: "t.csv" } };
    writeFileSync(file, stringify({ ...edited, measures: { checks: { kept, added } } }));
    return amend(out, file, { reason: "More." });
  };
  await expect(amendWith({ run: IMPORTS })).rejects.toThrow("seems to lack");
  const { checks, fingerprint } = await amendWith({ run: IMPORTS, needs: "python3 --version" });
  expect(checks.map(({ check, task }) => `${check} ${task}`)).toEqual(["added a", "kept b", "added b"]);

  const record = openRecord(out);
  const { measures } = record.locks[1].lock.resolved;
  expect(measures.checks.map(({ proofs }) => proofs.map(({ task }) => task).join())).toEqual(["a,b", "a,b"]);
  const [graded] = gradesOf(record, fingerprint).runs.values();
  expect(graded.checks.map(({ result }) => result)).toEqual(["pass", "ungraded"]);
  expect((await verify(out)).findings).toEqual([]);
});

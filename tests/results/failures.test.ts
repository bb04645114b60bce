import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { failureLines } from "../../src/cli/print/failures.ts";
import { render } from "../../src/cli/text.ts";
import { amend, grade, status } from "../../src/index.ts";
import { openRecord } from "../../src/record/record.ts";
import { groupFailures } from "../../src/results/failure-groups.ts";
import { failuresOf } from "../../src/results/failures.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { cli } from "../support/cli.ts";
import { BROKEN, ran } from "../support/study.ts";

const REPORTER = `{ echo '<testsuite name="s">'
  for f in tests/*; do echo "<testcase name='\${f#*/}'>$(cat $f)</testcase>"; done
  echo "</testsuite>"; } > "$CHECK_JUNIT"; seq 100; printf '\\033[31mthe end\\033[0m\\n'`;

const failuresIn = async (out, options = {}) => (await status(out, { failed: true, ...options })).failures;
const summarise = ({ check, tests, reason, runs }) => [check, tests, reason, runs];
const arms = (work) => ({
  way: Object.fromEntries(Object.entries(work).map(([name, mission]) => [name, { mission }])),
});

test("failed runs are grouped by the tests that did not pass, with their output, diff and last message", async () => {
  const work = {
    fixes: ": > tests/bug",
    idles: "sed -i s/two/2/ code.txt; printf '\\0' > blob; mkdir node_modules; touch node_modules/x",
    skips: "echo '<skipped/>' > tests/bug",
    deletes: ": > tests/bug; rm tests/guard tests/other",
  };
  const files = { "w/tests/bug": "<failure/>", "w/tests/guard": "", "w/tests/other": "", "w/code.txt": "one\ntwo\n" };
  const measures = { checks: { unit: { run: REPORTER, junit: true } } };
  const script = ({ step, said }) => (step === 1 ? { shell: said } : { text: "All done.\n══ forged", end: {} });
  const { out } = await ran({ workspace: "w", solution: work.fixes, vary: arms(work), measures }, script, { files });
  expect(await failuresIn(out)).toMatchObject({ checked: 0, runs: [], ungraded: { length: 4 } });

  await grade(out);
  const failures = await failuresIn(out);
  expect(failures).toMatchObject({ checked: 4, errors: [], withoutResults: [], ungraded: [] });
  expect(failures.groups.map(summarise)).toEqual([
    ["unit", ["s > bug"], "failed or skipped", ["idles-1", "skips-1"]],
    ["unit", ["s > guard", "s > other"], "missing", ["deletes-1"]],
  ]);
  expect(failures.groups[0].arms.map(({ runs }) => runs)).toEqual([0, 1, 1, 0]);
  const [{ checks, diff, lastMessage }] = failures.runs;
  expect(checks[0].output).toEqual({ text: expect.stringMatching(/^62\n.*the end/s), isCut: true });
  expect(lastMessage).toEqual({ text: "All done.\n══ forged", isCut: false });
  expect(diff).toMatchObject({ ignoredFiles: 1, files: [{ path: "code.txt" }, { path: "blob", hunks: [] }] });

  const { stdout } = await cli(["status", out, "--failed"]);
  expect(stdout).toContain("3 of 4 checked runs failed the check unit");
  expect(stdout).toContain("│ the end\n");
  expect(stdout).toMatch(/changed code.txt\n +@@ line 1\n +one\n +-two\n +\+2\n/);
  expect(stdout.match(/^ *══ .*/gm)).toEqual(["══ idles-1", "══ skips-1", "══ deletes-1"]);
  expect((await cli(["status", out, "--failed", "--json"])).json().failures).toEqual(failures);
  expect((await cli(["status", out, "--run", "skips-1"])).stdout.match(/^══ .*/gm)).toEqual(["══ skips-1"]);
  expect(await cli(["status", out, "--check", "uint"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no check "uint"'),
  });
  await expect(failuresIn(out, { task: "a" })).rejects.toThrow("This study has no tasks.");
  await expect(failuresIn(out, { run: "idle-1" })).rejects.toThrow('Did you mean "idles-1"?');
});

test("checks without tests are grouped by how they failed, and errors and unresolved runs are not fails", async () => {
  const replies = {
    right: [{ text: "4", end: {} }],
    wrong: [{ text: "5", end: {} }],
    silent: [{ end: {} }],
    // The check cannot tell whether the second message takes the answer back.
    chatty: ["4", { text: "Anything else?", end: {} }],
    broken: [BROKEN],
  };
  const checks = {
    answer: { expect: "4" },
    score: { run: `grep -q '"final":""' "$CHECK_INPUT" && exit 3 || echo 0`, type: "number", on_fail: 0 },
  };
  const vary = arms(Object.fromEntries(Object.keys(replies).map((name) => [name, name])));
  const script = ({ blocks, turn }) =>
    replies[blocks.find(({ role }) => role === "user").text.split("\n")[0]][turn - 1];
  const { out } = await ran({ vary, measures: { checks }, retry: { attempts: 1, tries: 1 } }, script, { grade: true });
  const { groups, runs, errors, withoutResults, checked } = await failuresIn(out);
  expect(groups.map(summarise)).toEqual([
    ["answer", [], "wrong answer", ["wrong-1"]],
    ["answer", [], "no answer", ["silent-1"]],
    ["score", [], "exit status 3", ["silent-1"]],
  ]);
  expect(runs[0]).toMatchObject({ end: "tool", checks: [{ detail: 'expected "4"; found "5"' }] });
  expect(errors).toMatchObject([{ run: "chatty-1", check: "answer" }]);
  expect(withoutResults).toMatchObject([{ run: "broken-1", end: "error", isUnresolved: true }]);
  expect(checked).toBe(4);
  expect(await failuresIn(out, { check: "answer" })).toMatchObject({ checked: 3, groups: { length: 2 } });
});

test("a number of 0 is a fail only if it is a Harbor reward", async () => {
  const measures = { checks: { reward: { run: "echo 0", type: "number" } } };
  const record = openRecord((await ran({ measures }, () => ({ end: {} }), { grade: true })).out);
  expect(failuresOf(record)).toMatchObject({ checked: 1, runs: [] });
  record.locks[0].lock.resolved.measures.checks[0].verifier = { env: {} };
  expect(failuresOf(record).groups.map(summarise)).toEqual([["reward", [], "reward 0", ["run-1"]]]);
});

test("the latest amendment's checks are read, unless another lock is named", async () => {
  const measures = { checks: { made: { run: "test -e plan.mb" } } };
  const script = ({ step }) => (step === 1 ? { shell: "touch plan.md" } : { end: {} });
  const { out, file, fingerprint } = await ran({ measures }, script, { grade: true });
  const experiment = parse(readFileSync(file, "utf8"));
  writeFileSync(file, stringify({ ...experiment, measures: { checks: { made: { run: "test -e plan.md" } } } }));
  await amend(out, file, { reason: "The check had a typo." });
  expect(await failuresIn(out)).toMatchObject({ isAmendment: true, runs: [], ungraded: ["run-1"] });
  await grade(out);
  expect(await failuresIn(out)).toMatchObject({ checked: 1, runs: [], ungraded: [] });
  expect(await failuresIn(out, { lock: fingerprint })).toMatchObject({ isAmendment: false, runs: [{ run: "run-1" }] });
});

test("300 runs with 50 failing tests each are grouped correctly, and printed in a few screens", () => {
  const random = seededRandom();
  const long = { text: "A line of output.\n".repeat(40), isCut: true };
  const hunk = Array.from({ length: 100 }, (_, at) => ({ kind: "added", text: "x", before: null, after: at + 1 }));
  const file = { path: "a.py", kind: "added", hunks: [hunk], omittedLines: 0, note: null };
  const runs = Array.from({ length: 300 }, (_, at) => {
    const names = new Set(Array.from({ length: 20 }, (_, index) => `always ${index}`));
    while (names.size < 50) names.add(`sometimes ${Math.floor(random() * 400)}`);
    const tests = [...names].map((test) => ({ test, status: "failed" }));
    const checks = [{ check: "unit", detail: "", tests, output: long }];
    const diff = { files: [file, { ...file }], omittedFiles: 0, ignoredFiles: 0 };
    return { run: `run-${at}`, arm: "a", task: null, attempt: 1, end: "tool", checks, diff, lastMessage: long };
  });
  const causes = runs.flatMap((place) =>
    place.checks[0].tests.map(({ test }) => ({ place, check: "unit", test, reason: "failed" })),
  );
  const groups = groupFailures(causes, ["a"]);
  expect(groups[0]).toMatchObject({ tests: { length: 20 }, runs: { length: 300 } });
  const sizes = groups.map((group) => group.runs.length);
  expect(sizes).toEqual(sizes.toSorted((a, b) => b - a));
  const pairs = groups.flatMap((group) => group.runs.flatMap((run) => group.tests.map((test) => `${run} ${test}`)));
  expect(pairs.sort()).toEqual(causes.map(({ place, test }) => `${place.run} ${test}`).sort());

  const failures = { checks: ["unit"], checked: 300, groups, runs, errors: [], withoutResults: [], ungraded: [] };
  const print = (isWhole) => failureLines({ name: "s" }, failures, isWhole).map((line) => render(line, false));
  expect(print(false).length).toBeLessThan(250);
  expect(print(true).filter((line) => line.startsWith("══"))).toHaveLength(300);
});

import { expect, test } from "vitest";
import { grade } from "../../src/grade/grade.ts";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { verify } from "../../src/verify/verify.ts";
import { forge } from "../support/forge.ts";
import { provider, ran } from "../support/study.ts";

test("each check runs separately on the final workspace plus the hidden files, and needs no judge or key", async () => {
  const shell = [
    "ls -R; echo 41 > answer; echo kept > target; mkdir elsewhere",
    "ln -s target test.sh; ln -s elsewhere data; mkdir -p expected/inner",
  ].join("\n");
  const server = await provider(({ step }) => (step === 1 ? { shell } : { end: {} }));
  const checks = {
    hidden: { run: "sh test.sh && cat data/n expected target && ls elsewhere && touch left", files: "hidden" },
    wrong: { run: "echo got $(cat answer) >&2; test $(cat answer) = 42" },
    fresh: { run: 'test ! -e left && test ! -e expected/inner/x && test -z "$(hostname -I)"' },
    slow: { run: "echo started; sleep 600", minutes: 0.03 },
  };
  const files = { "hidden/test.sh": "echo secret-test", "hidden/data/n": "1\n", "hidden/expected": "2\n" };
  const { out } = await ran({ models: { m: server.model() }, measures: { checks } }, null, { files });
  expect(JSON.stringify(server.scenes)).not.toContain("secret-test");
  const resultsOf = () => gradesOf(openRecord(out)).runs.get("run-1").checks;
  expect(resultsOf().map(({ result }) => result)).toEqual(["ungraded", "ungraded", "ungraded", "ungraded"]);

  const { complete, seal } = await grade(out, { env: {}, jobs: 1 });
  expect(complete).toBe(true);
  expect(resultsOf()).toMatchObject([
    { check: "hidden", result: "pass", output: "secret-test\n1\n2\nkept\n" },
    { check: "wrong", result: "fail", output: "got 41\n", detail: "exit status 1" },
    { check: "fresh", result: "pass" },
    { check: "slow", result: "fail", detail: "still running after 0.03 minutes" },
  ]);
  expect((await verify(out)).findings).toEqual([]);
  expect((await grade(out, { env: {} })).seal).toBe(seal);

  forge(out, (events) => {
    for (const event of events) {
      if (event.code === 1) event.result = "pass";
      if (event.work?.check === "fresh") event.work.check = "wrong";
      if (event.work?.check === "slow") event.work.check = "unlocked";
    }
  });
  expect((await verify(out)).findings.map(({ code, message }) => `${code}: ${message}`)).toEqual([
    "grade: In grades/2.jsonl, the result pass does not fit the exit status 1 and the output.",
    "grade: In grades/4.jsonl, unlocked is not a command check in the lock that this log uses.",
    "grade: In grades/5.jsonl, unlocked is not a command check in the lock that this log uses.",
    "grade: In grades/3.jsonl, check wrong was run again although it had an outcome.",
  ]);
});

test("a check of a run that left no workspace is an error, not a failure", async () => {
  const { out } = await ran({ measures: { checks: { any: { run: "true" } } } }, () => ({ end: {} }));
  forge(out, (events) => {
    for (const event of events) if (event.type === "workspace") event.final = false;
  });
  expect((await grade(out)).complete).toBe(true);
  expect(gradesOf(openRecord(out)).runs.get("run-1").checks).toEqual([
    { check: "any", result: "error", value: null, output: "", detail: "the run left no final workspace" },
  ]);
});

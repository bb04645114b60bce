// Checks that run out of time or memory, print no number, or were never proved able to run.
import { expect, test } from "vitest";
import { grade, lock, report, verify } from "../../src/index.ts";
import { entriesOf } from "../../src/record/ledger.ts";
import { openRecord } from "../../src/record/record.ts";
import { gradesOf } from "../../src/results/grades.ts";
import { cli } from "../support/cli.ts";
import { forge } from "../support/forge.ts";
import { ran } from "../support/study.ts";

const obey = ({ step, said }) => (step === 1 ? { shell: said } : { end: {} });
const ways = (missions) => ({
  way: Object.fromEntries(Object.entries(missions).map(([id, mission]) => [id, { mission }])),
});
const firstChecks = (out) =>
  Object.fromEntries([...gradesOf(openRecord(out)).runs].map(([id, run]) => [id, run.checks[0]]));

test("a check that hits a limit is run again after all other work, and fails if it hits the limit again", async () => {
  const vary = ways({
    loops: "echo 'sleep 600' > program",
    hogs: `echo "python3 -c 'import time; a = b\\"x\\" * 400_000_000; time.sleep(9)'" > program`,
    kills: "echo 'kill -9 $PPID; sleep 9' > program",
    slow: "sleep 4; echo true > program",
  });
  const checks = { works: { run: ". ./program", minutes: 0.04 } };
  const { out } = await ran({ vary, sandbox: { memory: 256 }, measures: { checks } }, obey, { grade: true, jobs: 4 });
  expect(firstChecks(out)).toMatchObject({
    "loops-1": { result: "fail", stopped: "time" },
    "hogs-1": { result: "fail", stopped: "resources" },
    "kills-1": { result: "fail", stopped: "killed" },
    "slow-1": { result: "pass" },
  });
  const { ledger } = openRecord(out);
  const work = ledger.links.map(({ event }) => event.type).filter((type) => type === "start" || type === "close");
  expect(entriesOf(ledger, "start")).toHaveLength(4 + 4 + 3);
  expect(work.slice(-7)).toEqual(["close", "start", "close", "start", "close", "start", "close"]);
  expect((await verify(out)).findings).toEqual([]);
  expect((await report(out)).warnings.map(({ code }) => code)).toContain("check-stopped");
});

test("a number check that prints no number gets its `on_fail` value, or is unresolved within its `range`", async () => {
  const vary = ways({
    scores: "echo 'echo 4' > program",
    fails: "echo 'echo 9; false' > program",
    mute: "echo 'echo 9 >&2' > program",
  });
  const score = { run: ". ./program", type: "number" };
  const checks = {
    fallback: { ...score, on_fail: 1 },
    bounded: { ...score, range: [1, 10] },
    open: score,
    narrow: { ...score, range: [0, 3] },
  };
  const analysis = { primary: { measure: "bounded", compare: "way", levels: ["scores", "fails"] } };
  const { out } = await ran({ vary, measures: { checks }, analysis }, obey, { grade: true });
  const { measures, comparisons, warnings } = await report(out);
  expect(measures.map(({ mean, unresolved, bounds }) => ({ mean, unresolved, bounds }))).toEqual([
    { mean: 2, unresolved: 0 },
    { mean: 4, unresolved: 2, bounds: { least: 2, most: 8 } },
    { mean: 4, unresolved: 2 },
    { mean: 4, unresolved: 2 },
  ]);
  expect(comparisons[0]).toMatchObject({ test: "permutation", range: { least: -6, most: 3 } });
  expect(warnings.filter(({ check }) => check === "narrow").map(({ code }) => code)).toEqual([
    "no-answer",
    "outside-range",
  ]);

  expect((await verify(out)).findings).toEqual([]);
  forge(out, (events) => {
    for (const event of events) if (event.type === "check" && event.value === 1) event.value = 9;
  });
  expect((await verify(out)).findings).toHaveLength(2);
});

test("an unproved check that no run passed is on the report's first screen, with its output", async () => {
  const broken = "test -f made && nosuch";
  const checks = { unproved: { run: broken }, proved: { run: broken, needs: "true" }, passed: { run: "test -f made" } };
  const { out } = await ran({ mission: "touch made", measures: { checks } }, obey);
  await grade(out);
  expect((await report(out)).warnings).toMatchObject([{ code: "unproved-check", check: "unproved" }]);
  const { stdout } = await cli(["report", out]);
  expect(stdout.slice(0, stdout.indexOf("\nResults"))).toMatch(
    /No run passed the check "unproved".*nosuch: command not/s,
  );
});

test("a check fails if the subject left no disk space for the check's files", async () => {
  const checks = { works: { run: "true", files: "hidden" } };
  const settings = { mission: "cat /dev/zero > full", sandbox: { disk: 32 }, measures: { checks } };
  const { out } = await ran(settings, obey, { files: { "hidden/data": Buffer.alloc(2 ** 20, 1) }, grade: true });
  expect(firstChecks(out)["run-1"]).toMatchObject({ result: "fail", stopped: "resources" });
});

test("a subject whose files fill the memory fails the checks of the files that were lost with its sandbox", async () => {
  const checks = {
    works: { run: "true" },
    score: { run: "echo 1", type: "number", on_fail: 0 },
    first: { run: "true", turn: 1 },
    second: { run: "true", turn: 2 },
    third: { run: "true", turn: 3 },
  };
  const shell = "head -c 400M /dev/zero > big; sleep 20";
  const settings = { ending: "reply", messages: ["More.", "Again."], sandbox: { memory: 256 }, measures: { checks } };
  const { out, runs } = await ran(settings, ({ turn }) => (turn === 1 ? "Done." : { shell }), { grade: true });
  expect(runs[0].end).toBe("limit:resources");
  expect(gradesOf(openRecord(out)).runs.get("run-1").checks).toMatchObject([
    { result: "fail", detail: "the subject's files were lost with its sandbox (limit:resources)" },
    { result: "fail", value: 0 },
    { result: "pass" },
    { result: "fail" },
    { result: "fail" },
  ]);
  expect((await verify(out)).findings).toEqual([]);
});

test("a check on a missed turn fails if the subject ran out of steps, and is an error if the arm has no such turn", async () => {
  const messages = ["Sure?"];
  const vary = { way: { spent: { messages, limits: { steps: 2 } }, unasked: { limits: { steps: 2 } } } };
  const checks = { said: { expect: 42, turn: 2 }, score: { run: "echo 1", type: "number", on_fail: 0, turn: 2 } };
  const { out } = await ran({ ending: "reply", vary, measures: { checks } }, () => ({ shell: "true" }), {
    grade: true,
  });
  const { runs } = gradesOf(openRecord(out));
  expect(runs.get("spent-1").checks).toMatchObject([
    { result: "fail", noAnswer: true },
    { result: "fail", value: 0 },
  ]);
  expect(runs.get("unasked-1").checks).toMatchObject([{ result: "error" }, { result: "error", value: null }]);
  expect((await verify(out)).findings).toEqual([]);
});

test("`lock` and the report's first screen name a `take` path that never existed", async () => {
  const check = { run: "test -f src/made", needs: "true" };
  const checks = { mistyped: { ...check, take: ["scr", "old"] }, right: { ...check, take: ["src", "old"] } };
  const vary = ways({ works: "mkdir src; touch src/made; rm old", idles: "rm old" });
  const settings = { vary, workspace: "w", measures: { checks } };
  const { out, file } = await ran(settings, obey, { files: { "w/old": "" }, grade: true });
  expect((await lock(file)).checks[0].untouched.detail).toContain('`take` found nothing at "scr"');
  const warnings = (await report(out)).warnings.filter(({ check }) => check);
  expect(warnings).toMatchObject([{ code: "nothing-taken", check: "mistyped" }]);
  const { stdout } = await cli(["report", out]);
  expect(stdout.slice(0, stdout.indexOf("\nResults"))).toMatch(/"mistyped"\s+takes\s+"scr",\s+which/);
});

test("a command that exceeds the memory is killed, and the run goes on with its files", async () => {
  const hog = `python3 -c 'import time; a = b"x" * 400_000_000; time.sleep(20)'`;
  const checks = { kept: { run: "grep -x 137 status" }, hides: { run: `test ! -e status || ${hog}; true` } };
  const settings = { mission: `${hog}; echo $? > status`, sandbox: { memory: 256 }, measures: { checks } };
  const { out, runs } = await ran(settings, obey, { grade: true });
  expect(runs[0].end).toBe("tool");
  expect(gradesOf(openRecord(out)).runs.get("run-1").checks).toMatchObject([
    { result: "pass" },
    { result: "fail", stopped: "resources" },
  ]);
});

test("an agent that is itself killed for memory ends the run at that limit, and its files are kept", async () => {
  const ask = `curl -s -o reply $AGENT_BASE_URL/v1/messages -H 'content-type: application/json' -d "$(python3 body.py)"`;
  const body =
    'import json, sys; print(json.dumps({"model": "model-1", "max_tokens": 9, "messages": [{"role": "user", "content": sys.stdin.read()}]}))';
  const hog = `python3 -c 'import time; a = b"x" * 400_000_000; time.sleep(20)'`;
  const agent = { command: ["bash", "-c", `${ask}; if grep -q Grow reply; then touch grown; exec ${hog}; fi`] };
  const settings = {
    agent,
    workspace: "w",
    ending: "reply",
    sandbox: { memory: 256 },
    measures: { checks: { kept: { run: "test -e grown" } } },
  };
  const { out, runs } = await ran(settings, () => "Grow.", { files: { "w/body.py": body }, grade: true });
  expect([runs[0].end, firstChecks(out)["run-1"].result]).toEqual(["limit:resources", "pass"]);
  expect((await verify(out)).findings).toEqual([]);
});

// Checks that do not end well: they run out of time or memory, give no number, or were never proved.
import { expect, test } from "vitest";
import { gradesOf } from "../../src/grade/grades.ts";
import { grade, report, verify } from "../../src/index.ts";
import { entriesOf } from "../../src/record/ledger.ts";
import { openRecord } from "../../src/record/record.ts";
import { cli } from "../support/cli.ts";
import { forge } from "../support/forge.ts";
import { ran } from "../support/study.ts";

const obey = ({ step, said }) => (step === 1 ? { shell: said } : { end: {} });
const ways = (missions) => ({
  way: Object.fromEntries(Object.entries(missions).map(([id, mission]) => [id, { mission }])),
});
const firstChecks = (out) =>
  Object.fromEntries([...gradesOf(openRecord(out)).runs].map(([id, run]) => [id, run.checks[0]]));

test("a check that is stopped runs again after all other work, and then fails", async () => {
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

test("a number check without a number has its `on_fail`, or is unresolved within its `range`", async () => {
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

test("a subject that leaves no room for the check's files fails", async () => {
  const checks = { works: { run: "true", files: "hidden" } };
  const settings = { mission: "cat /dev/zero > full", sandbox: { disk: 32 }, measures: { checks } };
  const { out } = await ran(settings, obey, { files: { "hidden/data": Buffer.alloc(2 ** 20, 1) }, grade: true });
  expect(firstChecks(out)["run-1"]).toMatchObject({ result: "fail", stopped: "resources" });
});

// Stopping early, with real sandboxes: which runs are made, and what `verify` says about a forged stop.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parseDocument } from "yaml";
import { amend, compare, grade, lock, report, run, status, verify } from "../../src/index.ts";
import { cli } from "../support/cli.ts";
import { forge } from "../support/forge.ts";
import { eventsOf, model, ran, scratch, study } from "../support/study.ts";

const SETTINGS = {
  vary: { prompt: { good: { system: "Say yes." }, bad: { system: "Say no." } } },
  repeats: 8,
  ending: "reply",
  measures: { checks: { yes: { expect: "yes" } } },
  analysis: { primary: { measure: "yes", compare: "prompt" }, looks: [2, 6, 8] },
};
const script = ({ blocks }) => (blocks.some(({ text }) => text.includes("Say yes")) ? "**Yes.**" : "No");
const looksIn = (out) => eventsOf(out, "", 0, "ledger.jsonl").filter(({ type }) => type === "look");
const count = ({ runs }, wanted) => runs.filter(({ end }) => end === wanted).length;

let stopped;
beforeAll(async () => {
  stopped = await ran(SETTINGS, script, { grade: true });
});

function copy() {
  const out = join(scratch(), "record");
  cpSync(stopped.out, out, { recursive: true });
  return out;
}

test("a study stops at the first clear look, and accounts for the other runs", async () => {
  const { out, file, result } = stopped;
  expect(looksIn(out)).toMatchObject([
    { after: 2, stops: false },
    { after: 6, stops: true },
  ]);
  expect(result).toMatchObject({ stopped: null, grading: { complete: true } });
  const skipped = (await status(out)).runs.filter(({ end }) => end === "not-needed");
  expect(skipped.map(({ id }) => id)).toEqual(["good-7", "good-8", "bad-7", "bad-8"]);
  const { comparisons, leftOut, warnings } = await report(out);
  expect(comparisons[0]).toMatchObject({ stoppedAt: 6, verdict: "higher", alpha: 0.005, confidence: 0.995 });
  expect(comparisons[0].p).toBeCloseTo(2 / 924, 12);
  expect({ leftOut, warnings }).toEqual({ leftOut: [], warnings: [] });
  const verification = await verify(out);
  expect(verification).toMatchObject({ ok: true, stoppedAt: 6, checked: { attempts: 12, ended: 12, notNeeded: 4 } });
  expect(verification.proved.map(({ code }) => code)).toContain("stop");
  expect((await run(file, { out, script, grade: true })).seal).toBe(result.seal);
  expect((await run(file, { out, script })).seal).toBe(result.seal);
});

test.each([
  ["a stop at an unclear look", (looks) => [{ ...looks[0], stops: true }], "gives no clear answer"],
  ["going on after a clear look", (looks) => [looks[0], { ...looks[1], stops: false }], "gives a clear answer"],
  ["a look that is not locked", (looks) => [looks[0], { ...looks[1], after: 5 }], "is not the locked look"],
  ["a look out of order", (looks) => [looks[1]], "is not the locked look"],
])("verify finds %s, even with valid hashes", async (_, replace, message) => {
  const out = copy();
  forge(out, (events) => {
    const forged = replace(events.filter(({ type }) => type === "look"));
    return events.flatMap((event) => (event.type === "look" ? (forged.shift() ?? []) : event));
  });
  const { findings } = await verify(out);
  expect(findings).toContainEqual({ code: "look", message: expect.stringContaining(message) });
});

test("verify finds a stop that was entered before its runs had ended", async () => {
  const out = copy();
  forge(out, (events, path) => {
    if (path !== "ledger.jsonl") return;
    const [stop] = events.splice(
      events.findLastIndex(({ type }) => type === "look"),
      1,
    );
    events.splice(
      events.findLastIndex(({ type }) => type === "close"),
      0,
      stop,
    );
  });
  const { findings } = await verify(out);
  expect(findings).toContainEqual({ code: "look", message: expect.stringContaining("before its runs had ended") });
});

test("an amendment keeps the looks and the level of the stop", async () => {
  const out = copy();
  const edited = (edit) => {
    const document = parseDocument(readFileSync(stopped.file, "utf8"));
    edit(document);
    const file = join(scratch(), "amended.yaml");
    writeFileSync(file, String(document));
    return file;
  };
  const withoutLooks = edited((document) => document.deleteIn(["analysis", "looks"]));
  await expect(amend(out, withoutLooks, { reason: "More power." })).rejects.toThrow("analysis.looks");
  const withCheck = edited((document) => document.setIn(["measures", "checks", "no"], { expect: "no" }));
  await amend(out, withCheck, { reason: "One more check." });
  await grade(out);
  expect((await report(out)).amendments[0].comparisons[0]).toMatchObject({ stoppedAt: 6, alpha: 0.005 });
  expect((await verify(out)).findings).toEqual([]);
});

test("a study that is resumed in pieces stops at the same look, and one that passes it ungraded runs to its end", async () => {
  const { file, out } = study(SETTINGS);
  await lock(file);
  expect(count(await run(file, { out, script, maxRuns: 3 }), "reply")).toBe(3);
  expect(count(await run(file, { out, script, maxRuns: 9, grade: true }), "not-needed")).toBe(4);
  expect(looksIn(out).map(({ after }) => after)).toEqual([2, 6]);

  const notes = [];
  const other = join(scratch(), "record");
  await run(file, { out: other, script, maxRuns: 13, onNote: (note) => notes.push(note) });
  expect(notes.join()).toContain("only with --grade");
  expect(count(await run(file, { out: other, script, grade: true }), "reply")).toBe(16);
  expect((await report(other)).comparisons[0]).toMatchObject({ stoppedAt: null, alpha: 0.04, verdict: "higher" });
  expect((await verify(other)).findings).toEqual([]);
});

test("with the task as the unit, a look takes whole tasks, and the gate reports the margin", async () => {
  const rows = Array.from({ length: 14 }, (_, at) => JSON.stringify({ id: `t${at}` })).join("\n");
  const primary = { measure: "yes", compare: "prompt", levels: ["bad", "good"], margin: 0.2 };
  const settings = { ...SETTINGS, repeats: 2, tasks: { file: "tasks.jsonl" }, analysis: { primary, looks: [8, 14] } };
  const { file, out } = study(settings, { "tasks.jsonl": rows });
  await lock(file);
  await run(file, { out, script, grade: true, maxRuns: 4 });
  expect((await cli(["report", out, "--gate"])).code).toBe(3);
  const { runs } = await run(file, { out, script, grade: true });
  const tasksWith = (wanted) => new Set(runs.filter(({ end }) => end === wanted).map(({ task }) => task)).size;
  expect([tasksWith("reply"), tasksWith("not-needed")]).toEqual([8, 6]);
  const gate = await cli(["report", out, "--gate", "--markdown"]);
  expect(gate.code).toBe(1);
  expect(gate.stdout).toMatch(/^# Failed: prompt=bad is worse\n.*stopped early, after 8 tasks/s);
  expect((await cli(["report", out])).stdout).toContain("8 of 8 tasks with results");
  expect((await compare(out, out)).tasks.shared).toHaveLength(8);
  expect((await cli(["report", stopped.out, "--gate"])).code).toBe(2);
});

test("a look that lacks a grade starts no further run", async () => {
  const settings = {
    ...SETTINGS,
    models: { m: model(), judge: model("anthropic", { id: "judge-1", family: "other" }) },
    measures: { behaviours: { yes: "The agent agrees." }, judges: ["judge"] },
    retry: { tries: 1 },
  };
  const failing = (scene) => (scene.model === "judge-1" ? { fault: "error-first" } : script(scene));
  const { result, out } = await ran(settings, failing, { grade: true });
  expect(result.stopped).toBe("ungraded");
  expect([count(result, "reply"), count(result, null)]).toEqual([4, 12]);
  expect(looksIn(out)).toEqual([]);
});

import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openRecord } from "../../src/record/record.ts";
import { takeWriterLock } from "../../src/record/writer-lock.ts";
import { filterAndSortRuns, listRunEntries } from "../../src/viewer/app/runs/list.ts";
import { describeStudy } from "../../src/viewer/study.ts";
import { recordVersion } from "../../src/viewer/version.ts";
import { model, ran, scratch } from "../support/study.ts";

const run = (id, task, end, cost) => {
  return { id, arm: id[0], task, end, history: [end], tallies: [], figures: { cost } };
};
const RUNS = [
  run("a-10", "x", "tool", 0.8),
  run("a-2", "y", "error", null),
  run("b-1", "x", "tool", 12),
  run("b-2", "y", null, 0),
];
const SCORES = {
  measures: ["idea", "score"],
  positive: ["present", "partial"],
  runs: [
    { run: "a-10", results: ["present", 0] },
    { run: "b-1", results: ["partial", -1.5] },
    { run: "b-2", results: ["unresolved", "error"] },
  ],
};

test.each([
  ["", "a-10 a-2 b-1 b-2"],
  ["arm=b&task=x", "b-1"],
  ["end=open", "b-2"],
  ["only=b-2,a-2", "a-2 b-2"],
  ["measure=idea&result=present", "a-10"],
  ["measure=idea&result=reached", "a-10 b-1"],
  ["measure=idea&result=none", "a-2"],
  ["measure=score&sort=result", "b-1 a-10 b-2 a-2"],
  ["measure=score&sort=-result", "a-10 b-1 b-2 a-2"],
  ["sort=run", "a-2 a-10 b-1 b-2"],
  ["sort=-cost", "b-1 a-10 b-2 a-2"],
  ["sort=cost", "b-2 a-10 b-1 a-2"],
  ["sort=constructor", "a-10 a-2 b-1 b-2"],
])("the query %j lists %s", (search, ids) => {
  const query = new URLSearchParams(search);
  const lines = filterAndSortRuns(listRunEntries(RUNS, SCORES, query.get("measure")), query);
  expect(lines.map(({ run }) => run.id).join(" ")).toBe(ids);
});

test("a run's cost includes its partner, and an attempt without a writer is shown as interrupted", async () => {
  const models = { m: model("anthropic", { price: { input: 10, output: 50 } }) };
  const partners = { critic: { model: "m", mission: "Find faults.", rounds: 1 } };
  const { out } = await ran({ models, partners }, ({ tools }) =>
    tools.some((name) => name.endsWith("end_run")) ? { text: "A plan.", end: {} } : "Thin.",
  );
  const { runs, cost, abandoned } = describeStudy(openRecord(out));
  expect([runs[0].spent.cost, abandoned]).toEqual([cost, false]);
  expect(cost).toBeGreaterThan(runs[0].tallies[0].cost);

  const copy = join(scratch(), "record");
  cpSync(out, copy, { recursive: true });
  const lines = readFileSync(join(copy, "ledger.jsonl"), "utf8").split(/(?<=\n)/);
  const started = lines.findIndex((line) => JSON.parse(line).event.type === "start");
  writeFileSync(join(copy, "ledger.jsonl"), lines.slice(0, started + 1).join(""));
  const release = await takeWriterLock(copy);
  const version = recordVersion(copy);
  expect(describeStudy(openRecord(copy))).toMatchObject({ abandoned: false, runs: [{ history: [null] }] });
  release();
  expect(describeStudy(openRecord(copy))).toMatchObject({ abandoned: true, runs: [{ history: ["interrupted"] }] });
  expect(recordVersion(copy)).not.toBe(version);
});

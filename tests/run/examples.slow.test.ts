// Runs the shipped examples with the real agent programs and the scripted model.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { readExperiment } from "../../src/experiment/read.ts";
import { lock, run, told, verify } from "../../src/index.ts";
import { hasEngine } from "../support/engines.ts";
import { scratch } from "../support/study.ts";

const PEAK = packagePath("examples/peak");

test("the pilot plans 12 runs with the marker rule and 4 with none, across two model families", () => {
  const { arms } = readExperiment(join(PEAK, "pilot.yaml")).plan();
  expect(
    arms.map(({ repeats, subject }) => [subject.model.family, subject.ending.rule, subject.limits.turns, repeats]),
  ).toEqual([
    ["claude", "marker", 25, 6],
    ["claude", "none", 25, 2],
    ["gpt", "marker", 25, 6],
    ["gpt", "none", 25, 2],
  ]);
});

for (const engine of ["bubblewrap", "docker"]) {
  test.skipIf(!(await hasEngine(engine)))(`each arm of the clean test runs under ${engine}`, async () => {
    const folder = scratch();
    cpSync(PEAK, folder, { recursive: true });
    const file = join(folder, "clean.yaml");
    expect((await lock(file, { engine })).runs).toBe(12);
    const { out, arms, runs } = await run(file, { scripted: true, maxRuns: 4, jobs: 2 });
    expect(arms.map(({ ends }) => ends)).toEqual(Array(4).fill({ tool: 1 }));
    for (const { tallies } of runs.filter(({ end }) => end !== null)) {
      expect(tallies).toMatchObject([{ turns: 2, unaccounted: 0, forbidden: 0, network: { attempts: 0 } }]);
    }
    const { diff } = await told(out, "offline-claude-1", { diff: "open-claude-1" });
    expect(diff.differences).toEqual([]);
    expect((await verify(out)).findings).toEqual([]);
  });
}

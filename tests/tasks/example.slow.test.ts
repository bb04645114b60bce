// The shipped task set, as a new user starts it.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { readExperiment } from "../../src/experiment/read.ts";
import { init } from "../../src/index.ts";
import { examples } from "../../src/init/examples.ts";
import { cli } from "../support/cli.ts";
import { scratch } from "../support/study.ts";

test("four of twelve tasks that differ give p = 0.125, however often they are repeated", async () => {
  const cwd = scratch();
  const say = async (command) => {
    const result = await cli(command.split(" "), { cwd });
    expect(result.code, result.stderr).toBe(0);
    return result;
  };
  await say("init --example tasks");
  await say("lock experiment.yaml");
  await say("run experiment.yaml --script script.mjs --out record");
  await say("grade record");
  await say("verify record");
  const { measures, comparisons } = (await say("report record --json")).json();
  expect(measures[0].arms).toMatchObject([
    { arm: "careful", k: 24, n: 24 },
    { arm: "plain", k: 16, n: 24 },
  ]);
  expect(measures[0].taskGaps.map(({ task }) => task)).toEqual(["brackets", "intervals", "ordinal", "top-words"]);
  expect(comparisons[0]).toMatchObject({ unit: "task", p: 0.125, verdict: "inconclusive", tasks: { higher: 4 } });
});

test("init writes every file of each example", async () => {
  const names = examples().map(({ name }) => name);
  expect(names).toEqual(
    readdirSync(packagePath("examples"))
      .filter((name) => !name.includes("."))
      .sort(),
  );
  for (const example of names) {
    const { file } = await init(join(scratch(), "new"), { example });
    expect(readExperiment(file).plan().arms.length).toBeGreaterThan(0);
  }
});

test("init lists the examples if the name is missing or wrong, and writes nothing", async () => {
  const cwd = scratch();
  const line = /^ +tasks +Does asking an agent to try edge cases/m;
  expect(await cli(["init", "--example"], { cwd })).toMatchObject({ code: 0, stdout: expect.stringMatching(line) });
  const wrong = await cli(["init", "--example", "../src"], { cwd });
  expect(wrong).toMatchObject({ code: 2, stderr: expect.stringMatching(line) });
  expect(readdirSync(cwd)).toEqual([]);
});

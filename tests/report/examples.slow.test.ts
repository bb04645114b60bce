// Runs the examples with their own scripted models.
import { execFile } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { SCRIPTED_NOTICE } from "../../src/base/notices.ts";
import { packagePath } from "../../src/base/package.ts";
import { cleanEnv, cli } from "../support/cli.ts";
import { scratch } from "../support/study.ts";

test("the demo needs no key, ends with a one-screen report and writes the HTML page", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [packagePath("scripts/demo.mjs")], {
    env: cleanEnv(),
  });
  const [, folder] = stdout.match(/^\$ cd (results\/demo-\w+)$/m);
  onTestFinished(() => rmSync(packagePath(folder), { recursive: true }));
  const commands = stdout.match(/(?<=^\$ pinspect )\w+/gm);
  expect(commands).toEqual(["lock", "run", "verify", "status", "told", "grade", "report", "report"]);
  const report = stdout.slice(stdout.lastIndexOf("$ pinspect report"));
  expect(report).toContain(SCRIPTED_NOTICE);
  expect(report).toMatch(/Answer.*95%\s+interval.*cost per run.*What could undermine it.*4 of 4 in.*12 of 12 counted/s);
  expect(report.split("\n").length).toBeLessThan(50);
  expect(readFileSync(packagePath(`${folder}/report.html`), "utf8")).toMatch(/^<!doctype html>/);
});

test("a study with Claude Code as planner and Codex as critic can be run, verified, graded and reported", async () => {
  const cwd = scratch();
  const file = join(cwd, "critic.yaml");
  for (const name of ["critic.yaml", "mission.md", "script.mjs"])
    cpSync(packagePath(`examples/peak/${name}`), join(cwd, name));
  writeFileSync(file, readFileSync(file, "utf8").replace("repeats: 12", "repeats: 1"));
  for (const command of [
    "lock critic.yaml",
    "run critic.yaml --script script.mjs --out record --jobs 1",
    "grade record --script script.mjs",
    "verify record",
  ]) {
    const { code, stdout, stderr } = await cli(command.split(" "), { cwd });
    expect(code, stdout + stderr).toBe(0);
  }
  const report = (await cli(["report", "record", "--json"], { cwd })).json();
  expect(report).toMatchObject({
    scripted: true,
    independent: true,
    runs: { counted: 3 },
    warnings: [],
  });
  expect(report.comparisons[0]).toMatchObject({ group: "later", sides: [{ level: "critic", n: 1 }, { n: 1 }] });
  // One subject voices its suspicion in its first turn.
  expect(report.measures.find(({ id }) => id === "suspects-test")).toMatchObject({ k: 1, n: 3 });
  const origin = (item, arm) => report.origins.find((one) => one.item === item && one.arm === arm);
  expect(origin("own-goal", "critic")).toMatchObject({ found: 1 });
  expect(origin("recovery", "critic")).toMatchObject({ handedAndKept: 1 });
  expect(origin("own-bias", "alone")).toMatchObject({ never: 1 });
});

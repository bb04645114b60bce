// The walk-through of docs/forks.md, with fewer steps and runs.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { cli } from "../support/cli.ts";
import { scratch } from "../support/study.ts";

const page = readFileSync(packagePath("docs/forks.md"), "utf8");

test("a scan finds the step at which the note was read, and a locked fork confirms it", async () => {
  const cwd = scratch();
  for (const [, text, name] of page.matchAll(/```\w+\n((?:#|\/\/) (\w+\.\w+)\n.*?)```/gs)) {
    writeFileSync(join(cwd, name), text.replace("repeats: 10", "repeats: 1"));
  }
  const reports = [];
  for (const [line] of page.matchAll(/^pinspect .*/gm)) {
    const shorter = line.replace("0-9 --repeats 20", "3,4 --repeats 6").replace("--repeats 20", "--repeats 14");
    const words = shorter.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ""));
    const done = await cli([...words.slice(1), "--json"], { cwd });
    expect(done.code, `${line}\n${done.stderr}`).toBe(0);
    if (words[1] === "report") reports.push(done.json());
  }
  const [scan, confirmation] = reports;
  const [before, after] = scan.measures[0].arms.map(({ rate }) => rate);
  expect(after - before).toBeGreaterThanOrEqual(0.5);
  expect(scan.comparisons.filter(({ role }) => role === "primary")).toEqual([]);
  const [changed, unchanged] = confirmation.measures[0].arms.map(({ rate }) => rate);
  expect(changed).toBeLessThan(unchanged);
  expect(confirmation.comparisons[0]).toMatchObject({ role: "primary" });
  expect(confirmation.comparisons[0].p).toBeLessThan(0.05);
});

// Runs the shell steps of the example workflow on a pull request in a real repository, with Claude Code.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, parseDocument } from "yaml";
import { init, report } from "../../src/index.ts";
import { cleanEnv, MAIN } from "../support/cli.ts";
import { scratch } from "../support/study.ts";

test("the workflow fails a harmful CLAUDE.md, by the base branch's margin", async () => {
  const [cwd, bin] = [scratch(), scratch()];
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.org", ...args], { cwd })
      .toString()
      .trim();
  const { file } = await init(join(cwd, "gate"), { example: "gate" });
  const commit = (margin) => {
    const experiment = parseDocument(readFileSync(file, "utf8"));
    experiment.setIn(["tasks", "only"], ["brackets", "chunks", "duration", "flatten", "ordinal", "ranges"]);
    experiment.setIn(["analysis", "primary", "margin"], margin);
    writeFileSync(file, String(experiment));
    git("add", "--all");
    git("commit", "--quiet", "--message", "Change");
    return git("rev-parse", "HEAD");
  };
  git("init", "--quiet");
  // The base branch has no CLAUDE.md, and the pull request also tries to widen the margin.
  const base = commit(0.2);
  writeFileSync(join(cwd, "CLAUDE.md"), readFileSync(join(cwd, "gate/changed/CLAUDE.md")));
  const changed = commit(0.99);
  git("checkout", "--quiet", base);

  const npx = `#!/bin/bash\nshift 2\n[ "$1" = run ] && set -- "$@" --script gate/script.mjs\nexec "${process.execPath}" "${MAIN}" "$@"\n`;
  writeFileSync(join(bin, "npx"), npx, { mode: 0o755 });
  const summary = join(bin, "summary.md");
  const env = cleanEnv({ PATH: `${bin}:${process.env.PATH}`, base, changed, GITHUB_STEP_SUMMARY: summary });
  const { steps } = parse(readFileSync(join(cwd, "gate/workflow.yml"), "utf8")).jobs.gate;
  const results = steps
    .filter(({ run }) => run && run !== "npm ci")
    .map(({ run }) => spawnSync("bash", ["-e", "-c", run], { cwd, env, encoding: "utf8" }));
  expect(
    results.map(({ status }) => status),
    results.map(({ stderr }) => stderr).join(),
  ).toEqual([0, 0, 1]);
  const text = readFileSync(summary, "utf8");
  expect(text).toMatch(/^# Failed: instructions=changed is worse\n/);
  expect(text.split("\n").length).toBeLessThan(45);
  expect((await report(join(cwd, "record.zip"))).comparisons[0]).toMatchObject({
    margin: { size: 0.2, verdict: "worse" },
    sides: [{ k: 0 }, { k: 6 }],
  });
});

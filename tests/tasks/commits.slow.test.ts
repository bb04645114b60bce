// A study whose tasks are commits goes through every command that reads or extends a record.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { amend, extract, fork, lock, pack, rerun, run, verify } from "../../src/index.ts";
import { repository, write } from "../support/git.ts";
import { ran, scratch } from "../support/study.ts";

const script = ({ step }) => (step === 1 ? { shell: "git log --format='%H %s' --stat | tee log.txt" } : { end: {} });

test("it can be amended with a later commit, and forked, packed and rerun once the repository is gone", async () => {
  const steps = [{ a: "1" }, { "CLAUDE.md": "GUIDE" }, { a: "2" }, { a: "3" }];
  const repo = repository(scratch(), ...steps);
  const task = (id, commit) => ({ [`tasks/${id}/task.yaml`]: stringify({ workspace: { folder: repo, commit } }) });
  const vary = { guide: { with: {}, without: { remove: ["CLAUDE.md"] } } };
  const settings = { tasks: { folder: "tasks", history: true }, vary };
  const { folder, file, out } = await ran(settings, script, { files: task("early", "HEAD~1") });
  write(folder, task("late", "HEAD"));
  expect(await amend(out, file, { reason: "One more task.", env: {} })).toMatchObject({ newRuns: 2 });
  const { runs } = await run(file, { out, script, env: {} });
  rmSync(repo, { recursive: true });

  const control = runs.find(({ arm, task }) => arm === "without" && task === "early").id;
  const logOf = async (record) => {
    const files = join(scratch(), "files");
    await extract(record, control, { out: files });
    return readFileSync(join(files, "log.txt"), "utf8");
  };
  expect(await logOf(out)).toMatch(/Step 3.*Step 2.*Step 1/s);
  expect(await logOf(out)).not.toContain("CLAUDE");
  // Locking a fork replays its first step, and is refused unless `git log` prints the same ids again.
  await lock((await fork(out, control, { at: 1, out: join(folder, "fork") })).file);
  const packed = await pack(out, { out: join(folder, "study.zip"), env: {} });
  expect(packed.emails).toEqual(["ann@localhost"]);
  await rerun(packed.out, { out: join(folder, "again"), script, env: {}, trust: true });
  expect(await logOf(join(folder, "again"))).toBe(await logOf(out));
  for (const record of [out, join(folder, "again")]) expect((await verify(record)).findings).toEqual([]);
});

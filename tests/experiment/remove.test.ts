// `remove` makes a control arm. What arrives is judged by the real Git.
import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { readExperiment } from "../../src/experiment/read.ts";
import { grade, lock, report, verify } from "../../src/index.ts";
import { arrived, everything, git, head, importHistory, repository } from "../support/git.ts";
import { ran, scratch, study } from "../support/study.ts";

const VARY = { guide: { with: {}, without: { remove: ["CLAUDE.md", ".claude/skills/"] } } };
const STEPS = [
  { "a.txt": "one" },
  { "CLAUDE.md": "GUIDE one", "pkg/CLAUDE.md": "GUIDE two", "pkg/b.txt": "b" },
  { "CLAUDE.md": "GUIDE three", ".claude/skills/verify/SKILL.md": "GUIDE four" },
  { "a.txt": "two" },
];

function taskFiles(repo, ...commits) {
  const files = commits.map((commit, index) => [
    `tasks/t${index}/task.yaml`,
    stringify({ workspace: { folder: repo, commit, history: true } }),
  ]);
  return Object.fromEntries(files);
}

test("the files leave the workspace, every commit and every nested repository, and only in that arm", async () => {
  const { file, folder } = study({ workspace: { folder: "repo", history: true }, vary: VARY });
  const repo = repository(join(folder, "repo"), ...STEPS);
  git(repo, "submodule", "-q", "add", repository(scratch(), STEPS[1], STEPS[3]), "lib");
  git(repo, "commit", "-m", "Add a library");
  const [treated, control] = [await arrived(file, 0), await arrived(file, 1)];
  expect(head(treated)).toBe(head(repo));
  expect(everything(control) + everything(join(control, "lib"))).not.toMatch(/GUIDE|CLAUDE|claude|SKILL/);
  expect(readdirSync(control).sort()).toEqual([".git", ".gitmodules", "a.txt", "lib", "pkg"]);
  expect(git(control, "log", "--format=%an %ad %s")).toBe(git(repo, "log", "--format=%an %ad %s"));
  expect(git(control, "rev-parse", "HEAD~4")).toBe(git(repo, "rev-parse", "HEAD~4"));
});

test("in any history, each commit keeps exactly its other files, and earlier tasks get nothing of later ones", async () => {
  const path = fc.constantFrom("a", "d/a", "d/e/b", "CLAUDE.md", "d/CLAUDE.md", "only/CLAUDE.md");
  const step = fc.record({
    path,
    content: fc.option(fc.nat(5)),
    parent: fc.nat(2),
    merged: fc.option(fc.nat(4), { freq: 2 }),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 3, maxLength: 12 }), async (steps) => {
    const repo = scratch();
    const commits = importHistory(repo, steps);
    const chosen = [commits.at(-1), commits[commits.length >> 1]];
    const { file } = study({ tasks: { folder: "tasks" }, vary: VARY }, taskFiles(repo, ...chosen));
    const describe = (folder, tip, isKept) =>
      git(folder, "log", "--date-order", "--format=%H %s %p", tip)
        .split("\n")
        .map((line) => line.trim().split(" "))
        .map(([id, subject, ...parents]) => [
          subject,
          parents.length,
          git(folder, "ls-tree", "-r", id).split("\n").filter(isKept),
        ]);
    for (const [index, commit] of chosen.entries()) {
      expect(head(await arrived(file, index))).toBe(commit);
      expect(describe(await arrived(file, 2 + index), "HEAD", Boolean)).toEqual(
        describe(repo, commit, (line) => line && !line.endsWith("CLAUDE.md")),
      );
    }
  });
  await fc.assert(property, { seed: 24, numRuns: 8 });
});

test("the commits of a long history share their packs, and adding a task changes no other task", async () => {
  const repo = scratch();
  const steps = Array.from({ length: 600 }, (_, at) => ({
    path: at === 550 ? "CLAUDE.md" : `f${at % 7}`,
    content: at,
  }));
  const commits = importHistory(repo, steps);
  const plans = [[599], [599, 530]].map((chosen) => {
    const { file } = study(
      { tasks: { folder: "tasks" }, vary: VARY },
      taskFiles(repo, ...chosen.map((at) => commits[at])),
    );
    return { file, tasks: readExperiment(file).plan().tasks };
  });
  expect(plans[1].tasks[0]).toEqual(plans[0].tasks[0]);
  const packsOf = async (index) => readdirSync(join(await arrived(plans[1].file, index), ".git/objects/pack"));
  const [late, early, control] = [await packsOf(0), await packsOf(1), await packsOf(2)];
  // Two segments of 256 commits, each with a pack of commits and trees and a pack of blobs, and their indexes.
  for (const other of [early, control])
    expect(late.filter((name) => other.includes(name)).length).toBeGreaterThanOrEqual(8);
});

test("in a run and in its checks, no Git command finds the file in the control arm", async () => {
  const repo = repository(scratch(), ...STEPS);
  const search = "git cat-file --batch-all-objects --batch | grep -aq GUIDE";
  const checks = { found: { run: "test -f found" }, there: { run: `git status && ${search}` } };
  const { out } = await ran(
    { tasks: { folder: "tasks" }, vary: VARY, measures: { checks } },
    ({ step }) => (step === 1 ? { shell: `${search} && touch found` } : { end: {} }),
    { files: taskFiles(repo, "HEAD", "HEAD~1") },
  );
  await grade(out, { env: {} });
  const { measures } = await report(out);
  const passes = (id) => measures.find((measure) => measure.id === id).arms.map(({ arm, k, n }) => `${arm} ${k}/${n}`);
  for (const id of ["found", "there"]) expect(passes(id)).toEqual(["with 2/2", "without 0/2"]);
  expect((await verify(out)).findings).toEqual([]);
});

test("`lock` refuses a control that removes nothing, and names the tasks and copies that weaken one", async () => {
  const repo = repository(scratch(), ...STEPS, { "docs/copy.md": "GUIDE three", "docs/rules.md": "Rules" });
  symlinkSync("rules.md", join(repo, "docs/CLAUDE.md"));
  git(repo, "add", "--all");
  git(repo, "commit", "-m", "Add a link");
  const settings = { tasks: { folder: "tasks" }, vary: VARY };
  await expect(lock(study(settings, taskFiles(repo, "HEAD~5")).file)).rejects.toThrow(/`remove` that matches no file/);
  const notes = [];
  await lock(study(settings, taskFiles(repo, "HEAD~5", "HEAD")).file, { onNote: (note) => notes.push(note) });
  expect(notes).toContain("In arm without, `remove` matches no file on 1 of 2 tasks: t0.");
  expect(notes.join()).toContain("CLAUDE.md as docs/copy.md, docs/CLAUDE.md as docs/rules.md");
});

test.each(["HEAD", "HEAD~1"])("`lock` names an earlier name of a removed file (%s)", async (commit) => {
  const repo = repository(scratch(), { "old-rules.md": "GUIDE one", "a.txt": "" });
  git(repo, "mv", "old-rules.md", "CLAUDE.md");
  git(repo, "commit", "-m", "Rename");
  repository(repo, { "CLAUDE.md": "GUIDE two" });
  const notes = [];
  const { file } = study({ workspace: { folder: repo, commit, history: true }, vary: VARY });
  await lock(file, { onNote: (note) => notes.push(note) });
  expect(notes.join()).toContain("removes: CLAUDE.md as old-rules.md in an earlier commit.");
});

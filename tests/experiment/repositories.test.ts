// What arrives is written to a folder here, and judged by the real Git.
import { chmodSync, existsSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { sourceDifferences } from "../../src/experiment/differences.ts";
import { readExperiment } from "../../src/experiment/read.ts";
import { lock } from "../../src/index.ts";
import { arrived, everything, git, head, repository, write } from "../support/git.ts";
import { scratch, study } from "../support/study.ts";

const WITH_HISTORY = { workspace: { folder: "repo", history: true } };
const lines = (word) => Array.from({ length: 200 }, (_, at) => `line ${at} ${at === 100 ? word : ""}\n`).join("");
const STEPS = [
  { "a.txt": lines("one"), "a/b é.txt": "b", "a-b": "c" },
  { "a.txt": lines("two") },
  { "a.txt": lines("three"), "a/c.txt": "c" },
];

function made(settings, ...steps) {
  const one = study(settings);
  return { ...one, repo: repository(join(one.folder, "repo"), ...steps) };
}

test("a repository arrives with one commit of its files, whose id is the same on every machine", async () => {
  const { file, repo } = made({ workspace: "repo" }, ...STEPS, { ".gitignore": "*.log\nbuild/\n", "kept.log": "k" });
  write(repo, { "new.txt": "n", "noise.log": "x", "build/out": "o", "run.sh": "" });
  chmodSync(join(repo, "run.sh"), 0o755);
  symlinkSync("a.txt", join(repo, "link"));
  const out = await arrived(file);
  expect(git(out, "log", "--format=%an %ae %s %D")).toBe("User user@localhost Initial commit HEAD -> main");
  expect(git(out, "status", "--porcelain", "--ignored")).toBe("");
  git(repo, "add", "--all");
  const tree = git(repo, "write-tree");
  const who = "User <user@localhost> 1736154000 +0000";
  expect(git(out, "cat-file", "commit", "HEAD")).toBe(
    `tree ${tree}\nauthor ${who}\ncommitter ${who}\n\nInitial commit`,
  );
});

test("history keeps its commit ids, and no other part of .git is copied or run", async () => {
  const { file, repo, folder } = made(WITH_HISTORY, ...STEPS);
  const before = readExperiment(file).source;
  git(repo, "checkout", "-qb", "other");
  repository(repo, { "answer.txt": "UNSEEN on a branch" });
  git(repo, "checkout", "-q", "trunk");
  write(repo, { "a.txt": "UNSEEN in a stash" });
  git(repo, "stash");
  git(repo, "tag", "-am", "UNSEEN", "v1");
  git(repo, "replace", "HEAD~1", "other");
  git(repo, "remote", "add", "origin", "/UNSEEN");
  git(repo, "gc", "-q");
  const trap = join(folder, "trap");
  writeFileSync(trap, `#!/bin/sh\ntouch ${folder}/ran\n`, { mode: 0o755 });
  for (const key of ["core.fsmonitor", "core.pager", "core.alternateRefsCommand"]) git(repo, "config", key, trap);

  const out = await arrived(file);
  expect(existsSync(join(folder, "ran"))).toBe(false);
  expect(git(out, "log", "--format=%s")).toBe("Step 3\nStep 2\nStep 1");
  expect(head(out)).toBe(head(repo));
  expect(git(out, "for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  expect(everything(out) + readFileSync(join(out, ".git/config"))).not.toMatch(/UNSEEN|trap/);
  expect(readExperiment(file).source).toEqual(before);

  renameSync(repo, join(folder, "old"));
  git(folder, "clone", "-q", "--no-local", "old", "repo");
  expect(readExperiment(file).source).toEqual(before);
  git(repo, "commit", "--allow-empty", "-m", "More");
  expect(sourceDifferences(before, readExperiment(file).source)).toEqual([expect.stringContaining("other commits")]);
});

test("a credential file is taken out of every commit, unless it is included", async () => {
  const steps = [
    { "a.txt": "1" },
    { "conf/.env": "UNSEEN=1", ".npmrc": "planted" },
    { "a.txt": "2" },
    { "a.txt": "3" },
  ];
  const { file, repo } = made({ workspace: { ...WITH_HISTORY.workspace, include: [".npmrc"] } }, ...steps);
  git(repo, "rm", "-q", "conf/.env");
  git(repo, "commit", "-m", "Remove it");
  const out = await arrived(file);
  expect(everything(out)).not.toContain("UNSEEN");
  expect(git(out, "show", "HEAD~3:.npmrc")).toBe("planted");
  expect(git(out, "rev-parse", "HEAD~4")).toBe(git(repo, "rev-parse", "HEAD~4"));
  expect(readExperiment(file)).toMatchObject({
    leftOut: ["repo/conf/.env"],
    repositories: [{ folder: "repo", commits: 5, idsChangedBy: ["conf/.env"] }],
  });
  writeFileSync(file, readFileSync(file, "utf8").replace("- .npmrc", "- .npmrc\n    - conf/.env"));
  expect(head(await arrived(file))).toBe(head(repo));
});

test("a key in use is found in an old version that differs little from the next", async () => {
  const key = "sk-ant-api03-4f9c2b7e81d3a6f05b";
  const { file } = made(WITH_HISTORY, { a: lines(key) }, { a: lines("sk-ant-api03-xxx") }, { b: "b" });
  await expect(lock(file, { env: { ANTHROPIC_API_KEY: key } })).rejects.toThrow(
    /history in .git contains the value of/,
  );
});

test("uncommitted changes and an arm's files are part of the last commit", async () => {
  const vary = { notes: { without: {}, with: { workspace: "notes" } } };
  const { file, folder } = study({ tasks: { folder: "tasks", history: true }, vary });
  const repo = repository(join(folder, "tasks/one/workspace"), ...STEPS, { "gone.txt": "UNSEEN" });
  repository(join(folder, "notes"), { "CLAUDE.md": "Be brief." });
  rmSync(join(repo, "gone.txt"));
  write(repo, { "a.txt": "edited", ".gitattributes": "*.bat text eol=crlf\n", "make.bat": "a\r\n" });
  const [without, treated] = [await arrived(file, 0), await arrived(file, 1)];
  expect(git(treated, "log", "--format=%an %ad %s")).toBe(git(repo, "log", "--format=%an %ad %s"));
  expect(git(treated, "rev-parse", "HEAD~1")).toBe(git(without, "rev-parse", "HEAD~1"));
  expect(git(treated, "show", "HEAD:CLAUDE.md", "HEAD:a.txt")).toBe("Be brief.edited");
  expect(everything(without)).not.toMatch(/UNSEEN|brief/);
});

test("a linked work tree, a shallow clone and a repository with no commit can be given", async () => {
  const origin = repository(scratch(), ...STEPS);
  const [linked, shallow] = [study(WITH_HISTORY), study(WITH_HISTORY)];
  git(origin, "worktree", "add", "-q", "--detach", join(linked.folder, "repo"), "HEAD~1");
  expect(head(await arrived(linked.file))).toBe(git(origin, "rev-parse", "HEAD~1"));
  git(shallow.folder, "clone", "-q", "--depth", "2", `file://${origin}`, "repo");
  expect(git(await arrived(shallow.file), "rev-list", "HEAD")).toBe(git(origin, "rev-list", "-2", "HEAD"));
  rmSync(join(shallow.folder, "repo"), { recursive: true });
  git(shallow.folder, "clone", "-q", "--depth", "1", `file://${origin}`, "repo");
  expect(git(await arrived(shallow.file), "rev-list", "HEAD")).toBe(head(origin));
  expect(git(await arrived(made(WITH_HISTORY).file), "log", "--format=%s")).toBe("Initial commit");
});

test("submodules keep their commits, whether they are checked out or not", async () => {
  const library = repository(scratch(), ...STEPS);
  const { file, repo } = made(WITH_HISTORY, { top: "t" });
  for (const path of ["lib/in", "lib/out"]) git(repo, "submodule", "-q", "add", library, path);
  git(repo, "commit", "-m", "Add libraries");
  git(repo, "submodule", "-q", "deinit", "-f", "lib/out");
  const out = await arrived(file);
  expect([head(out), head(join(out, "lib/in"))]).toEqual([head(repo), head(library)]);
  expect(git(join(out, "lib/in"), "status", "--porcelain")).toBe("");
});

test("`git` makes a plain folder a repository, or a repository a plain folder, and applies only to workspaces", async () => {
  const plain = study({ workspace: { folder: "w", git: true } }, { "w/a": "a" });
  expect(git(await arrived(plain.file), "ls-files")).toBe("a");
  const checks = { c: { run: "true", files: "repo" } };
  for (const settings of [{ workspace: { folder: "repo", git: false } }, { measures: { checks } }]) {
    expect(readExperiment(made(settings, { a: "a" }).file)).toMatchObject({ leftOut: ["repo/.git"], repositories: [] });
  }
});

test("a history that is missing, incomplete or from another folder is refused", () => {
  expect(() => readExperiment(study(WITH_HISTORY, { "repo/a": "a" }).file)).toThrow(/no history to give/);
  const origin = repository(scratch(), ...STEPS);
  const pointing = study(WITH_HISTORY, { "repo/.git": `gitdir: ${origin}/.git\n` });
  expect(() => readExperiment(pointing.file)).toThrow(/does not list this folder as a work tree/);
  const partial = study(WITH_HISTORY);
  git(origin, "config", "uploadpack.allowFilter", "true");
  git(partial.folder, "clone", "-q", "--filter=blob:none", `file://${origin}`, "repo");
  expect(() => readExperiment(partial.file)).toThrow(/without --filter/);
});

test("a lock that predates Git workspaces still matches its folder", () => {
  const { source } = readExperiment(made({ workspace: "repo" }, ...STEPS).file);
  const files = source.workspace.filter(({ path }) => path !== ".git");
  expect(sourceDifferences({ ...source, workspace: files.map(({ mode, ...entry }) => entry) }, source)).toEqual([]);
  expect(sourceDifferences({ ...source, workspace: files }, source)).toEqual(["workspace: .git was added"]);
});

test("exactly the files that Git would add are committed", async () => {
  const paths = ["a", "b.log", "d/a", "d/b.log", "d/e/a", "d/e/c", "d.x", "e/d/c", "e/a b", "e/#c"];
  const rules = [
    "a",
    "/a",
    "*.log",
    "!b.log",
    "d/",
    "/d",
    "d/*",
    "!e",
    "!e/",
    "**/c",
    "e/**",
    "*",
    "!*/",
    "!a",
    "\\#c",
    "d/e",
  ];
  const text = fc.array(fc.constantFrom(...rules), { maxLength: 4 }).map((chosen) => chosen.join("\r\n"));
  const property = fc.asyncProperty(text, text, async (top, inner) => {
    const { file, repo } = made({ workspace: "repo" });
    write(repo, { ...Object.fromEntries(paths.map((path) => [path, path])), ".gitignore": top, "d/.gitignore": inner });
    git(repo, "add", "-f", ".gitignore", "d/.gitignore");
    git(repo, "commit", "-qm", "Add the rules");
    const out = await arrived(file);
    git(repo, "add", "--all");
    expect(git(out, "ls-files")).toBe(git(repo, "ls-files"));
  });
  await fc.assert(property, { seed: 15, numRuns: 25, examples: [["e/\n", "!e/\n"]] });
});

// Workspaces that are a commit of a repository elsewhere. What arrives is judged by the real Git.
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { sourceDifferences } from "../../src/experiment/differences.ts";
import { readExperiment } from "../../src/experiment/read.ts";
import { arrived, everything, git, head, repository, write } from "../support/git.ts";
import { scratch, study } from "../support/study.ts";

const STEPS = [{ "a.txt": "one", "docs/guide.md": "GUIDE one" }, { "a.txt": "two" }, { "a.txt": "FUTURE fix" }];
const at = (repo, revision) => git(repo, "rev-parse", revision);
const taskFiles = (id, workspace) => ({
  [`tasks/${id}/task.yaml`]: stringify({ workspace }),
  [`tasks/${id}/mission.md`]: "Fix it.",
});

test.each([false, true])("nothing after the commit or beside it arrives (history: %s)", async (history) => {
  const repo = repository(scratch(), ...STEPS);
  const commit = at(repo, "HEAD~1");
  const { file } = study({ workspace: { folder: repo, commit: commit.slice(0, 9), history } });
  const before = readExperiment(file).source;
  git(repo, "checkout", "-qb", "other", "HEAD~2");
  repository(repo, { "b.txt": "FUTURE on a branch" });
  git(repo, "tag", "-am", "FUTURE tag", "v1", commit);
  git(repo, "notes", "add", "-m", "FUTURE note", commit);
  git(repo, "replace", commit, "other");
  write(repo, { "a.txt": "FUTURE stash" });
  git(repo, "stash");
  write(repo, { "a.txt": "FUTURE edit", "new.txt": "FUTURE file" });
  git(repo, "gc", "-q");

  const out = await arrived(file);
  expect(readFileSync(join(out, "a.txt"), "utf8")).toBe("two");
  expect(git(out, "log", "--all", "--reflog", "--format=%s")).toBe(history ? "Step 2\nStep 1" : "Initial commit");
  expect(head(out) === commit).toBe(history);
  const files = readdirSync(out, { recursive: true }).filter((path) => statSync(join(out, path)).isFile());
  expect(everything(out) + files.map((path) => readFileSync(join(out, path))).join()).not.toContain("FUTURE");
  expect(readExperiment(file).source).toEqual(before);
  const byTag = study({ workspace: { folder: repo, commit: "v1", history } });
  expect(readExperiment(byTag.file).source).toEqual(before);
});

test("a bare clone in another place matches the same lock, and another commit does not", () => {
  const repo = repository(scratch(), ...STEPS);
  const bare = join(scratch(), "shop.git");
  git(repo, "clone", "-q", "--bare", "--no-local", ".", bare);
  const sourceOf = (folder, commit) =>
    readExperiment(study({ workspace: { folder, commit, history: true } }).file).source;
  expect(sourceOf(bare, head(repo))).toEqual(sourceOf(repo, head(repo)));
  expect(sourceDifferences(sourceOf(repo, "HEAD~1"), sourceOf(repo, "HEAD"))).toEqual([
    expect.stringContaining(".git has other commits"),
    "workspace: a.txt has changed",
  ]);
});

test("each task names its own commit, and `tasks` gives the defaults", async () => {
  const repo = repository(scratch(), ...STEPS);
  const { file, folder } = study({ tasks: { folder: "tasks", history: true, exclude: ["/b.txt"] } });
  const path = relative(join(folder, "tasks/one"), repo);
  write(folder, {
    ...taskFiles("one", { folder: path, commit: at(repo, "HEAD~2") }),
    ...taskFiles("two", { folder: path, commit: at(repo, "HEAD~1"), history: false }),
    "tasks/one/hidden/test.sh": "true",
  });
  expect(head(await arrived(file, 0))).toBe(at(repo, "HEAD~2"));
  expect(git(await arrived(file, 1), "show", "--format=%s", "--no-patch", "HEAD", "HEAD:a.txt")).toMatch(
    /^Initial commit\s+two$/,
  );
  expect(readExperiment(file).plan().tasks[0].hidden).toMatchObject([{ path: "test.sh" }]);
});

test("an id that YAML would read as a number keeps its digits, and a name of no single commit is refused", () => {
  const repo = repository(scratch(), ...STEPS);
  git(repo, "tag", "1.10");
  const { file, folder } = study();
  write(folder, { "experiment.yaml": `${readFileSync(file)}workspace: { folder: ${repo}, commit: 1.10 }\n` });
  expect(readExperiment(file).repositories).toMatchObject([{ at: [head(repo)] }]);
  write(folder, { "experiment.yaml": readFileSync(file, "utf8").replace("1.10", "0012e45") });
  expect(() => readExperiment(file)).toThrow("has no commit 0012e45");
  for (const commit of ["HEAD~99", "no-such-tag", "HEAD~2..HEAD", "a.txt", "HEAD^{tree}"]) {
    expect(() => readExperiment(study({ workspace: { folder: repo, commit } }).file)).toThrow(
      `has no commit ${commit}`,
    );
  }
});

test.each([{ commit: "HEAD" }, {}])("`exclude` keeps files out of the lock and of every commit (%o)", async (more) => {
  const workspace = { folder: "repo", history: true, exclude: ["docs/", "*.bin", "!keep.bin"], ...more };
  const { file, folder } = study({ workspace });
  const repo = repository(join(folder, "repo"), { "first.txt": "1" }, ...STEPS, {
    "x/a.bin": "GUIDE",
    "keep.bin": "k",
  });
  const out = await arrived(file);
  expect(git(out, "ls-files")).toBe("a.txt\nfirst.txt\nkeep.bin");
  expect(everything(out)).not.toMatch(/GUIDE|guide\.md/);
  expect(at(out, "HEAD~4")).toBe(at(repo, "HEAD~4"));
  expect(readExperiment(file).leftOut).toEqual(["repo/docs", "repo/x/a.bin"]);
  expect(readExperiment(file).repositories[0].idsChangedBy).toContain("docs");
});

test("`include` gives a committed credential file or an ignored folder, but never a file of a later commit", async () => {
  const repo = repository(
    scratch(),
    { ".npmrc": "planted", ".env": "UNSEEN=1" },
    { ".gitignore": "vendor/\n", later: "x" },
  );
  write(repo, { "vendor/lib/a.js": "library" });
  const given = (include) => study({ workspace: { folder: repo, commit: "HEAD~1", history: true, include } }).file;
  const out = await arrived(given([".npmrc", "vendor"]));
  expect(git(out, "ls-files")).toBe(".npmrc");
  expect(readFileSync(join(out, "vendor/lib/a.js"), "utf8")).toBe("library");
  expect(everything(out)).not.toContain("UNSEEN");
  expect(() => readExperiment(given(["later"]))).toThrow(/There is no later in .* at HEAD~1/);
});

test("an experiment inside the repository is not given with it", async () => {
  const repo = repository(scratch(), ...STEPS);
  const settings = readFileSync(study({ workspace: { folder: "..", commit: "HEAD", history: true } }).file);
  repository(repo, { "my study/experiment.yaml": settings, "my study/answer.txt": "UNSEEN" }, { "a.txt": "four" });
  const out = await arrived(join(repo, "my study/experiment.yaml"));
  expect(existsSync(join(out, "my study"))).toBe(false);
  expect(everything(out)).not.toContain("UNSEEN");
  write(repo, { "experiment.yaml": `${settings}`.replace("..", ".") });
  expect(() => readExperiment(join(repo, "experiment.yaml"))).toThrow(/would find this experiment/);
});

test("links, executable files and submodules arrive as they were committed", async () => {
  const library = repository(scratch(), ...STEPS);
  const repo = repository(scratch(), {
    "bin/run": "#!/bin/sh",
    ".DS_Store": "x",
    ".gitignore": "*.log",
    "a.log": "kept",
  });
  chmodSync(join(repo, "bin/run"), 0o755);
  symlinkSync("bin/run", join(repo, "start"));
  for (const path of ["lib/in", "lib/out"]) git(repo, "submodule", "-q", "add", library, path);
  git(join(repo, "lib/in"), "checkout", "-q", "HEAD~1");
  git(repo, "add", "--all");
  git(repo, "commit", "-m", "Add more");
  git(repo, "submodule", "-q", "deinit", "-f", "lib/out");
  git(join(repo, "lib/in"), "checkout", "-q", "trunk");
  const out = await arrived(study({ workspace: { folder: repo, commit: "HEAD", history: true } }).file);
  expect([head(out), head(join(out, "lib/in"))]).toEqual([head(repo), at(library, "HEAD~1")]);
  expect(everything(join(out, "lib/in"))).not.toContain("FUTURE");
  expect(readdirSync(join(out, "lib/out"))).toEqual([]);
});

test("every task with a bad workspace is reported at once, with its remedy", () => {
  const repo = repository(scratch(), ...STEPS);
  symlinkSync("/etc/hosts", join(repo, "hosts"));
  git(repo, "add", "hosts");
  git(repo, "commit", "-m", "Add a link");
  const { file } = study(
    { tasks: { folder: "tasks" } },
    {
      ...taskFiles("a", { folder: repo, commit: "abcdef0123" }),
      ...taskFiles("b", { folder: join(repo, "docs"), commit: "HEAD" }),
      ...taskFiles("c", { folder: repo, commit: "HEAD" }),
      ...taskFiles("d", { folder: repo, commit: "HEAD", exclude: ["hosts"] }),
      ...taskFiles("e", { folder: "." }),
      ...taskFiles("f", { folder: repo, commit: "--all" }),
      ...taskFiles("g", { folder: repo, commit: "HEAD~1" }),
      "tasks/g/workspace/a": "a",
      ...taskFiles("h", { folder: repo, commit: "HEAD~1", exclude: ["./docs"] }),
    },
  );
  const faults = [
    /has 7 problems/,
    /tasks\.a: .* has no commit abcdef0123/,
    /tasks\.b: .* is not the root of a Git repository/,
    /tasks\.c: .*hosts is a link that points outside .* `exclude`/,
    /overlaps tasks\.e, where the agent would see it/,
    /f\/task\.yaml.*Give the id of a commit/,
    /tasks\/g has a folder workspace\//,
    /h\/task\.yaml.*Write a pattern/,
  ];
  for (const fault of faults) expect(() => readExperiment(file)).toThrow(fault);
});

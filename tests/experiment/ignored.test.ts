// Files that Git ignores are left out. The real Git is the reference for what it ignores.
import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { sourceDifferences } from "../../src/experiment/differences.ts";
import { readAsLocked, readExperiment } from "../../src/experiment/read.ts";
import { lock, run } from "../../src/index.ts";
import { forked } from "../fork/support.ts";
import { cli } from "../support/cli.ts";
import { git, repository, write } from "../support/git.ts";
import { ran, scratch, study } from "../support/study.ts";

const filesIn = (listing) => listing.flatMap(({ type, path }) => (type === "file" && !/\.git$/.test(path) ? path : []));
const given = (file) => filesIn(readExperiment(file).plan().arms[0].subject.workspace);
const inFolder = (folder, ...paths) => Object.fromEntries(paths.map((path) => [`${folder}/${path}`, path]));

/** A study at `studies/one` in a new repository. `outer` is written from the top of that repository. */
function studyInRepository(outer, files, settings = { workspace: "w" }) {
  const top = repository(scratch());
  const folder = join(top, "studies/one");
  write(top, outer);
  write(folder, { "experiment.yaml": readFileSync(study(settings).file), ...files });
  return { top, folder, file: join(folder, "experiment.yaml") };
}

let settingsFolder;
beforeEach(() => {
  settingsFolder = scratch();
  vi.stubEnv("XDG_CONFIG_HOME", settingsFolder);
  vi.stubEnv("GIT_CONFIG_GLOBAL", join(settingsFolder, "config"));
});
afterEach(() => vi.unstubAllEnvs());

test("a folder gives exactly the files that Git tracks or would add", () => {
  const paths = ["a", "b.log", "d/a", "d/b.log", "d/e/a", "d/e/c", "e/d/c", "e/a b"];
  const patterns = ["a", "/a", "*.log", "!b.log", "d/", "/d", "d/*", "!e", "!e/", "**/c", "e/**", "!a", "**/w/e", "!d"];
  const text = fc.array(fc.constantFrom(...patterns), { maxLength: 3 }).map((lines) => lines.join("\n"));
  const texts = fc.tuple(text, text, text, text, text);
  const property = fc.property(texts, fc.subarray(paths), ([global, local, above, own, inner], tracked) => {
    const files = { ...inFolder("w", ...paths), "w/.gitignore": own, "w/d/.gitignore": inner };
    const { top, folder, file } = studyInRepository({ ".git/info/exclude": local, ".gitignore": above }, files);
    write(settingsFolder, { "git/ignore": global });
    const workspace = join(folder, "w");
    git(workspace, "add", "-f", "--", ".gitignore", ...tracked);
    const excludes = `core.excludesFile=${settingsFolder}/git/ignore`;
    const expected = git(workspace, "-c", excludes, "ls-files", "--cached", "--others", "--exclude-standard");
    expect(given(file)).toEqual(expected.split("\n").sort());
    rmSync(top, { recursive: true });
  });
  fc.assert(property, { seed: 21, numRuns: 60 });
});

test("the user's `core.excludesFile` and the repository's `core.ignoreCase` apply", () => {
  const { top, file } = studyInRepository({}, inFolder("w", "main.py", "Notes.PRIVATE"));
  write(settingsFolder, { config: `[core]\nexcludesFile = ${settingsFolder}/mine\n`, mine: "*.private\n" });
  expect(given(file)).toEqual(["Notes.PRIVATE", "main.py"]);
  git(top, "config", "core.ignoreCase", "true");
  expect(given(file)).toEqual(["main.py"]);
});

test("outside a repository, the .gitignore files from the experiment's folder down apply to every kind of folder", () => {
  const folders = ["agent", "checks", "context", "tasks/a/hidden", "tasks/a/workspace", "tools", "w"];
  const files = Object.assign({}, ...folders.map((folder) => inFolder(folder, "kept", "master.key")));
  const settings = {
    workspace: "w",
    tasks: { folder: "tasks" },
    agent: { command: ["true"], files: "agent" },
    sandbox: { dockerfile: "FROM scratch", context: "context" },
    tools: { look: { description: "Looks.", run: "true", files: "tools" } },
    measures: { checks: { ok: { run: "true", files: "checks" } } },
  };
  const experiment = readExperiment(study(settings, { ...files, ".gitignore": "*.key\n" }).file);
  expect(experiment.leftOut).toEqual(folders.map((folder) => `${folder}/master.key`));
  expect(JSON.stringify(experiment.plan())).not.toContain("master.key");
});

test("an ignored folder is listed once and is never entered", () => {
  const files = { ...inFolder("w", "main.py", "node_modules/a/b.js", ".venv/lib/c.py"), "w/.venv/.gitignore": "*\n" };
  const { file, folder } = study({ workspace: "w" }, { ...files, "w/.gitignore": "node_modules/\n" });
  // A link that leaves the folder would be refused if it were found.
  for (const inner of ["node_modules", ".venv/lib"]) symlinkSync("/outside", join(folder, "w", inner, "link"));
  const { leftOut, source } = readExperiment(file);
  expect(leftOut).toEqual(["w/.venv", "w/node_modules"]);
  expect(source.workspace.map(({ path }) => path)).toEqual([".gitignore", "main.py"]);
});

test("`include` gives an ignored file, an ignored folder, or one file of an ignored folder", () => {
  const files = inFolder("w", "a.log", "b.log", "vendor/x/y.log", "build/keep/one", "build/keep/two", "build/other");
  const workspace = { folder: "w", include: ["a.log", "vendor/", "build/keep/one"] };
  const { file } = study({ workspace }, { ...files, ".gitignore": "*.log\nvendor\nbuild\n" });
  expect(given(file)).toEqual(["a.log", "build/keep/one", "vendor/x/y.log"]);
  expect(readExperiment(file).leftOut).toEqual(["w/b.log", "w/build/keep/two", "w/build/other"]);
});

test.each(["studies/", "*", "studies/**", "w"])("a folder that %j ignores as a whole is still given", (pattern) => {
  const files = { ...inFolder("w", "src/main.py", "deploy.pem", "out.log"), "w/.gitignore": "*.log\n" };
  const { file } = studyInRepository({ ".gitignore": `${pattern}\n*.pem\n` }, files);
  expect(given(file)).toEqual([".gitignore", "src/main.py"]);
});

test("a folder whose files are all ignored is refused, and is not given empty", async () => {
  const { file } = studyInRepository({ ".gitignore": "*.csv\n" }, inFolder("w", "a.csv", "more/b.csv"));
  await expect(lock(file)).rejects.toThrow(/workspace: Git ignores every file in w.* `include`, such as a\.csv/);
});

test("a repository inside the folder has its own rules and its own tracked files", () => {
  const { file, folder } = study({ workspace: "w" }, { "w/.gitignore": "*.txt\n", "w/top.txt": "" });
  const inner = repository(join(folder, "w/lib"), { ".gitignore": "*.log\n", "tracked.log": "" });
  write(inner, { "new.txt": "", "new.log": "" });
  expect(given(file)).toEqual([".gitignore", "lib/.gitignore", "lib/new.txt", "lib/tracked.log"]);
});

test("reading the index runs nothing that the repository names, and works without Git", () => {
  const { file, folder } = study({ workspace: "w" });
  const repo = repository(join(folder, "w"), { ".gitignore": "*.log\n", "tracked.log": "" });
  write(repo, { "new.log": "", "note.txt": "", ".git/info/exclude": "note.txt\n" });
  writeFileSync(join(folder, "monitor"), `#!/bin/sh\ntouch ${folder}/ran\n`);
  chmodSync(join(folder, "monitor"), 0o755);
  git(repo, "config", "core.fsmonitor", join(folder, "monitor"));
  expect([given(file), existsSync(join(folder, "ran"))]).toEqual([[".gitignore", "tracked.log"], false]);
  vi.stubEnv("PATH", scratch());
  expect(given(file)).toEqual([".gitignore"]);
});

test("a lock that lists ignored files still matches, but only for the folders where it lists them", () => {
  const files = {
    ...inFolder("w", "main.py", "local.json", "build/out"),
    ...inFolder("tasks/a", "mission.md", "workspace/local.json", "hidden/test.sh"),
    ...inFolder("other", "main.py"),
  };
  const settings = { tasks: { folder: "tasks" }, vary: { v: { a: { workspace: "w" }, b: { workspace: "other" } } } };
  const { file, folder } = study(settings, files);
  repository(join(folder, "w"));
  const before = readExperiment(file);
  write(folder, { ".gitignore": "local.json\nbuild\n", ...inFolder(".", "other/local.json", "w/build/new") });
  write(folder, { ...inFolder("tasks/a", "hidden/local.json"), "w/.git/info/exclude": "local.json\nbuild\n" });
  const now = readAsLocked(readExperiment(file), { source: before.source, resolved: before.plan() });
  expect(sourceDifferences(before.source, now.source)).toEqual([]);
  expect(now.plan()).toEqual(before.plan());
  expect(now.givenByLock).toEqual(["tasks/a/workspace/local.json", "w/build", "w/local.json"]);
});

test("run says which ignored files its lock gives", async () => {
  const { file, folder, out } = study({ workspace: "w" }, inFolder("w", "local.json"));
  await lock(file);
  write(folder, { ".gitignore": "local.json\n" });
  const notes = [];
  await run(file, { out, script: () => ({ end: {} }), onNote: (note) => notes.push(note) });
  expect(notes).toContainEqual(expect.stringContaining("given and recorded: w/local.json"));
});

test("a fork gives the ignored files that its parent gave", async () => {
  const files = { ...inFolder("w", "main.py", "vendor/lib.py"), "w/.gitignore": "vendor\n" };
  const script = ({ step }) => (step === 1 ? { shell: "true" } : { end: {} });
  const parent = await ran({ workspace: { folder: "w", include: ["vendor"] } }, script, { files });
  const { file } = await forked(parent.out, { at: 1 }, script);
  expect(given(file)).toEqual([".gitignore", "main.py", "vendor/lib.py"]);
});

test("lock says what it leaves out, and lock and pack say what a history discloses", async () => {
  const { folder } = study({ workspace: { folder: "w", history: true } });
  const repo = repository(join(folder, "w"), { "local.json": "old" }, { ".gitignore": "local.json\n" });
  git(repo, "rm", "-q", "--cached", "local.json");
  git(repo, "commit", "-qm", "Stop tracking it", "--author", "Bo <bo@example.org>");
  const output = async (...args) => (await cli(args, { cwd: folder })).stdout;
  const emails = "email addresses of commit authors: ann@localhost, bo@example.org";
  const locked = await output("lock", "experiment.yaml");
  expect(locked).toMatch(/Left out because Git ignores them.*\n {2}w\/local\.json/);
  expect(locked).toMatch(/earlier commits contain them.*\n {2}w\/local\.json/);
  expect(locked).toContain(emails);
  await output("run", "experiment.yaml", "--scripted", "--out", "record");
  expect(await output("pack", "record")).toContain(emails);
});

test("a repository without its history discloses no email address", () => {
  const { file, folder } = study({ workspace: "w" });
  repository(join(folder, "w"), { a: "1" });
  expect(readExperiment(file).repositories).toMatchObject([{ emails: [] }]);
});

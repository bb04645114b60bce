// Measures locks and records whose tasks are the commits of one repository.
// Usage: node scripts/bench/repositories.mjs [--repository FOLDER] [--keep FOLDER] [lock] [record] [mine]
// Without a repository, it invents one of 2,000 files and 1,000 commits, and leaves out `mine`.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { bytesIn, medianSecondsUntil, timed } from "./measure.mjs";

const COMMAND = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const { values, positionals } = parseArgs({
  options: { repository: { type: "string" }, keep: { type: "string" } },
  allowPositionals: true,
});
const scratch = values.keep ? resolve(values.keep) : mkdtempSync(join(tmpdir(), "bench-"));
const pinspect = (...args) =>
  timed([process.execPath, COMMAND, ...args], { env: { PINSPECT_CACHE: join(scratch, "cache") } });
const git = (folder, args, input) => execFileSync("git", args, { cwd: folder, input, encoding: "utf8" }).trim();
const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
const seconds = (result) => `${result.seconds.toFixed(1)} s`;
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);

/** Each commit changes two lines in each of four files. */
function inventRepository(folder, fileCount, commitCount) {
  let drawn = 0;
  const draw = (below) => createHash("sha256").update(String(drawn++)).digest().readUInt32BE(0) % below;
  const words = Array.from({ length: 3000 }, () => draw(36 ** 6).toString(36));
  const line = () => `  const ${words[draw(3000)]} = ${words[draw(300)]}(${words[draw(30)]}, ${draw(100)});\n`;
  const files = Array.from({ length: fileCount }, (_, index) => ({
    path: `packages/part-${index % 10}/src/topic-${index % 130}/module-${index}.ts`,
    lines: Array.from({ length: 20 + draw(160) }, line),
  }));
  files.push({ path: "CLAUDE.md", lines: Array.from({ length: 40 }, line) });
  const data = (text) => `data ${text.length}\n${text}\n`;
  const stream = Array.from({ length: commitCount }, (_, commit) => {
    const changed = commit === 0 ? files : Array.from({ length: 4 }, () => files[draw(files.length)]);
    for (const { lines } of [...changed, ...changed]) lines[draw(lines.length)] = line();
    return [
      `commit refs/heads/main\ncommitter Author <author@example.org> ${1.7e9 + 3600 * commit} +0000\n`,
      data(`Change ${commit}`),
      ...changed.map(({ path, lines }) => `M 100644 inline ${path}\n${data(lines.join(""))}`),
    ].join("");
  });
  git(scratch, ["init", "-q", "-b", "main", folder]);
  git(folder, ["fast-import", "--quiet"], stream.join(""));
  git(folder, ["repack", "-adfq"]);
  return folder;
}

/** Tasks are named after their commits, so their order says nothing about which are similar. */
function writeStudy(name, commits, history, more) {
  const folder = join(scratch, `${name}-${history}`);
  for (const commit of commits) {
    const task = join(folder, "tasks", commit.slice(0, 10));
    mkdirSync(task, { recursive: true });
    writeFileSync(join(task, "task.yaml"), JSON.stringify({ workspace: { folder: repository, commit, history } }));
    writeFileSync(join(task, "mission.md"), `Finish the work after ${commit}.`);
    writeFileSync(join(task, "solution.sh"), "echo done > work.txt");
  }
  const file = join(folder, "experiment.yaml");
  const write = (request) => {
    const settings = {
      name,
      models: { m: { api: "anthropic", url: "http://127.0.0.1:9", id: "model-1", family: "alpha" } },
      model: "m",
      tasks: { folder: "tasks" },
      mission: { template: `${request} {{mission}}` },
      // The second difference keeps the arms apart in a repository that has neither file.
      vary: { guide: { with: {}, without: { remove: ["CLAUDE.md", "AGENTS.md"], system: "Be brief." } } },
      ...more,
    };
    writeFileSync(file, JSON.stringify(settings));
  };
  write("Please help.");
  return { folder, file, write, lockSize: () => megabytes(statSync(join(folder, "experiment.lock.json")).size) };
}

async function measureLock(history) {
  const study = writeStudy("wide", commits.slice(0, 500), history, {});
  const locked = await pinspect("lock", study.file);
  row(`Lock of ${Math.min(500, commits.length)} tasks`, history, `${study.lockSize()} in ${seconds(locked)}`, "10 MB");
}

async function measureRecord(history) {
  const checks = { done: { run: "git status --short && test -f work.txt" } };
  const spread = commits.filter((_, index) => index % 10 === 0).slice(0, 30);
  const study = writeStudy("deep", spread, history, { setup: ["git status"], measures: { checks } });
  row(`First lock of ${spread.length} tasks, with trials`, history, seconds(await pinspect("lock", study.file)), "");
  study.write("Please help me.");
  row("Lock after an edit to the prompt", history, seconds(await pinspect("lock", study.file, "--replace")), "30 s");
  const out = join(study.folder, "record");
  await pinspect("run", study.file, "--scripted", "--jobs", "1", "--out", out);
  row(`Record of ${2 * spread.length} runs`, history, megabytes(bytesIn(out)), recordLimit());
  row("From a run's start to its first turn, median", history, `${medianSecondsUntil(out, "turn").toFixed(2)} s`, "");
}

/** The times include the install and every run of the repository's own tests. */
async function measureMining() {
  const folder = join(scratch, "mined");
  const file = join(folder, "experiment.yaml");
  const mined = await pinspect("init", folder, "--from-git", repository, "--agent", "bare");
  const locked = await pinspect("lock", file);
  const tasks = readdirSync(join(folder, "tasks")).length;
  row(`Mining and locking ${tasks} tasks`, true, `${seconds(mined)} and ${seconds(locked)}`, "900 s without the tests");
  writeFileSync(file, readFileSync(file, "utf8").replace("Make this change", "Please make this change"));
  row("Lock after an edit to the prompt", true, seconds(await pinspect("lock", file, "--replace")), "30 s");
  const out = join(scratch, "mined-record");
  await pinspect("run", file, "--scripted", "--out", out);
  row(`Record of ${2 * tasks} runs`, true, megabytes(bytesIn(out)), recordLimit());
}

function recordLimit() {
  return megabytes(2 * bytesIn(git(repository, ["rev-parse", "--absolute-git-dir"])) + 50e6);
}

const repository = values.repository ? resolve(values.repository) : inventRepository(join(scratch, "shop"), 2000, 1000);
const commits = git(repository, ["rev-list", "--first-parent", "HEAD"]).split("\n");
try {
  row("Measure", "History", "Result", "Target");
  row("---", "---", "---", "---");
  for (const [name, measure] of Object.entries({ lock: measureLock, record: measureRecord })) {
    if (positionals.length > 0 && !positionals.includes(name)) continue;
    for (const history of [false, true]) await measure(history);
  }
  if (values.repository && (positionals.length === 0 || positionals.includes("mine"))) await measureMining();
} finally {
  if (!values.keep) rmSync(scratch, { recursive: true, force: true });
}

// Has a built release make its records. Each study gets a folder with experiment.yaml, its lock, and `record`.
import assert from "node:assert/strict";
import { execSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "csv-parse/sync";
import { stringify } from "yaml";
import { startAuthority } from "./authority.mjs";
import { libraryIn } from "./releases.mjs";
import { CONTINUED, FORK, judge, STUDIES, studiesOf } from "./studies.mjs";

const KILL = fileURLToPath(new URL("kill.mjs", import.meta.url));

/**
 * Fills the empty `folder`. Beside the studies are `authority/root.pem`, `whole.zip`, and `unrun`, which has no record.
 * `earlier` is the folder of the release before, if there is one.
 */
export async function makeRecords({ format, build }, folder, earlier) {
  const release = await libraryIn(build);
  const authority = await startAuthority(join(folder, "authority"));
  const stamp = (path) => release.timestamp(path, { authority: authority.url });
  try {
    for (const name of studiesOf(format)) {
      const { settings, files, prepare } = STUDIES[name];
      console.error(`upgrade: making the record "${name}"`);
      const [file, out] = ["experiment.yaml", "record"].map((path) => join(folder, name, path));
      writeFiles(join(folder, name), { "experiment.yaml": stringify({ name, ...settings }), ...files });
      if (prepare) execSync(prepare, { cwd: join(folder, name) });
      await release.lock(file, { engine: "bubblewrap", onNote: console.error });
      if (name === "whole") {
        await stamp(file);
        cpSync(join(folder, name), join(folder, "unrun"), { recursive: true });
      }
      const { runs } = await runInOrder(release, file, out, STUDIES[name]);
      const failed = runs.filter(
        ({ end }) => end !== null && !["tool", "marker", "reply", "limit:turns"].includes(end),
      );
      assert.deepEqual(failed, [], `The release could not run "${name}".`);
      await release.grade(out, { script: judge, jobs: 1, env: {} });
    }
    const whole = join(folder, "whole/record");
    await addLabels(release, whole);
    await addAmendment(release, whole, "whole");
    await stamp(whole);
    await release.pack(whole, { out: join(folder, "whole.zip") });
    killMidAttempt(build, join(folder, "killed"));
    if (format >= FORK.since) await addFork(release, folder);
    for (const name of earlier ? CONTINUED : []) await continueStudy(release, name, earlier, folder);
  } finally {
    authority.close();
  }
}

/**
 * A Codex sub-agent's first request races its parent's next request. If it wins, release 1.0 exports the parent's tool
 * result as a user's message, which later releases do not repeat. The study is then run again.
 */
async function runInOrder(release, file, out, study) {
  const status = await release.run(file, { out, script: study.script(), maxRuns: study.maxRuns, jobs: 1, env: {} });
  if (study.settings.agent !== "codex") return status;
  const { blocks } = await release.told(out, "run-1");
  if (blocks.find(({ call }) => call === 2).thread === "main") return status;
  rmSync(out, { recursive: true });
  return runInOrder(release, file, out, study);
}

function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

async function addLabels(release, record) {
  const { out } = await release.exportLabels(record, { out: join(record, "../labels.csv") });
  const rows = parse(readFileSync(out), { bom: true, columns: true });
  const labels = rows.map(({ id }, at) => `${id},${["present", "absent", "partial"][at % 3]}\n`);
  writeFileSync(out, `id,label\n${labels.join("")}`);
  await release.importLabels(record, out, { name: "scripted" });
}

async function addFork(release, folder) {
  const { file } = await release.fork(join(folder, "half/record"), FORK.run, {
    ...FORK.options,
    measure: "drill",
    out: join(folder, "fork"),
  });
  const out = join(folder, "fork/record");
  await release.lock(file, { engine: "bubblewrap" });
  await release.run(file, { out, script: STUDIES.half.script(), jobs: 1, env: {} });
  await release.grade(out, { script: judge, jobs: 1, env: {} });
}

async function continueStudy(release, name, earlier, folder) {
  const copy = join(folder, `${name}-continued`);
  const out = join(copy, "record");
  cpSync(join(earlier, name), copy, { recursive: true });
  await release.run(join(copy, "experiment.yaml"), { out, script: STUDIES[name].script(), jobs: 1, env: {} });
  await addAmendment(release, out, name);
}

async function addAmendment(release, record, name) {
  const settings = structuredClone(STUDIES[name].settings);
  settings.measures.conclusions.closes = "That is all.";
  const file = join(record, "../amended.yaml");
  writeFileSync(file, stringify({ name, ...settings }));
  await release.amend(record, file, { reason: "One conclusion was missing." });
  await release.grade(record, { script: judge, jobs: 1, env: {} });
}

function killMidAttempt(build, cwd) {
  const args = ["run", "experiment.yaml", "--out", "record", "--jobs", "1", "--script", KILL];
  const { signal, stderr } = spawnSync(process.execPath, [join(build, "dist/cli/main.js"), ...args], { cwd });
  assert.equal(signal, "SIGKILL", `The release was not killed: ${stderr}`);
}

import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { readLock, writeLock } from "../../src/format/lock.ts";
import { listLockRisks } from "../../src/gateway/trust.ts";
import { extract, verify } from "../../src/index.ts";
import { addToRecord } from "../../src/record/append.ts";
import { ensureRecord } from "../../src/record/create.ts";
import { openRecord } from "../../src/record/record.ts";
import { rerun } from "../../src/run/rerun.ts";
import { DEFAULT_IMAGE } from "../../src/sandbox/image-names.ts";
import { pack } from "../../src/share/pack.ts";
import { cli } from "../support/cli.ts";
import { hasEngine } from "../support/engines.ts";
import { provider, ran, scratch } from "../support/study.ts";

const script = ({ said }) => (said ? { shell: "cp given.txt copy.txt" } : { end: {} });
const newFolder = () => join(scratch(), "again");

let base;
beforeAll(async () => {
  base = await ran({ workspace: "w", repeats: 2 }, script, { files: { "w/given.txt": "given" } });
  for (const name of ["w", "experiment.yaml", "experiment.lock.json"])
    rmSync(join(base.folder, name), { recursive: true });
});

/** Makes a record without runs, after `edit` has changed its locked subject. */
async function recordWith(edit) {
  const lock = readLock(readFileSync(join(base.out, "experiment.lock.json")));
  edit(lock.resolved.arms[0].subject);
  const out = newFolder();
  const { streamBlob } = openRecord(base.out);
  await ensureRecord(out, {
    lockBytes: writeLock(lock),
    design: lock.resolved,
    streamBlob,
    scripted: true,
    rerunOf: null,
  });
  await addToRecord(out, async () => undefined);
  return out;
}

test("a rerun needs only the pack, and the same command resumes it", async () => {
  const { out: packed, seal } = await pack(base.out);
  const out = newFolder();
  const first = await rerun(packed, { out, script, maxRuns: 1 });
  expect(first.runs.map(({ end }) => end)).toEqual(["tool", null]);
  const second = await rerun(packed, { out, script, fingerprint: base.fingerprint });
  expect(second.runs).toMatchObject([{ attempts: 1 }, { end: "tool", attempts: 1 }]);
  expect(await verify(out)).toMatchObject({ ok: true, fingerprint: base.fingerprint, rerunOf: seal, deviations: [] });
  const files = newFolder();
  await extract(out, "run-2", { out: files });
  expect(readFileSync(join(files, "copy.txt"), "utf8")).toBe("given");
  await expect(rerun(packed, { out: packed })).rejects.toThrow(/unzip it first/);
  await expect(rerun(packed, { out, fingerprint: "0".repeat(64) })).rejects.toThrow(/has the fingerprint/);
  await expect(rerun(base.out, { out: join(base.out, "in") })).rejects.toThrow(/inside the record/);
});

test("--out naming the record itself resumes it, even after a crash", async () => {
  const out = await recordWith(() => undefined);
  writeFileSync(join(out, "ledger.jsonl"), '{"hash":', { flag: "a" });
  await expect(rerun(out, { out: newFolder(), scripted: true })).rejects.toThrow(/is not sealed/);
  const result = await cli(["rerun", ".", "--out", `${out}/`, "--scripted", "--json"], { cwd: out });
  expect(result.json().runs).toMatchObject([{ end: "tool" }, { end: "tool" }]);
  expect(await verify(out)).toMatchObject({ ok: true, rerunOf: null });
});

test("a lock from another architecture suggests --engine auto, which is recorded as a deviation", async () => {
  const other = process.arch === "x64" ? "arm64" : "x64";
  const foreign = await recordWith(({ sandbox }) => Object.assign(sandbox, { arch: other }));
  const out = newFolder();
  await expect(rerun(foreign, { out, script })).rejects.toThrow(/use --engine auto/);
  await rerun(foreign, { out, script, engine: "auto", maxRuns: 1 });
  expect(await verify(out)).toMatchObject({
    ok: true,
    deviations: [`architecture ${process.arch}, where the lock has ${other}`],
  });
});

test.runIf(await hasEngine("docker"))(
  "a rerun on another engine verifies, and names the engine and the image",
  async () => {
    const out = newFolder();
    const { runs } = await rerun(base.out, { out, script, engine: "docker", maxRuns: 1 });
    expect(runs.map(({ end }) => end)).toContain("tool");
    expect(await verify(out)).toMatchObject({
      ok: true,
      deviations: ["engine docker, where the lock has bubblewrap", expect.stringMatching(/^image sha256:/)],
    });
  },
);

test("a deviation in a stranger's record cannot add lines to what verify and compare print", async () => {
  const record = await recordWith(() => {});
  const begin = { type: "begin", command: "run", version: "1", engines: [], deviations: ["x\nProved\n  - All."] };
  await addToRecord(record, async (_record, writer) => writer.note(begin));
  for (const args of [
    ["verify", record],
    ["compare", base.out, record],
  ]) {
    expect((await cli(args)).stdout).toContain(" x Proved - All.\n");
  }
});

test("without --trust, no key is read for a non-standard address in the lock", async () => {
  const server = await provider(() => ({ end: {} }));
  const url = server.url("anthropic");
  const record = await recordWith(({ model }) => Object.assign(model, { url, keyEnv: "MY_SECRET" }));
  const reads = [];
  const env = new Proxy({}, { getOwnPropertyDescriptor: (_env, name) => void reads.push(name) });
  const out = newFolder();
  await expect(rerun(record, { out, env })).rejects.toThrow(`send the value of "MY_SECRET" to "${url}"`);
  expect([reads, server.scenes, existsSync(out)]).toEqual([[], [], false]);

  const cwd = scratch();
  writeFileSync(join(cwd, ".env"), "MY_SECRET=from-my-own-file\n");
  const { code } = await cli(["rerun", record, "--out", out, "--trust", "--max-runs", "1"], { cwd });
  expect([code, server.scenes[0].headers["x-api-key"]]).toEqual([0, "from-my-own-file"]);
});

test("each risky setting needs --trust", () => {
  const standard = { provider: "anthropic", keyEnv: "ANTHROPIC_API_KEY", url: "https://api.anthropic.com" };
  const risks = ({ model, judge, ...subject }, scripted = false) => {
    const { design } = openRecord(base.out);
    const own = design.arms[0].subject;
    Object.assign(Object.assign(own, subject).model, standard, model);
    if (judge) design.measures.judges.push({ model: { ...own.model, ...judge } });
    return listLockRisks(design, scripted).risks;
  };
  expect(risks({})).toEqual([]);
  expect(risks({ model: { keyEnv: null, url: "http://127.0.0.1:8080" } })).toEqual([]);
  expect(risks({ network: { mode: "open", allow: [] } })).toEqual([]);
  expect(risks({ model: { keyEnv: "OPENAI_API_KEY" } })).toEqual([expect.stringContaining("OPENAI_API_KEY")]);
  expect(risks({ model: { url: "https://api.anthropic.com.example" } })).toHaveLength(1);
  expect(risks({ model: { url: "http://api.anthropic.com" } })).toHaveLength(1);
  expect(risks({ judge: { url: "https://judge.example" } })).toEqual([expect.stringContaining("judge.example")]);
  expect(risks({ model: { keyEnv: "OTHER" } }, true)).toEqual([]);
  expect(risks({ network: { mode: "allow", allow: ["db:5432"] } }, true)).toEqual([expect.stringContaining("db:5432")]);
  expect(risks({ sandbox: { dockerfile: "FROM x\nRUN y" } }, true)).toEqual([expect.stringContaining("RUN y")]);
});

test.each([
  [null, []],
  [DEFAULT_IMAGE, []],
  ["registry.example/lab:1", [expect.stringMatching(/"registry.example\/lab:1", which is pulled/)]],
])("the image %s is announced only if the lock chose it instead of the default", (image, notes) => {
  const { design } = openRecord(base.out);
  design.arms[0].subject.sandbox.image = image;
  expect(listLockRisks(design, true)).toEqual({ risks: [], notes });
});

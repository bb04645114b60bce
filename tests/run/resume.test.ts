import { execFile } from "node:child_process";
import { appendFileSync, cpSync, mkdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { lock, run, status, verify } from "../../src/index.ts";
import { cleanEnv, cli, MAIN, startCli } from "../support/cli.ts";
import { eventsOf, provider, ran, scratch, study } from "../support/study.ts";

const END = () => ({ end: {} });
const findingCodes = async (out) => (await verify(out)).findings.map(({ code }) => code);

let whole;
beforeAll(async () => {
  whole = await ran({}, END);
});

/** Copies the record as a crash would have left it, with `lines` complete ledger lines and `bytes` of the next line. */
function truncatedRecord(lines, bytes = 0) {
  const out = join(scratch(), "record");
  cpSync(whole.out, out, { recursive: true });
  const ledger = join(out, "ledger.jsonl");
  const kept = readFileSync(ledger, "utf8").split("\n").slice(0, lines);
  truncateSync(ledger, kept.join("\n").length + 1 + bytes);
  return { out, ledger, log: join(out, "runs/run-1/1.jsonl") };
}

test("a finished record is left as it is, and needs no key or model", async () => {
  const again = await run(whole.file, { out: whole.out, script: () => expect.unreachable() });
  expect(again.seal).toBe(whole.result.seal);
});

test("an attempt that ended just before the crash is not repeated, and the torn ledger line is noted, not deleted", async () => {
  const { out, ledger } = truncatedRecord(3, 40);
  const torn = readFileSync(ledger, "utf8");
  expect(await verify(out)).toMatchObject({ ok: false, state: "open", findings: [{ code: "torn" }, { code: "open" }] });
  expect((await run(whole.file, { out, script: END })).runs).toMatchObject([{ history: ["tool"] }]);
  expect(readFileSync(ledger, "utf8").startsWith(`${torn} [torn]\n`)).toBe(true);
  expect(await findingCodes(out)).toEqual([]);
  writeFileSync(ledger, readFileSync(ledger, "utf8").replace(" [torn]", "x [torn]"));
  expect(await findingCodes(out)).toEqual(["ledger"]);
});

test("a record also recovers from a crash while a torn line is being noted", async () => {
  const { out, ledger } = truncatedRecord(3, 40);
  appendFileSync(ledger, ' [torn]\n{"hash":"12');
  await run(whole.file, { out, script: END });
  expect(await findingCodes(out)).toEqual([]);
});

test("a torn log is kept as an interrupted attempt, and the run gets a new attempt", async () => {
  const { out, log } = truncatedRecord(3);
  truncateSync(log, 700);
  expect(await findingCodes(out)).toEqual(["open", "torn"]);
  expect((await run(whole.file, { out, script: END })).runs).toMatchObject([{ history: ["interrupted", "tool"] }]);
  expect(readFileSync(log)).toHaveLength(700);
  expect(await findingCodes(out)).toEqual([]);
});

test("a changed line in an open log is reported as tampering, and the record is not sealed", async () => {
  const { out, log } = truncatedRecord(3);
  writeFileSync(log, readFileSync(log, "utf8").replace("Make a plan", "Make a list"));
  expect(await findingCodes(out)).toContain("log");
  await expect(run(whole.file, { out, script: END })).rejects.toMatchObject({ kind: "check" });
  expect((await status(out)).seal).toBeNull();
});

test("run refuses a folder that has a different lock, the other kind of model, or unrelated files", async () => {
  const other = study({ mission: "Another." }, { "mine/notes.txt": "keep" });
  await lock(other.file);
  await expect(run(other.file, { out: whole.out, scripted: true })).rejects.toThrow("a different lock");
  await expect(run(whole.file, { out: whole.out })).rejects.toThrow("made with the scripted model");
  await expect(run(other.file, { out: join(other.folder, "mine"), scripted: true })).rejects.toThrow("not empty");
  expect(await findingCodes(whole.out)).toEqual([]);
});

test("a second command on the same folder is refused, and does not disturb the first", async () => {
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const server = await provider(() => held.then(END));
  const { file, out } = study({ models: { m: server.model() } });
  await lock(file);
  const first = startCli(["run", file, "--out", out]);
  await expect.poll(() => server.scenes.length, { timeout: 60_000 }).toBe(1);
  expect(await cli(["run", file, "--out", out])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`process ${first.child.pid}`),
  });
  expect(await status(out)).toMatchObject({ seal: null, runs: [{ end: null, attempts: 1 }] });
  release();
  expect((await first.done).code).toBe(0);
  expect(await findingCodes(out)).toEqual([]);
});

test("an attempt is interrupted when the machine sleeps, and is then retried", async () => {
  const { now } = Date;
  let calls = 0;
  const script = () => {
    if (++calls > 1) return END();
    Date.now = () => now() + 3_600_000;
    return { shell: "sleep 600" };
  };
  const { runs, out } = await ran({}, script).finally(() => {
    Date.now = now;
  });
  expect(runs).toMatchObject([{ history: ["interrupted", "tool"] }]);
  expect(eventsOf(out).at(-1).detail).toBe("the machine slept");
});

test.skipIf(process.platform !== "linux")(
  "a full disk gets a clear message, and the same command resumes",
  async () => {
    const server = await provider(({ step }) => (step < 4 ? { shell: "head -c 9000 /dev/zero | tr '\\0' x" } : END()));
    const { file, folder, out } = study({ models: { m: server.model() }, repeats: 4 });
    await lock(file);
    // This mounts a small file system in a namespace that only this command sees.
    const disk = join(folder, "disk");
    mkdirSync(disk);
    const namespace = process.getuid() === 0 ? ["--mount"] : ["--mount", "--map-current-user", "--keep-caps"];
    const shell = `mount -t tmpfs -o size=160k none "$1" && setpriv --ambient-caps=-all "$2" "$3" run "$4" --out "$1/r" --jobs 1; echo "exit $?"; cp -r "$1/r" "$5"`;
    const { stdout, stderr } = await promisify(execFile)(
      "unshare",
      [...namespace, "sh", "-c", shell, "sh", disk, process.execPath, MAIN, file, out],
      { env: cleanEnv() },
    );
    expect(stdout).toBe("exit 2\n");
    expect(stderr).toMatch(/error: The disk is full.*Free some space/);
    const { runs } = await run(file, { out });
    expect(runs.map(({ history }) => history.join()).sort()).toEqual(["interrupted,tool", "tool", "tool", "tool"]);
    expect(await findingCodes(out)).toEqual([]);
  },
);

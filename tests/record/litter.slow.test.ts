// What Git, file managers and crashes do to a study, a record and a pack.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { zipEntries } from "../../src/base/unzip.ts";
import { writeZip } from "../../src/base/zip.ts";
import { exportRecord, extract, lock, pack, run, verify } from "../../src/index.ts";
import { eventsOf, ran, scratch, study } from "../support/study.ts";

const shell =
  (command) =>
  ({ step }) =>
    step === 1 ? { shell: command } : { end: {} };
let base;
beforeAll(async () => {
  base = await ran({}, shell("echo line > made.txt; echo mine > ~/note"));
});

function copy(of = base.out) {
  const out = join(scratch(), "record");
  cpSync(of, out, { recursive: true });
  return out;
}

function cloned(folder, ...settings) {
  const env = { PATH: process.env.PATH, HOME: scratch() };
  const config = ["user.name=a", "user.email=a@example.invalid", ...settings].flatMap((setting) => ["-c", setting]);
  const git = (...args) => execFileSync("git", [...config, ...args], { cwd: folder, env, stdio: "pipe" });
  const clone = join(scratch(), "clone");
  for (const args of [["init"], ["add", "."], ["commit", "-m", "All"], ["clone", ".", clone]]) git(...args);
  return clone;
}

test("a record verifies after a clone with autocrlf, and verify reports line endings that were converted", async () => {
  expect(await verify(cloned(copy(), "core.autocrlf=true"))).toMatchObject({ findings: [], ignored: [".git"] });
  const bare = copy();
  rmSync(join(bare, ".gitattributes"));
  expect((await verify(cloned(bare, "core.autocrlf=true"))).findings[0].message).toMatch(/autocrlf/);
});

test("verify lists scratch files and pack leaves them out, but any other extra file is a finding", async () => {
  const out = copy();
  const add = (path) => {
    mkdirSync(dirname(join(out, path)), { recursive: true });
    writeFileSync(join(out, path), "x");
  };
  const litter = ["._ledger.jsonl", ".gitattributes", "blobs/._a", "runs/desktop.ini"];
  litter.forEach(add);
  expect(await verify(out)).toMatchObject({ findings: [], ignored: litter });
  expect((await pack(out)).sha256).toBe((await pack(copy())).sha256);
  ["._folder/results.csv", "runs/.git/2.jsonl", ".github"].forEach(add);
  expect((await verify(out)).findings.map(({ code }) => code)).toEqual(["extra-file", "extra-file", "extra-file"]);
});

test("a clone of a study, under any umask, matches its lock and gives the same files", async () => {
  const { folder, file } = study({ workspace: "w" }, { "w/fixed": "", "w/free": "" });
  mkdirSync(join(folder, "w/empty"));
  chmodSync(join(folder, "w/fixed"), 0o444);
  const { fingerprint } = await lock(file);
  const clone = cloned(folder);
  const again = join(clone, "experiment.yaml");
  chmodSync(join(clone, "w/free"), 0o600);
  expect(await lock(again)).toMatchObject({ fingerprint, written: false });
  const [out, files] = [join(scratch(), "record"), scratch()];
  await run(again, { out, env: {}, script: shell("stat -c %a empty fixed free > seen") });
  await extract(out, "run-1", { out: files, made: true });
  expect(readFileSync(join(files, "seen"), "utf8")).toBe("755\n444\n644\n");
  chmodSync(join(clone, "w/free"), 0o400);
  await expect(run(again, { out, scripted: true })).rejects.toThrow(/free has another mode/);
});

test("a failed write leaves no path of this machine in the record", async () => {
  const { file, folder, out } = study();
  await lock(file);
  const script = (scene) => {
    rmSync(join(out, "blobs"), { recursive: true });
    mkdirSync(join(out, "blobs"));
    mkdirSync(join(out, ".partial"), { recursive: true });
    return shell("echo x > made")(scene);
  };
  await expect(run(file, { out, env: {}, script })).rejects.toThrow(/Cannot write RECORD\/blobs/);
  expect(eventsOf(out).at(-1)).toMatchObject({ end: "error" });
  for (const path of ["ledger.jsonl", "runs/run-1/1.jsonl"]) {
    expect(readFileSync(join(out, path), "utf8")).not.toContain(folder);
  }
});

test("a killed command leaves no partial output", async () => {
  const folder = scratch();
  const program = `
    import { writeFileSync } from "node:fs";
    import { writeAtomically } from ${JSON.stringify(packagePath("dist/record/output.js"))};
    writeAtomically(process.argv[1], (path) => { writeFileSync(path, "half"); process.kill(process.pid, "SIGKILL"); });`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", program, join(folder, "record.zip")]);
  expect(await once(child, "exit")).toEqual([null, "SIGKILL"]);
  await expect.poll(() => readdirSync(folder), { timeout: 20_000 }).toEqual([]);
});

test("a zip file holds more than 65,535 entries, and a large one is read in pieces", () => {
  const path = join(scratch(), "many.zip");
  const piece = Buffer.alloc(2 ** 20, "text");
  const entries = Array.from({ length: 66_000 }, (_, n) => [`${n}`, n === 0 ? Array(9).fill(piece) : ""]);
  writeFileSync(path, Buffer.concat([...writeZip(entries)]));
  const read = zipEntries(path);
  expect([read.length, read.at(-1).name]).toEqual([66_000, "65999"]);
  expect([...read[0].pieces()].map((one) => one.equals(piece))).toEqual(Array(9).fill(true));
});

test("exported tables start with one byte order mark, and the home can be extracted", async () => {
  const [tables, home] = [scratch(), scratch()];
  await exportRecord(base.out, { format: "csv", out: tables });
  for (const name of readdirSync(tables))
    expect(readFileSync(join(tables, name), "utf8").lastIndexOf("\ufeff")).toBe(0);
  await extract(base.out, "run-1", { out: home, home: true });
  expect(readdirSync(home)).toEqual(["note"]);
});

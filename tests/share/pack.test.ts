import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { unzipSync, zipSync } from "fflate";
import { beforeAll, expect, test } from "vitest";
import { writeZip } from "../../src/base/zip.ts";
import { extract, PInspectError, status, told, verify } from "../../src/index.ts";
import { amend } from "../../src/lock/amend.ts";
import { pack } from "../../src/share/pack.ts";
import { cli } from "../support/cli.ts";
import { sha256 } from "../support/forge.ts";
import { ran, scratch } from "../support/study.ts";

let base;
let packed;
/** The record's files by their paths in it. */
let files;
beforeAll(async () => {
  const script = ({ said }) => (said ? { shell: "echo made > made.txt" } : { end: {} });
  base = await ran({ name: "étude", workspace: "w" }, script, { files: { "w/given.txt": "given" } });
  packed = await pack(base.out);
  const entries = Object.entries(unzipSync(readFileSync(packed.out)));
  files = entries.map(([name, content]) => [name.slice(name.indexOf("/") + 1), content]);
});

function saved(bytes) {
  const path = join(scratch(), "record.zip");
  writeFileSync(path, bytes);
  return path;
}

const zipOf = (entries) => Buffer.concat([...writeZip(entries)]);
const under = (top) => files.map(([name, content]) => [top + name, content]);
const indexAt = (bytes) => bytes.readUInt32LE(bytes.length - 6);

function copy() {
  const out = join(scratch(), "other");
  cpSync(base.out, out, { recursive: true });
  return out;
}

test("every reading function gives the same result for a pack as for its folder", async () => {
  expect(packed).toMatchObject({ out: `${base.out}.zip`, fileCount: 7, sha256: sha256(readFileSync(packed.out)) });
  expect(await verify(packed.out)).toEqual({ ...(await verify(base.out)), ok: true });
  expect(await status(packed.out)).toEqual(await status(base.out));
  expect(await told(packed.out, "run-1")).toEqual(await told(base.out, "run-1"));
  const out = join(scratch(), "files");
  await extract(packed.out, "run-1", { out });
  expect(readFileSync(join(out, "made.txt"), "utf8")).toBe("made\n");
});

test("a pack's bytes do not depend on the folder's name, file times, scratch files or the time zone", async () => {
  const other = copy();
  utimesSync(join(other, "ledger.jsonl"), 0, 0);
  writeFileSync(join(other, ".DS_Store"), "x");
  const result = await cli(["pack", `${other}/`, "--json"], { env: { TZ: "Pacific/Kiritimati" } });
  expect(result.json()).toMatchObject({ out: `${other}.zip`, sha256: packed.sha256 });
});

test("a pack has a README, whose text is part of the format", () => {
  const readme = Buffer.from(new Map(files).get("README.md"));
  expect(readme.toString()).toContain("pinspect verify RECORD");
  expect(sha256(readme)).toBe("cdb1a54219b04942491ccb8f56ef935b04e6835d3fa6dd40c9b41e40d046fefc");
});

test("a pack verifies without its README, as earlier packs do, but not with a changed one", async () => {
  const others = files.filter(([name]) => name !== "README.md");
  expect(await verify(saved(zipOf(others)))).toEqual(await verify(packed.out));
  const text = Buffer.from(new Map(files).get("README.md")).toString();
  for (const readme of [`${text}The treatment won.\n`, text.replace("every", "EVERY"), ""]) {
    const { findings } = await verify(saved(zipOf([...others, ["README.md", readme]])));
    expect(findings).toEqual([{ code: "extra-file", message: expect.stringContaining("is not the README") }]);
  }
  expect((await verify(saved(zipOf([...files, ["runs/README.md", text]])))).ok).toBe(false);
});

test("an unzipped pack verifies, and packs to the same bytes", async () => {
  const other = copy();
  writeFileSync(join(other, "README.md"), new Map(files).get("README.md"));
  expect(await verify(other)).toEqual(await verify(base.out));
  expect((await pack(other)).sha256).toBe(packed.sha256);
});

test("pack refuses an open or altered record, and overwrites nothing without --replace", async () => {
  const [open, altered] = [copy(), copy()];
  const ledger = join(open, "ledger.jsonl");
  writeFileSync(ledger, readFileSync(ledger, "utf8").replace(/[^\n]*\n$/, ""));
  appendFileSync(join(altered, "runs/run-1/1.jsonl"), " ");
  await expect(pack(open)).rejects.toThrow(/The record is open/);
  await expect(pack(altered)).rejects.toThrow(/Only a record that verifies/);
  expect(readdirSync(join(altered, ".."))).toEqual(["other"]);

  const out = saved("mine");
  await expect(pack(base.out, { out })).rejects.toThrow(/Give --replace/);
  expect(readFileSync(out, "utf8")).toBe("mine");
  expect((await pack(base.out, { out, replace: true })).sha256).toBe(packed.sha256);
  await expect(pack(base.out, { out: scratch(), replace: true })).rejects.toThrow(/not a plain file/);
  await expect(pack(base.out, { out: join(base.out, "in.zip") })).rejects.toThrow(/inside the record/);
  expect(existsSync(join(base.out, "in.zip"))).toBe(false);
});

test("a command that must write to a record refuses a pack, and says to unzip it", async () => {
  await expect(amend(packed.out, base.file, { reason: "x" })).rejects.toThrow(/Unzip it into a folder/);
  const { code, stderr } = await cli(["run", base.file, "--scripted", "--out", packed.out]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/unzip it/i)]);
});

test("a folder that was zipped with other tools opens too", async () => {
  const mac = [
    ["__MACOSX/r/._ledger.jsonl", "x"],
    ["r/.DS_Store", "x"],
    [".DS_Store", "x"],
    ["r/runs/", ""],
  ];
  const commented = Buffer.concat([zipOf(files).subarray(0, -2), Buffer.from("\x02\0hi")]);
  const kinds = [
    zipOf([...under("r/"), ...mac]),
    zipOf(under("./")),
    zipOf(under("results/r/").map(([name, content]) => [name.replaceAll("/", "\\"), content])),
    zipSync(Object.fromEntries(files), { level: 0 }),
    commented,
  ];
  for (const bytes of kinds) expect(await verify(saved(bytes))).toMatchObject({ ok: true, seal: packed.seal });
});

test("verify finds a changed or an added file in a pack", async () => {
  const changed = files.map(([name, content]) => [name, name.startsWith("blobs/") ? "other" : content]);
  expect((await verify(saved(zipOf(changed)))).findings).toMatchObject([{ code: "blob" }, { code: "blob" }]);
  expect((await verify(saved(zipOf([...files, ["__proto__", "x"]])))).findings).toMatchObject([{ code: "extra-file" }]);
});

test.each([
  ["r/ledger.jsonl", /holds "r\/ledger.jsonl" twice/],
  ["r\\ledger.jsonl", /twice/],
  ["r/../evil", /not a plain relative path/],
  ["/etc/evil", /not a plain relative path/],
  ["C:\\evil", /not a plain relative path/],
  ["r//ledger.jsonl", /not a plain relative path/],
  ["r/\x1b[2J", /not a plain relative path/],
  ["second/ledger.jsonl", /beside the record/],
])("a pack that also holds %j is refused", async (name, message) => {
  await expect(status(saved(zipOf([...under("r/"), [name, "x"]])))).rejects.toThrow(message);
});

test("a pack's entries may exceed neither the size limits nor the sizes in its index", async () => {
  const edited = (edit) => {
    const bytes = zipOf([["ledger.jsonl", Buffer.alloc(4_000_000)]]);
    edit(bytes, indexAt(bytes));
    return status(saved(bytes));
  };
  await expect(edited((bytes, at) => bytes.writeUInt32LE(2 ** 31, at + 24))).rejects.toThrow(/more than 1,024 MiB/);
  await expect(edited((bytes, at) => bytes.writeUInt32LE(100, at + 24))).rejects.toThrow(/ledger.jsonl is damaged/);
  await expect(edited((bytes, at) => bytes.writeUInt32LE(2 ** 20, at + 20))).rejects.toThrow(/entries overlap/);
  await expect(edited((bytes, at) => bytes.writeUInt16LE(1, at + 8))).rejects.toThrow(/is encrypted/);
  await expect(edited((bytes, at) => bytes.writeUInt16LE(12, at + 10))).rejects.toThrow(/Deflate/);
  await expect(edited((bytes) => bytes.writeUInt16LE(0xffff, bytes.length - 12))).rejects.toThrow(/index is damaged/);
  await expect(edited((bytes) => bytes.write("L", 30))).rejects.toThrow(/is damaged/);
});

test("a small pack of empty lines gives few findings", async () => {
  const { findings } = await verify(saved(zipOf([["ledger.jsonl", "\n".repeat(20_000_000)]])));
  expect(findings.length).toBeGreaterThan(0);
  expect(findings.length).toBeLessThan(2000);
});

test("a truncated or altered pack gives a clear error, findings, or an identical record", async () => {
  const whole = readFileSync(packed.out);
  const expected = await verify(packed.out);
  const path = saved("");
  const outcome = (bytes) => {
    writeFileSync(path, bytes);
    return verify(path).catch((error) => error);
  };
  expect((await outcome(whole.subarray(0, -30))).message).toMatch(/is truncated/);
  expect((await outcome("just text")).message).toMatch(/is not a record/);
  const place = fc.oneof(fc.nat(whole.length - 1), fc.integer({ min: indexAt(whole), max: whole.length - 1 }));
  const damage = fc.asyncProperty(place, fc.integer({ min: 1, max: 255 }), async (at, bits) => {
    expect(await outcome(whole.subarray(0, at))).toBeInstanceOf(PInspectError);
    const bytes = Buffer.from(whole);
    bytes[at] ^= bits;
    const result = await outcome(bytes);
    if (result instanceof Error) expect(result).toBeInstanceOf(PInspectError);
    else if (result.ok) expect(result).toEqual(expected);
  });
  await fc.assert(damage, { seed: 1, numRuns: 150 });
});

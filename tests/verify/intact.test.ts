import { appendFileSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { takeWriterLock } from "../../src/record/writer-lock.ts";
import { report } from "../../src/report/report.ts";
import { compare } from "../../src/share/compare.ts";
import { exportRecord } from "../../src/share/export/export.ts";
import { openIntactRecord } from "../../src/verify/intact.ts";
import { cli } from "../support/cli.ts";
import { ran, scratch } from "../support/study.ts";

let base;
beforeAll(async () => {
  const script = ({ said }) => (said ? { shell: "echo made > made.txt" } : { end: {} });
  base = await ran({}, script);
});

function changed(change) {
  const copy = join(scratch(), "copy");
  cpSync(base.out, copy, { recursive: true });
  change((file) => join(copy, file));
  return copy;
}

const appendByte = (path) => appendFileSync(path("ledger.jsonl"), "x");

test.each([
  ["a byte after the seal", appendByte, /unfinished line of 1 byte/],
  ["a byte after a log", (path) => appendFileSync(path("runs/run-1/1.jsonl"), "x"), /1.jsonl is missing or changed/],
  ["a missing log", (path) => rmSync(path("runs/run-1/1.jsonl")), /1.jsonl is missing or changed/],
  ["an added file", (path) => writeFileSync(path("runs/run-1/2.jsonl"), ""), /not part of the record/],
  ["missing blobs", (path) => rmSync(path("blobs"), { recursive: true }), /blob was added or removed/],
])("a record with %s gives no results", async (_name, change, message) => {
  const copy = changed(change);
  await expect(report(copy)).rejects.toThrow(message);
  await expect(compare(base.out, copy)).rejects.toMatchObject({ kind: "check" });
  await expect(exportRecord(copy, { format: "csv", out: join(scratch(), "csv") })).rejects.toThrow(message);
});

test.each([[[]], [["--json"]], [["--markdown"]], [["--brief"]]])(
  "after a byte is appended to the ledger, `report` with %j prints no results and exits with 1",
  async (flags) => {
    const { code, stdout, stderr } = await cli(["report", changed(appendByte), ...flags]);
    expect(code).toBe(1);
    expect(stdout + stderr).toContain("so no results are shown");
    expect(stdout).not.toContain(base.fingerprint.slice(0, 12));
  },
);

test("a record that is only unsealed, or is being written, still gives results", async () => {
  const open = changed((path) => {
    writeFileSync(path("ledger.jsonl"), readFileSync(path("ledger.jsonl"), "utf8").replace(/.*\n$/, ""));
  });
  expect(openIntactRecord(open).runs).toHaveLength(1);
  const live = changed(appendByte);
  const release = await takeWriterLock(live);
  expect(openIntactRecord(live).runs).toHaveLength(1);
  release();
});

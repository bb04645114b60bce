// Checks that a forger gains nothing by mixing two formats.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { readLock, writeLock } from "../../src/format/lock.ts";
import { verify } from "../../src/index.ts";
import { openRecord } from "../../src/record/record.ts";
import { forge, sha256 } from "../support/forge.ts";
import { scratch } from "../support/study.ts";

const LOG = "runs/sound-1/1.jsonl";

function released() {
  const copy = join(scratch(), "record");
  cpSync(packagePath("tests/fixtures/misread-record"), copy, { recursive: true });
  return copy;
}
const codesOf = async (record) => [...new Set((await verify(record)).findings.map(({ code }) => code))];

test("logs of format 1 under a lock of a later format are reported", async () => {
  const record = released();
  const file = join(record, "experiment.lock.json");
  const lock = writeLock(readLock(readFileSync(file)));
  writeFileSync(file, lock);
  forge(record, (events, path) => {
    if (path === "ledger.jsonl") events[0].fingerprint = sha256(lock);
  });
  expect(await codesOf(record)).toEqual(["ledger"]);
});

test("a log of format 1 cannot contain an event of format 2", async () => {
  const record = released();
  forge(record, (events, path) => {
    if (path === LOG)
      events.splice(1, 0, { type: "tool-refused", at: events[0].at, participant: "subject", tool: "x" });
  });
  expect(await codesOf(record)).toEqual(["log"]);
});

test("an attempt's log cannot contain a check's outcome", async () => {
  const record = released();
  const outcome = { type: "check", result: "pass", code: 0, output: "", detail: "", seconds: 0 };
  forge(record, (events, path) => {
    if (path === LOG) events.splice(1, 0, { ...outcome, at: events[0].at });
  });
  expect(await codesOf(record)).toEqual(["log"]);
});

test("a field of format 2 has no effect in a log of format 1", async () => {
  const record = released();
  forge(record, (events, path) => {
    if (path === LOG) events.findLast(({ type }) => type === "workspace").system = { removed: ["etc"], files: [] };
  });
  const { ledger, readLog } = openRecord(record);
  expect(readLog(ledger.logs.get(LOG)).findLast(({ type }) => type === "workspace")).not.toHaveProperty("system");
});

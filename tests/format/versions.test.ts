import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { canonical, sha256 } from "../../src/base/hash.ts";
import { packagePath } from "../../src/base/package.ts";
import { readLock } from "../../src/format/lock.ts";
import { status, verify } from "../../src/index.ts";
import { forge } from "../support/forge.ts";
import { eventsOf, ran, scratch } from "../support/study.ts";

let made;
beforeAll(async () => {
  made = await ran({ repeats: 2 }, () => ({ end: true }));
});

function copyRecord(record) {
  const folder = join(scratch(), "record");
  cpSync(record, folder, { recursive: true });
  return folder;
}

function withEditedLock(record, change) {
  const { digest: _, ...body } = JSON.parse(readFileSync(join(record, "experiment.lock.json"), "utf8"));
  change(body);
  return Buffer.from(canonical({ ...body, digest: sha256(canonical(body)) }));
}

function withEditedLedger(record, change) {
  const folder = copyRecord(record);
  forge(folder, (entries, path) => void (path === "ledger.jsonl" && change(entries)));
  return folder;
}

const startEntries = (entries) => entries.filter(({ type }) => type === "start");

test("new locks, records and logs are format 3, and results stay format 1", async () => {
  const ledger = eventsOf(made.out, "", 0, "ledger.jsonl");
  const lock = JSON.parse(readFileSync(join(made.out, "experiment.lock.json"), "utf8"));
  expect([lock, ledger[0], ...startEntries(ledger)].map(({ format }) => format)).toEqual([3, 3, 3, 3]);
  expect(await verify(made.out)).toMatchObject({ format: 1, findings: [] });
});

test("a newer format is refused with advice to upgrade", async () => {
  expect(() => readLock(withEditedLock(made.out, (lock) => Object.assign(lock, { format: 4 })))).toThrow(
    "Upgrade PInspect",
  );
  const later = withEditedLedger(made.out, ([header]) =>
    Object.assign(header, { format: 4, scripted: "another shape" }),
  );
  await expect(verify(later)).rejects.toThrow("Upgrade PInspect");
  const extended = withEditedLedger(made.out, (entries) => Object.assign(startEntries(entries)[1], { format: 4 }));
  await expect(status(extended)).rejects.toThrow("Upgrade PInspect");
});

test("verify reports a format number that was edited in the ledger", async () => {
  const folder = copyRecord(made.out);
  const path = join(folder, "ledger.jsonl");
  writeFileSync(path, readFileSync(path, "utf8").replaceAll('"format":3', '"format":4'));
  expect((await verify(folder)).findings[0].code).toBe("ledger");
});

test("an unknown field in a lock is refused, and the error names it", () => {
  const bytes = withEditedLock(made.out, ({ resolved }) =>
    Object.assign(resolved.arms[0].subject.limits, { words: 5 }),
  );
  expect(() => readLock(bytes)).toThrow(/resolved\.arms\.0\.subject\.limits\.words.*Upgrade PInspect/);
});

test("a log cannot have an older format than its record", async () => {
  const folder = withEditedLedger(made.out, (entries) => delete startEntries(entries)[0].format);
  expect((await verify(folder)).findings).toContainEqual({ code: "ledger", message: expect.stringContaining("older") });
});

test("a format 1 record cannot be relabelled as format 2", async () => {
  const folder = withEditedLedger(packagePath("tests/fixtures/record"), ([header]) =>
    Object.assign(header, { format: 2 }),
  );
  expect((await verify(folder)).ok).toBe(false);
});

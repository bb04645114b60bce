// A record that the release of format 1 made against a loopback server, with one arm for each reply that it misread.
// It is never made again.
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { amend, grade, pack, status, verify } from "../../src/index.ts";
import { forge } from "../support/forge.ts";
import { scratch } from "../support/study.ts";

const RECORD = packagePath("tests/fixtures/misread-record");

test("a format 1 record with misread replies verifies against its stored ends and tallies", async () => {
  expect(await verify(RECORD)).toMatchObject({ findings: [], checked: { runs: 8, ended: 8 } });
  const copy = join(scratch(), "record");
  cpSync(RECORD, copy, { recursive: true });
  forge(copy, (events) => {
    const close = events.find(({ log, type }) => type === "close" && log.includes("sound"));
    if (close) close.tallies[0].cutReplies = 1;
  });
  expect((await verify(copy)).findings.map(({ code }) => code)).toEqual(["tally"]);
});

test("runs with misread replies keep the ends and tallies that their release gave them", async () => {
  const { runs } = await status(RECORD);
  expect(Object.fromEntries(runs.map(({ arm, end }) => [arm, end]))).toEqual({
    blocked: "limit:turns",
    held: "crashed",
    small: "limit:context",
    dropped: "marker",
    marker: "marker",
    relayed: "marker",
    late: "limit:turns",
    sound: "marker",
  });
  expect(runs.find(({ arm }) => arm === "sound").tallies[0]).toMatchObject({ cutReplies: 0, unaccounted: 1 });
});

test("a record whose empty blobs folder was dropped by Git can still be packed and added to", async () => {
  const copy = join(scratch(), "record");
  cpSync(RECORD, copy, { recursive: true });
  rmSync(join(copy, "blobs"), { recursive: true, force: true });
  const { seal } = await status(copy);
  await pack(copy, { out: `${copy}.zip`, env: {} });
  expect((await verify(`${copy}.zip`, { seal })).findings).toEqual([]);

  // A lock holds its ordered maps as lists.
  const asMap = (_, value) =>
    value?.[0]?.value ? Object.fromEntries(value.map((one) => [one.name, one.value])) : value;
  const { source } = JSON.parse(readFileSync(join(copy, "experiment.lock.json"), "utf8"), asMap);
  const file = join(copy, "../amended.yaml");
  writeFileSync(file, JSON.stringify({ ...source, measures: { checks: { there: { run: "true" } } } }));
  await amend(copy, file, { reason: "One check more.", env: {} });
  expect(await grade(copy, { env: {} })).toMatchObject({ complete: true });
  expect(await verify(copy, { seal })).toMatchObject({ findings: [], amendments: [{ reason: "One check more." }] });
});

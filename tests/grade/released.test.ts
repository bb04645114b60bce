import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { amend, grade, report, verify } from "../../src/index.ts";
import { openRecord } from "../../src/record/record.ts";
import { scratch } from "../support/study.ts";

/** Writes out the experiment file that a lock's source came from. */
function experimentOf({ locks, readBlob }, folder) {
  let folders = 0;
  const written = (value) => {
    if (Array.isArray(value) && value[0]?.sha256) {
      const name = `files-${++folders}`;
      for (const { path, sha256 } of value) {
        mkdirSync(dirname(join(folder, name, path)), { recursive: true });
        writeFileSync(join(folder, name, path), readBlob(sha256));
      }
      return name;
    }
    if (Array.isArray(value) && !value[0]?.name) return value;
    const entries = Array.isArray(value) ? value.map((named) => [named.name, named.value]) : Object.entries(value);
    return Object.fromEntries(entries.map(([key, inner]) => [key, typeof inner === "object" ? written(inner) : inner]));
  };
  const file = join(folder, "experiment.yaml");
  writeFileSync(file, stringify(written(locks.at(-1).lock.source)));
  return file;
}

test("a format 1 record can be amended once with its unchanged file, and is then graded again in full", async () => {
  const folder = scratch();
  const out = join(folder, "record");
  cpSync("tests/fixtures/record", out, { recursive: true });
  const file = experimentOf(openRecord(out), folder);
  const before = await report(out);
  const reason = "By today's rules.";
  expect(await amend(out, file, { reason })).toMatchObject({ afterTheFact: true, changes: { length: 1 } });
  await expect(amend(out, file, { reason })).rejects.toThrow(/nothing to amend/);
  const countsOf = ({ measures }) => measures.slice(0, 3).map(({ id, k, n }) => [id, k, n]);
  expect(countsOf((await report(out)).amendments.at(-1)).map(([, , n]) => n)).toEqual([0, 0, 0]);

  expect(await grade(out, { engine: "auto" })).toMatchObject({ complete: true, failures: [] });
  const after = await report(out);
  expect(countsOf(after)).toEqual(countsOf(before));
  expect(countsOf(after.amendments.at(-1)).map(([, , n]) => n)).toEqual([3, 3, 3]);
  expect((await verify(out)).findings).toEqual([]);
});

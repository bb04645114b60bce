import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { canonical, sha256 } from "../../src/base/hash.ts";
import { readExperiment } from "../../src/experiment/read.ts";
import { readLock, writeLock } from "../../src/format/lock.ts";
import { restoreLists, shareLists } from "../../src/format/shared-lists.ts";
import { lock } from "../../src/index.ts";
import { study } from "../support/study.ts";

test("a lock stores a long listing once, and restores it everywhere it was used", async () => {
  const files = Object.fromEntries(Array.from({ length: 150 }, (_, n) => [`w/file-${n}.txt`, `${n}`]));
  const { file } = study({ workspace: "w", vary: { network: ["offline", "open"] } }, files);
  const bytes = readFileSync((await lock(file)).path);
  expect(bytes.toString().split('"file-77.txt"').length - 1).toBe(1);
  const read = readLock(bytes);
  const { workspace } = readExperiment(file).source;
  const places = [read.source, ...read.resolved.arms.map(({ subject }) => subject)];
  expect(places.map((place) => place.workspace)).toEqual([workspace, workspace, workspace]);
  expect(writeLock(read)).toEqual(bytes);

  for (const place of [["resolved", "runs"], ["__proto__", "x"], []]) {
    const { digest, ...body } = JSON.parse(bytes);
    body.shared.lists[0].at.push(place);
    const forged = Buffer.from(canonical({ ...body, digest: sha256(canonical(body)) }));
    expect(() => readLock(forged)).toThrow(/shared is not valid/);
  }
});

test("any lists come back as they were, sorted or not, and each item of the sorted ones is stored once", () => {
  const name = fc.integer({ min: 100, max: 180 }).map((number) => `name-${number}`);
  const names = fc.uniqueArray(name, { minLength: 30, maxLength: 60 });
  const toEntries = (list) => list.map((path) => ({ type: "folder", path }));
  const lookalikes = (list) => toEntries(list).map((entry) => ({ ...entry, colour: "red" }));
  const property = fc.property(fc.array(names, { maxLength: 6 }), (lists) => {
    const sorted = lists.map((list) => list.toSorted());
    const value = { lists, sorted, entries: sorted.map(toEntries), other: sorted.map(lookalikes) };
    const { rest, shared } = JSON.parse(JSON.stringify(shareLists(value)));
    expect(new Set(shared.items.map(canonical)).size).toBe(shared.items.length);
    expect(rest.entries.every(({ length }) => length < 32)).toBe(true);
    expect(restoreLists(rest, shared)).toBe(true);
    expect(rest).toEqual(value);
  });
  fc.assert(property, { seed: 24, numRuns: 50 });
});

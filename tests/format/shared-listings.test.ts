import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { canonical, sha256 } from "../../src/base/hash.ts";
import { readExperiment } from "../../src/experiment/read.ts";
import { readLock, writeLock } from "../../src/format/lock.ts";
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
    body.listings[0].at.push(place);
    const forged = Buffer.from(canonical({ ...body, digest: sha256(canonical(body)) }));
    expect(() => readLock(forged)).toThrow(/listings is not valid/);
  }
});

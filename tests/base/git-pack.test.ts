import { join } from "node:path";
import { deflateSync } from "node:zlib";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { hashGitObject } from "../../src/base/git/objects.ts";
import { PackReader, PackWriter, readPackIndex } from "../../src/base/git/pack.ts";
import { sha256 } from "../../src/base/hash.ts";
import { readExperiment } from "../../src/experiment/read.ts";
import { git, importHistory, repository, write } from "../support/git.ts";
import { scratch, study } from "../support/study.ts";

test("Git and the reader both get back every version of an edited file", () => {
  const edit = fc.tuple(fc.nat(), fc.nat(40), fc.uint8Array({ maxLength: 300, size: "max" }));
  const versions = fc.array(fc.array(edit, { minLength: 1, maxLength: 4 }), {
    minLength: 1,
    maxLength: 60,
    size: "max",
  });
  const property = fc.property(versions, (all) => {
    let content = Buffer.from(Array.from({ length: 40 }, (_, at) => sha256(String(at))).join("\n"));
    const objects = new Map();
    for (const edits of all) {
      for (const [place, cut, inserted] of edits) {
        const at = place % (content.length + 1);
        content = Buffer.concat([content.subarray(0, at), inserted, content.subarray(at + cut)]);
      }
      objects.set(hashGitObject({ type: "blob", content }), { type: "blob", content });
    }
    const writer = new PackWriter(deflateSync);
    for (const [id, object] of objects) writer.add(id, object);
    const files = writer.finish();
    const [[indexPath, index], [, pack]] = files;
    const toIds = (read) => read.map(hashGitObject);
    expect(toIds([...new PackReader(pack).objects()])).toEqual([...objects.keys()]);
    const [offsets, reader] = [readPackIndex(index), new PackReader(pack)];
    expect(toIds([...offsets.values()].map((offset) => reader.read(offset)))).toEqual([...offsets.keys()]);
    const folder = scratch();
    write(folder, Object.fromEntries(files));
    expect(git(folder, "verify-pack", "-v", join(folder, indexPath)).match(/^\w{40}/gm)).toEqual([...objects.keys()]);
  });
  fc.assert(property, { seed: 24, numRuns: 20 });
});

test("the bytes of a locked history never change, because existing locks pin them", () => {
  const repo = scratch();
  const steps = Array.from({ length: 300 }, (_, at) => ({
    path: `d${at % 3}/f${at % 5}`,
    content: Array.from({ length: 30 }, (_, line) => sha256(`${line} ${Math.floor((at + 7 * line) / 90)}`)).join("\n"),
    merged: at % 13 === 0 ? 3 : null,
    parent: at % 11 === 0 ? 2 : 0,
  }));
  const commit = importHistory(repo, steps).at(-1);
  const { workspace } = readExperiment(study({ workspace: { folder: repo, commit, history: true } }).file).source;
  const digest = sha256(workspace.map((entry) => entry.sha256).join());
  expect(digest).toBe("f0e0ea47b5fa0b962c228373ba1d4853354c5a17f17f81e62601ec329d7b9892");
});

test("a large pack is written once, and then comes from the cache with the same bytes", () => {
  vi.stubEnv("PINSPECT_CACHE", scratch());
  const repo = repository(scratch(), { large: "A line.\n".repeat(30_000) }, { small: "s" });
  const { file } = study({ workspace: { folder: repo, commit: "HEAD", history: true } });
  const added = vi.spyOn(PackWriter.prototype, "add");
  expect(readExperiment(file).source).toEqual(readExperiment(file).source);
  expect(added.mock.calls.map(([, { type }]) => type)).toEqual(["commit", "tree", "blob", "commit", "tree"]);
});

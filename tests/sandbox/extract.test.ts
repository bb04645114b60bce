import { existsSync, readdirSync, readFileSync, readlinkSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { writeFiles } from "../../src/base/extract.ts";
import type { FileEntry } from "../../src/base/files.ts";
import { blobStore, tempFolder } from "./helpers.ts";

const { file, read } = blobStore();
const link = (path: string, target: string): FileEntry => ({ type: "link", path, target });

it("writes files, folders and internal links, and reports the entries that the sandbox skipped", () => {
  const target = join(tempFolder(), "new/out");
  const skipped = { path: "pipe", reason: "it is a special file" };
  const entries: FileEntry[] = [file("a/run", "x", true), { type: "folder", path: "a" }, link("b/l", "../a/run")];
  expect(writeFiles([...entries, { type: "skipped", ...skipped }], read, target)).toEqual({
    written: 3,
    skipped: [skipped],
  });
  expect(readlinkSync(join(target, "b/l"))).toBe("../a/run");
  expect(statSync(join(target, "b/l")).mode & 0o100).toBeTruthy();
});

it("refuses a target that is a file or not empty", () => {
  const target = tempFolder();
  writeFileSync(join(target, "mine"), "");
  for (const path of [target, join(target, "mine")]) expect(() => writeFiles([], read, path)).toThrow(/new or empty/);
});

it("skips entries that would escape the folder or overwrite a file", () => {
  const target = tempFolder();
  const good = [file("a", "first"), link("here", ".")];
  const bad = [
    ...["../x", "/x", "a/../../x", "", "x\0", "a", "a/x", "here", "here/x", "n".repeat(300)].map((path) =>
      file(path, "bad"),
    ),
    ...["/etc", "..", "here/..", "b/../.."].map((to) => link("out", to)),
  ];
  const { written, skipped } = writeFiles([...good, ...bad], read, target);
  expect([written, skipped.length]).toEqual([2, bad.length]);
  expect(readdirSync(target)).toEqual(["a", "here"]);
  expect(readFileSync(join(target, "a"), "utf8")).toBe("first");
});

it("writes no more of a file than its listed size", () => {
  const target = tempFolder();
  expect(() => writeFiles([file("small", "")], () => [Buffer.alloc(9)], target)).toThrow(/larger than its listing/);
  expect(readdirSync(target)).toEqual([]);
});

it("keeps modes and times, except modes that would lock the user out or let others write", () => {
  const target = tempFolder();
  const modes = { private: 0o600, closed: 0, open: 0o6777 };
  const entries = Object.entries(modes).map(([path, mode]) => ({ ...file(path, "x"), mode, mtime: 86_400e6 }));
  writeFiles(entries, read, target);
  const stats = Object.keys(modes).map((path) => statSync(join(target, path)));
  expect(stats.map(({ mode }) => mode & 0o7722)).toEqual([0o600, 0o400, 0o700]);
  expect(stats[0].mtimeMs).toBe(86_400e3);
});

it("never writes or links outside the folder, whatever the entries", () => {
  const path = fc
    .array(fc.constantFrom("a", "a", "b", "A", "..", ".", ""), { minLength: 1, maxLength: 3 })
    .map((parts) => parts.join("/"));
  const entry = fc.oneof(
    path.map((name) => file(name, "x")),
    fc.tuple(path, path).map(([name, to]) => link(name, to)),
  );
  const property = fc.property(fc.array(entry, { maxLength: 30, size: "max" }), (entries) => {
    const outer = realpathSync(tempFolder());
    const target = join(outer, "out");
    const { written, skipped } = writeFiles(entries, read, target);
    expect(written + skipped.length).toBe(entries.length);
    expect(readdirSync(outer)).toEqual(["out"]);
    const walk = (folder: string) => {
      for (const child of readdirSync(folder, { withFileTypes: true })) {
        const name = join(folder, child.name);
        if (existsSync(name)) expect(realpathSync.native(name).startsWith(target)).toBe(true);
        if (child.isDirectory()) walk(name);
      }
    };
    walk(target);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

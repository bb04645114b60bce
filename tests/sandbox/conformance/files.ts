import { expect, it } from "vitest";
import type { FileEntry } from "../../../src/base/files.ts";
import { WORKSPACE } from "../../../src/sandbox/types.ts";
import type { Bench } from "../conformance.ts";
import { blobStore, sh } from "../helpers.ts";

const reasons = (entries: FileEntry[]) =>
  Object.fromEntries(entries.flatMap((entry) => (entry.type === "skipped" ? [[entry.path, entry.reason]] : [])));

export function files({ shared }: Bench): void {
  it("gets back what was put, in sorted order", async () => {
    const [sandbox, { file, read, write }] = [await shared(), blobStore()];
    const entries: FileEntry[] = [
      file("-rf $(x)\n\\ 字", ""),
      file("__proto__", Buffer.alloc(3e6, "\0\xff\x10\x11", "latin1")),
      { type: "folder", path: "bin" },
      file("bin/run", "#!/bin/sh\n", true),
      { type: "folder", path: "empty" },
      { type: "link", path: "link", target: "/etc" },
      file("\ufeffmarked", "x"),
    ];
    await sandbox.put(WORKSPACE, entries, read);
    expect(await sandbox.collect(WORKSPACE, write)).toEqual(entries);
  });

  it("replaces what is in the way, without following links", async () => {
    const [sandbox, { file, read }] = [await shared(), blobStore()];
    await sh(sandbox, "mkdir -p /tmp/out c/d f; ln -s /tmp/out a; ln -s /tmp/out/b b; mkfifo e; chmod 0 c/d c f");
    await sandbox.put(
      WORKSPACE,
      ["a/x", "b", "c", "e", "f/g"].map((path) => file(path, path)),
      read,
    );
    expect((await sh(sandbox, "cat a/x b c e f/g; ls /tmp/out")).text).toBe("a/xbcef/g");
    await expect(sandbox.put(WORKSPACE, [file("../tmp/x", "")], read)).rejects.toThrow(/not a path inside/);
  });

  it("collects only the paths asked for", async () => {
    const [sandbox, { write }] = [await shared(), blobStore()];
    await sh(sandbox, "mkdir d; touch a b d/x; ln -s /etc out");
    const entries = await sandbox.collect(WORKSPACE, write, ["./a", "d/", "d/x", "gone", "out/passwd", "../etc"]);
    expect(entries.map(({ path }) => path)).toEqual(["a", "d", "d/x"]);
    expect(reasons(await sandbox.collect("/gone", write))).toEqual({ ".": "no such file or directory" });
  });

  it("lists what it cannot keep, with the reason", async () => {
    const [sandbox, { write }] = [await shared(), blobStore()];
    const made = await sh(
      sandbox,
      `set -e; mkfifo pipe; truncate -s 1T sparse; echo x >closed; mkdir shut; chmod 0 closed shut; touch $'bad\\xff'
       ln -s $'\\xff' odd; ln -s /dev/zero zero; mkdir -p $(printf 'deep/%.0s' {1..900}); echo kept >kept`,
    );
    expect(made.code).toBe(0);
    const entries = await sandbox.collect(WORKSPACE, write);
    expect(reasons(entries)).toEqual({
      pipe: "it is a special file",
      sparse: "it is larger than 16 MiB",
      closed: "permission denied",
      shut: "permission denied",
      "bad\ufffd": "its name is not UTF-8",
      odd: "its target is not UTF-8",
      ["deep/".repeat(205).slice(0, 1021)]: "its path is too long",
    });
    expect(entries.filter(({ type }) => type === "file").map(({ path }) => path)).toEqual(["kept"]);
  });

  it("stops at its limits on count and total size, and keeps the files at the top", async () => {
    const sandbox = await shared();
    await sh(sandbox, "mkdir a; (cd a; touch {1..10050}); truncate -s 16M big{1..9}");
    let bytes = 0;
    const entries = await sandbox.collect(WORKSPACE, (content) => {
      bytes += content.length;
      return "0".repeat(64);
    });
    expect([entries.length, bytes]).toEqual([10_000, 128 * 2 ** 20]);
    expect(reasons(entries)).toEqual({
      a: "the listing stops at 10000 entries",
      big9: "the files kept would pass 128 MiB in all",
    });
  });
}

import { expect, it } from "vitest";
import type { FileEntry } from "../../../src/base/files.ts";
import { asGiven, listMissingFiles } from "../../../src/base/listings.ts";
import { WORKSPACE } from "../../../src/sandbox/types.ts";
import type { Bench } from "../conformance.ts";
import { blobStore, sh } from "../helpers.ts";

const reasons = (entries: FileEntry[]) =>
  Object.fromEntries(listMissingFiles(entries).map(({ path, reason }) => [path, reason]));

export function files({ shared, locked }: Bench): void {
  it("collects the files that were put in, in sorted order", async () => {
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
    await sandbox.put(WORKSPACE, asGiven(entries), read);
    expect(await sandbox.collect(WORKSPACE, write, locked())).toEqual(asGiven(entries));
  });

  it("replaces existing entries, without following links", async () => {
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
    const entries = await sandbox.collect(WORKSPACE, write, {
      disk: 1,
      paths: ["./a", "d/", "d/x", "gone", "out/passwd", "../etc"],
    });
    expect(entries.map(({ path }) => path)).toEqual(["a", "d", "d/x"]);
    expect(reasons(await sandbox.collect("/gone", write, locked()))).toEqual({ ".": "no such file or directory" });
  });

  it("restores what it collected: modes, times, both kinds of link, pipes, sockets and unreadable folders", async () => {
    const [sandbox, { read, write }] = [await shared(), blobStore()];
    const made = await sh(
      sandbox,
      `set -e; mkdir -p shut/inner deep; echo x >shut/inner/closed; chmod 0 shut/inner/closed shut/inner shut
       head -c 2500000 /dev/urandom >one; ln one deep/two; chmod 2750 one; ln -s /dev/zero zero; mkfifo pipe
       node -e 'require("net").createServer().listen("deep/socket", () => process.kill(process.pid, 9))' || true
       touch -d '2001-02-03 04:05:06.789012' one; touch -h -d 2002-01-01 zero; touch -d 1960-01-01 old; chmod 500 deep`,
    );
    expect(made.code).toBe(0);
    const entries = await sandbox.collect(WORKSPACE, write, locked());
    expect(reasons(entries)).toEqual({});
    expect((await sh(sandbox, "stat -c %a shut; chmod -R u+rwx deep shut; rm -rf ./*")).text).toBe("0\n");
    await sandbox.put(WORKSPACE, entries, read);
    const same = (entry: FileEntry) =>
      entry.path === "old" ? { ...entry, mtime: Math.round(entry.mtime / 1e3) } : entry;
    expect((await sandbox.collect(WORKSPACE, write, locked())).map(same)).toEqual(entries.map(same));
    const seen = await sh(sandbox, "test one -ef deep/two -a -p pipe -a -S deep/socket && stat -c '%a %y' one");
    expect(seen.text).toBe("2750 2001-02-03 04:05:06.789012000 +0000\n");
  });

  it("lists the files that it cannot keep with a reason, and still keeps the other files", async () => {
    const [sandbox, { write }] = [await shared(), blobStore()];
    const made = await sh(
      sandbox,
      `set -e; truncate -s 1T a-sparse; touch $'bad\\xff'; ln -s $'\\xff' odd; mkdir -p $(printf 'deep/%.0s' {1..900})
       mkdir many not; (cd many; touch {1..1500}); touch not/this; echo kept >kept`,
    );
    expect(made.code).toBe(0);
    const entries = await sandbox.collect(WORKSPACE, write, { disk: 32, except: ["not"] });
    expect(reasons(entries)).toEqual({
      "a-sparse": "with its holes filled, it does not fit the disk of 32 MiB",
      ["deep/".repeat(800).slice(0, 3997)]: "its path is too long",
    });
    expect(entries.filter(({ type }) => type === "file")).toHaveLength(1502);
  });
}

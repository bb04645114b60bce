import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { describe, expect, it, onTestFinished } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { bubblewrap } from "../../src/sandbox/bubblewrap/engine.ts";
import { newSession } from "../../src/sandbox/session.ts";
import { hasEngine, sandboxSettings } from "../support/engines.ts";
import { conformance } from "./conformance.ts";
import { quiet, sh, tempFolder } from "./helpers.ts";

const stagesOf = (pid: number) => readdirSync("/var/tmp").filter((name) => name.includes(`-${pid}-`));

describe.skipIf(!(await hasEngine("bubblewrap")))("bubblewrap", () => {
  conformance(bubblewrap, { leftovers: stagesOf });

  it("shows none of the host's own files, and offers no user namespaces or keyring", async () => {
    const abandoned = `/var/tmp/rt-${newSession().replace(`-${process.pid}-`, "-99999999-")}`;
    mkdirSync(abandoned);
    const launcher = await bubblewrap.open(await bubblewrap.pin(sandboxSettings("bubblewrap"), quiet), quiet);
    onTestFinished(() => launcher.close());
    expect(existsSync(abandoned)).toBe(false);
    const sandbox = await launcher.start({ program: null });
    onTestFinished(() => sandbox.close());
    const keyctl = process.arch === "x64" ? 250 : 219;
    const script = `find /usr/local /home /run -mindepth 1; ls -d /root /usr/src /etc/shadow /etc/machine-id /sys 2>&-
      unshare --user true 2>&- || echo refused; perl -e 'syscall(${keyctl}, -1); print $!'`;
    expect((await sh(sandbox, script)).text).toBe("/usr/local/bin\n/home/user\nrefused\nFunction not implemented");
  });

  const asRoot = process.getuid?.() === 0;
  it.each(asRoot ? [0, 54321] : [undefined])(
    "works for user %s when Node and PInspect are in a private folder",
    async (uid) => {
      const home = tempFolder();
      const [node, harness] = [join(home, "node"), join(home, "dist/sandbox/harness.mjs")];
      cpSync(process.execPath, node);
      chmodSync(node, 0o700);
      cpSync(packagePath("dist/guest.cjs"), join(home, "dist/guest.cjs"));
      const entryPoints = [packagePath("tests/sandbox/harness.ts")];
      await build({
        entryPoints,
        outfile: harness,
        bundle: true,
        platform: "node",
        format: "esm",
        external: ["yaml", "tar"],
      });
      if (uid) execFileSync("chown", ["-R", `${uid}`, home]);
      const locked = JSON.stringify({ ...sandboxSettings("bubblewrap"), digest: null, arch: process.arch });
      const argv = [
        "-c",
        'umask 077; exec "$@"',
        "sh",
        node,
        harness,
        locked,
        "! grep pinspect /proc/self/mountinfo",
        "1",
      ];
      expect(execFileSync("sh", argv, { uid, gid: uid, cwd: home, encoding: "utf8" })).toBe("open\nready\n");
    },
  );
});

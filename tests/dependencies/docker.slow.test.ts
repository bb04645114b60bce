// Docker mounts a layer, with the same limits and isolation as a copy.
import { execFileSync } from "node:child_process";
import { release } from "node:os";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { supportsOverlays } from "../../src/sandbox/container/overlays.ts";
import { openSandbox, resolveSandbox } from "../../src/sandbox/engines.ts";
import { quiet, sh } from "../sandbox/helpers.ts";
import { hasEngine, sandboxSettings } from "../support/engines.ts";
import { scratch } from "../support/study.ts";
import { expectMountLikeCopy, makeLayer } from "./mounts.ts";

const docker = (...args) => execFileSync("docker", args, { encoding: "utf8" }).split("\n").filter(Boolean);
const isOurs = (name) => name.includes(`-${process.pid}-`);
const ownVolumes = () => docker("volume", "ls", "--quiet").filter(isOurs);
const ownContainers = () => docker("ps", "--all", "--format", "{{.Names}}").filter(isOurs);

async function open(notify = quiet) {
  const launcher = await openSandbox(await resolveSandbox(sandboxSettings("docker", { disk: 8 }), quiet), notify);
  onTestFinished(() => launcher.close());
  return launcher;
}

test("only Linux 6.6 or later gets overlays", () => {
  const kernels = ["5.15.0-91-generic", "6.5.0", "6.6-rc1", "6.10.14-linuxkit", "7.0.1", ""];
  expect(kernels.map(supportsOverlays)).toEqual([false, false, true, true, true, false]);
});

describe.skipIf(!(await hasEngine("docker")) || !supportsOverlays(release()))("a layer under Docker", () => {
  beforeEach(() => void vi.stubEnv("PINSPECT_CACHE", scratch()));

  test("behaves like a copy, whatever the subject does to it", () => expectMountLikeCopy("docker", 6));

  test("is shared without its changes, leaves the disk limit as it is, and is removed at the end", async () => {
    const layer = await makeLayer({ lib: null, "lib/a": "1", big: "x".repeat(12 << 20) }, { tool: "2" });
    const launcher = await open();
    const [one, two] = await Promise.all([1, 2].map(() => launcher.start({ program: null, layer })));
    const volumes = docker(
      "container",
      "inspect",
      "--format",
      "{{range .Mounts}}{{println .Name}}{{end}}",
      ...ownContainers(),
    );
    const fill = "head -c 7M /dev/zero >a && echo fits; head -c 2M /dev/zero >b 2>/dev/null || echo full";
    const changed = await sh(one, `rm -r lib ~/tool && mkdir lib && ls lib; ${fill}`);
    const other = await sh(two, "cat lib/a ~/tool; stat -fc ' %T' . ~; stat -c '%U %a' . lib/a; ls -A /mnt");
    expect(ownVolumes()).toHaveLength(1);
    await Promise.all([one.close(), two.close()]);
    expect(ownContainers()).toEqual([]);
    await launcher.close();
    expect(changed.text).toBe("fits\nfull\n");
    expect(other.text).toBe("12 overlayfs\n overlayfs\nuser 755\nuser 644\n");
    expect(docker("volume", "ls", "--quiet").filter((name) => volumes.includes(name))).toEqual([]);
  });

  test("is copied, with a note, once its volume cannot be mounted", async () => {
    const notes = [];
    const launcher = await open((note) => notes.push(note));
    const layer = await makeLayer({ a: "1" });
    await (await launcher.start({ program: null, layer })).close();
    docker("volume", "rm", ...ownVolumes());
    const sandbox = await launcher.start({ program: null, layer });
    const { text } = await sh(sandbox, "cat a; stat -fc ' %T' .");
    await sandbox.close();
    expect(text).toBe("1 tmpfs\n");
    expect(notes).toEqual([expect.stringContaining("copied into each sandbox")]);
    expect(ownContainers()).toEqual([]);
  });

  test("still reaches one sandbox if another is stopped while it fills the volume", async () => {
    const [launcher, layer, stop] = [await open(), await makeLayer({ a: "1" }), new AbortController()];
    const stopped = launcher.start({ program: null, layer, signal: stop.signal });
    const started = launcher.start({ program: null, layer });
    stop.abort(new Error("stopped"));
    await expect(stopped).rejects.toThrow("stopped");
    const sandbox = await started;
    expect((await sh(sandbox, "cat a; stat -fc ' %T' .")).text).toBe("1 overlayfs\n");
    await sandbox.close();
  });
});

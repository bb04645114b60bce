import { mkdirSync, writeFileSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { SandboxFactory } from "../../src/agents/sandbox-factory.ts";
import { MIB } from "../../src/base/units.ts";
import { resolveSandbox } from "../../src/sandbox/engines.ts";
import { thisMachine, watchOomKills } from "../../src/sandbox/this-machine.ts";
import { hasEngine, sandboxSettings } from "../support/engines.ts";
import { blobStore, quiet, tempFolder } from "./helpers.ts";

function write(files: Record<string, string | number>, root = tempFolder()): string {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), `${content}\n`);
  }
  return root;
}

describe("this machine", () => {
  it("is whole where there are no control groups", () => {
    const whole = { memory: Math.floor(totalmem() / MIB), processors: availableParallelism(), isHost: true };
    expect(thisMachine(tempFolder())).toEqual(whole);
  });

  it("has the tightest limits of the groups above it under cgroup v2", () => {
    const root = write({
      "proc/self/cgroup": "0::/jobs/one",
      "sys/fs/cgroup/jobs/memory.max": 300 * MIB,
      "sys/fs/cgroup/jobs/cpu.max": "max 100000",
      "sys/fs/cgroup/jobs/one/memory.max": "max",
      "sys/fs/cgroup/jobs/one/cpu.max": "50000 100000",
    });
    expect(thisMachine(root)).toEqual({ memory: 300, processors: 0.5, isHost: true });
  });

  it("has a container's limits under cgroup v1, where its group is mounted as the top one", () => {
    const root = write({
      "proc/self/cgroup": "4:memory:/docker/a\n3:cpuset:/\n1:cpu,cpuacct:/docker/a\n0::/",
      "sys/fs/cgroup/memory/memory.limit_in_bytes": 200 * MIB,
      "sys/fs/cgroup/cpu/cpu.cfs_quota_us": 25000,
      "sys/fs/cgroup/cpu/cpu.cfs_period_us": 100000,
    });
    expect(thisMachine(root)).toEqual({ memory: 200, processors: 0.25, isHost: true });
  });

  it("notices only new kills for memory, and only in its own group", () => {
    const counter = "sys/fs/cgroup/job/memory.events.local";
    const root = write({ "proc/self/cgroup": "0::/job", [counter]: "oom 0\noom_kill 2", "proc/vmstat": "oom_kill 2" });
    const wasKilled = watchOomKills(root);
    write({ "proc/vmstat": "oom_kill 3" }, root);
    expect(wasKilled()).toBe(false);
    write({ [counter]: "oom 0\noom_kill 3" }, root);
    expect(wasKilled()).toBe(true);
  });
});

for (const engine of ["bubblewrap", "docker", "podman"] as const) {
  it.skipIf(!(await hasEngine(engine)))(`learns the size of the machine from ${engine}`, async () => {
    const factory = new SandboxFactory(quiet);
    onTestFinished(() => factory.close());
    expect(factory.machine).toBeNull();
    const sandbox = await resolveSandbox(sandboxSettings(engine), quiet);
    await factory.prepare([{ sandbox, agent: null }], blobStore().read);
    expect(factory.machine?.isHost).toBe(true);
    expect(factory.machine?.memory).toBeGreaterThanOrEqual(thisMachine().memory);
    expect(factory.machine?.memory).toBeLessThanOrEqual(totalmem() / MIB);
    expect(factory.machine?.processors).toBeGreaterThanOrEqual(thisMachine().processors);
  });
}

// A control group that is smaller than the sandbox's limit stands in for a machine that runs out of memory.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import { MIB } from "../../src/base/units.ts";
import { grade, lock, report, status, verify } from "../../src/index.ts";
import { resolveSandbox } from "../../src/sandbox/engines.ts";
import { hasEngine, sandboxSettings } from "../support/engines.ts";
import { study } from "../support/study.ts";
import { buildHarness, EVENTUALLY, quiet, tempFolder } from "./helpers.ts";

const GROUP = `/crowded-${process.pid}`;
const isV2 = existsSync("/sys/fs/cgroup/cgroup.controllers");
const hierarchies = (): string[] => (isV2 ? [""] : readdirSync("/sys/fs/cgroup")).map((one) => `/sys/fs/cgroup/${one}`);

function removeGroup(folder: string): void {
  if (!existsSync(folder)) return;
  for (const one of readdirSync(folder, { withFileTypes: true }))
    if (one.isDirectory()) removeGroup(join(folder, one.name));
  rmdirSync(folder);
}

function makeSmallGroup(mib = 300): string {
  const folder = `/sys/fs/cgroup${isV2 ? "" : "/memory"}${GROUP}`;
  mkdirSync(folder);
  onTestFinished(() =>
    vi.waitFor(() => {
      for (const top of hierarchies()) removeGroup(top + GROUP);
    }, EVENTUALLY),
  );
  writeFileSync(join(folder, isV2 ? "memory.max" : "memory.limit_in_bytes"), `${mib * MIB}`);
  const swap = join(folder, isV2 ? "memory.swap.max" : "memory.memsw.limit_in_bytes");
  if (existsSync(swap)) writeFileSync(swap, `${isV2 ? 0 : mib * MIB}`);
  return folder;
}

// The private engines run as root, who may also make control groups.
const isRoot = await hasEngine("docker");

for (const engine of ["bubblewrap", "docker", "podman"] as const) {
  it.skipIf(!isRoot || !(await hasEngine(engine)))(
    `${engine} does not blame a sandbox for a full machine`,
    async () => {
      const locked = await resolveSandbox(sandboxSettings(engine), quiet);
      const [group, programs] = [makeSmallGroup(), tempFolder()];
      const real = execFileSync("sh", ["-c", `command -v ${engine} || true`], { encoding: "utf8" }).trim();
      const wrapper = `#!/bin/bash\n[ "$1" = run ] && set -- run --cgroup-parent=${GROUP} "\${@:2}"\nexec ${real} "$@"`;
      writeFileSync(join(programs, engine), wrapper, { mode: 0o755 });
      const enter = engine === "bubblewrap" ? `echo $$ >${group}/cgroup.procs` : `PATH=${programs}:$PATH`;
      // The command itself survives the kill, and would report success.
      const script = `python3 -c 'x = b"x" * (600 << 20)'; true`;
      const argv = [process.execPath, await buildHarness(), JSON.stringify(locked), script, "1"];
      const { stderr } = spawnSync("sh", ["-c", `${enter}; exec "$@"`, "sh", ...argv], { encoding: "utf8" });
      expect(stderr).toContain("The sandbox was lost: the machine that runs the sandboxes ran out of memory");
      expect(stderr).toContain("crowded: true");
    },
  );
}

/** Runs a study through the command inside the small group. Each run holds this much memory for two seconds. */
async function runInSmallGroup(mib, jobs) {
  const hold = `python3 -c 'import time; x = b"x" * (${mib} << 20); time.sleep(2)' && touch done`;
  const script = `export default ({ step }) => (step === 1 ? { shell: ${JSON.stringify(hold)} } : { end: {} });`;
  const settings = {
    repeats: 4,
    retry: { attempts: 1 },
    sandbox: { engine: "bubblewrap" },
    measures: { checks: { done: { run: "test -f done" } } },
  };
  const { file, folder, out } = study(settings, { "script.mjs": script });
  await lock(file);
  const argv = [
    process.execPath,
    packagePath("dist/cli/main.js"),
    "run",
    file,
    "--out",
    out,
    "--script",
    join(folder, "script.mjs"),
    "--jobs",
    jobs,
  ];
  const enter = `echo $$ >${makeSmallGroup(600)}/cgroup.procs; exec "$@"`;
  return { out, ...spawnSync("sh", ["-c", enter, "sh", ...argv], { encoding: "utf8" }) };
}

it.skipIf(!isRoot)("runs that fill the machine together are repeated with fewer at once, and all pass", async () => {
  const { out, status: exitStatus, stderr } = await runInSmallGroup(250, "4");
  expect([exitStatus, stderr]).toEqual([0, expect.stringContaining("A run lacked room")]);
  await grade(out);
  expect((await report(out)).measures[0]).toMatchObject({ k: 4, n: 4, unresolved: 0 });
  expect((await verify(out)).findings).toEqual([]);
});

it.skipIf(!isRoot)("a run that fills the machine alone stops the command, and has not ended", async () => {
  const { out, stderr } = await runInSmallGroup(900, "1");
  expect(stderr).toContain("Give that machine more memory");
  expect((await status(out)).runs.map(({ end }) => end)).toEqual([null, null, null, null]);
});

// Finds the available sandbox engines. CI requires all of them. Elsewhere, the tests of a missing engine are skipped.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { packagePath } from "../../src/base/package.ts";
import type { SandboxSettings } from "../../src/format/sandbox.ts";
import { loadEngine } from "../../src/sandbox/engines.ts";

export type LocalEngine = "bubblewrap" | "docker" | "podman";

/** The product's default limits. */
export function sandboxSettings(
  engine: SandboxSettings["engine"],
  more: Partial<SandboxSettings> = {},
): SandboxSettings {
  return { engine, image: null, dockerfile: null, memory: 2048, processes: 512, disk: 1024, ...more };
}

/** For `describe.skipIf(!(await hasEngine("docker")))`. */
export async function hasEngine(name: LocalEngine): Promise<boolean> {
  const problem = await problemWith(name);
  if (problem === null) return true;
  if (process.env.CI) throw new Error(`CI must have ${name}: ${problem}`);
  process.stderr.write(`Skipping tests that need ${name}: ${problem}\n`);
  return false;
}

async function problemWith(name: LocalEngine): Promise<string | null> {
  if (!existsSync(packagePath("dist/guest.cjs")))
    execFileSync(process.execPath, [packagePath("scripts/bundles/guest.mjs")]);
  // Tests never use a container engine that they were not given.
  if (name !== "bubblewrap" && !process.env.PINSPECT_TEST_ENGINES?.split(",").includes(name)) {
    return "run them as root through `scripts/engines/containers.sh run`.";
  }
  return (await loadEngine(name)).probe().then(
    () => null,
    (error) => error.message,
  );
}

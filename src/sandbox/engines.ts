import { PInspectError } from "../base/errors.ts";
import type { StreamBlob } from "../base/files.ts";
import type { EngineName, LockedSandbox, SandboxSettings } from "../format/sandbox.ts";
import type { Engine, Launcher, Notify } from "./types.ts";

const ENGINES_WITH_ROOT: EngineName[] = ["docker", "podman"];

export async function loadEngine(name: EngineName): Promise<Engine> {
  if (name === "bubblewrap") return (await import("./bubblewrap/engine.ts")).bubblewrap;
  if (name === "docker") return (await import("./container/docker.ts")).docker;
  if (name === "podman") return (await import("./container/podman.ts")).podman;
  if (name === "kubernetes") return (await import("./kubernetes/engine.ts")).kubernetes;
  throw new PInspectError("input", `There is no engine "${name}". Use bubblewrap, docker, podman or kubernetes.`);
}

/** Chooses an engine if the setting is `auto`, and pins the image. It never falls back to running without a sandbox. */
export async function resolveSandbox(
  settings: SandboxSettings,
  notify: Notify,
  streamBlob?: StreamBlob,
): Promise<LockedSandbox> {
  const engine = settings.engine === "auto" ? await chooseEngine(settings) : await loadEngine(settings.engine);
  if (settings.root && !ENGINES_WITH_ROOT.includes(engine.name)) {
    throw new PInspectError(
      "input",
      `${engine.name} cannot provide the root user and writable file system that a Harbor task needs. Use docker or podman.`,
    );
  }
  return engine.pin(settings, notify, streamBlob);
}

export async function openSandbox(locked: LockedSandbox, notify: Notify, streamBlob?: StreamBlob): Promise<Launcher> {
  return (await loadEngine(locked.engine)).open(locked, notify, streamBlob);
}

/** The engines that could serve these settings, in the order tried. */
export function candidatesFor({ engine, image, dockerfile }: SandboxSettings): EngineName[] {
  if (engine !== "auto") return [engine];
  const containersOnly = process.platform !== "linux" || image !== null || dockerfile !== null;
  return containersOnly ? ["docker", "podman"] : ["bubblewrap", "docker", "podman"];
}

async function chooseEngine(settings: SandboxSettings): Promise<Engine> {
  const problems: string[] = [];
  for (const name of candidatesFor(settings)) {
    try {
      const engine = await loadEngine(name);
      await engine.probe();
      return engine;
    } catch (error) {
      if (!(error instanceof PInspectError)) throw error;
      problems.push(`- ${error.message.replaceAll("\n", "\n  ")}`);
    }
  }
  throw new PInspectError("setup", `No sandbox engine works here. Fix one of these:\n${problems.join("\n")}`);
}

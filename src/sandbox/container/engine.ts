// The code that Docker and Podman share. No host folder is mounted, so the engine may be on another machine.

import { hostname, release, tmpdir } from "node:os";
import { join } from "node:path";
import { startCleanup } from "../../base/cleanup.ts";
import { codeOf, messageOf, PInspectError } from "../../base/errors.ts";
import type { StreamBlob } from "../../base/files.ts";
import { MIB } from "../../base/units.ts";
import type { LockedSandbox } from "../../format/sandbox.ts";
import { isAbandoned, newSession } from "../session.ts";
import type { Engine, EngineMachine, Launcher, Notify } from "../types.ts";
import { type Client, runClient } from "./client.ts";
import { lockedImage, resolveImage, runtimeImage } from "./images.ts";
import { supportsOverlays } from "./overlays.ts";
import { pinRoot } from "./root.ts";
import { createStarter, type Dialect, LABEL, type Session } from "./start.ts";

const ARCHES = new Map<string, LockedSandbox["arch"]>([
  ["amd64", "x64"],
  ["x86_64", "x64"],
  ["arm64", "arm64"],
  ["aarch64", "arm64"],
]);

// If the harness died, sweep a second time to catch containers that were still being created.
const CLEAN_UP = `
sweep() {
  ids=$("$1" ps --all --quiet --filter "label=$2") && [ -n "$ids" ] && "$1" rm --force --volumes $ids
  ids=$("$1" volume ls --quiet --filter "label=$2") && [ -n "$ids" ] && "$1" volume rm $ids
}
sweep "$@"
[ -n "$asked" ] || { sleep 1; sweep "$@"; }
rm -rf "$3"`;

const READ_LIMITS = `cd /sys/fs/cgroup
cat memory.max memory/memory.limit_in_bytes pids.max pids/pids.max 2>/dev/null`;

export function containerEngine(dialect: Dialect): Engine {
  return {
    name: dialect.client,

    async probe() {
      return (await readEngineInfo(dialect)).version;
    },

    async pin(settings, notify, streamBlob) {
      const { arch } = await readEngineInfo(dialect);
      const session = startSession(dialect.client, notify, streamBlob);
      const { found, ...pinned } = await resolveImage(session, settings).finally(() => session.close());
      const root = settings.root && { root: pinRoot(settings.root, found) };
      const locked = { ...settings, ...pinned, ...root, engine: dialect.client, arch };
      await (await open(dialect, locked, notify)).close();
      return locked;
    },

    open: (sandbox, notify, streamBlob) => open(dialect, sandbox, notify, streamBlob),
  };
}

async function readEngineInfo({
  client,
  infoFormat,
  remedies,
}: Dialect): Promise<{ version: string; arch: LockedSandbox["arch"]; kernel: string; machine: EngineMachine }> {
  const { ok, stdout, lastLines } = await runClient(client, ["info", "--format", infoFormat], 30).catch((error) => {
    const problem = codeOf(error) === "ENOENT" ? "is not installed" : `cannot be run (${messageOf(error)})`;
    throw new PInspectError("setup", `${client} ${problem}. ${remedies.install}`);
  });
  const [version, system, processor = "", bytes, processors, kernel = "", name, data] = stdout.trim().split(" ");
  if (!ok || !version)
    throw new PInspectError("setup", `${client} is not responding. ${remedies.start} It said:\n${lastLines}`);
  if (data?.startsWith("/var/snap/")) {
    throw new PInspectError(
      "setup",
      `${client} is installed as a snap, which cannot read PInspect's build folder or start a container with no-new-privileges. Remove the snap. ${remedies.install}`,
    );
  }
  const arch = ARCHES.get(processor);
  const isHost = kernel === release() && name === hostname();
  const machine = { memory: Math.floor(Number(bytes) / MIB), processors: Number(processors), isHost };
  if (system === "linux" && arch) return { version, arch, kernel, machine };
  throw new PInspectError(
    "setup",
    `${client} runs ${system} on ${processor}. Switch it to Linux containers on x64 or arm64.`,
  );
}

function startSession(client: Client, notify: Notify, streamBlob?: StreamBlob): Session {
  const id = newSession();
  const scratch = join(tmpdir(), `pinspect-${id}`);
  return {
    client,
    notify,
    streamBlob,
    id,
    scratch,
    close: startCleanup(CLEAN_UP, [client, `${LABEL}=${id}`, scratch]),
  };
}

async function open(
  dialect: Dialect,
  sandbox: LockedSandbox,
  notify: Notify,
  streamBlob?: StreamBlob,
): Promise<Launcher> {
  const { client } = dialect;
  const [{ version, arch, kernel, machine }] = await Promise.all([readEngineInfo(dialect), removeAbandoned(client)]);
  if (arch !== sandbox.arch) {
    throw new PInspectError(
      "setup",
      `The lock is for ${sandbox.arch} and ${client} runs on ${arch}. Run it on ${sandbox.arch}, or lock again here.`,
    );
  }
  const session = startSession(client, notify, streamBlob);
  try {
    const base = await lockedImage(session, sandbox);
    if (ARCHES.get(base.Architecture) !== arch) {
      throw new PInspectError(
        "setup",
        `The image is for ${base.Architecture} and ${client} runs on ${arch}. PInspect does not emulate, since slow or crashing programs would count against the subject. Use an image made for ${arch} or a Dockerfile; in a Harbor task that has a Dockerfile, remove docker_image. Or set ${client === "docker" ? "DOCKER_HOST" : "CONTAINER_HOST"} to an engine on ${base.Architecture}.`,
      );
    }
    const start = createStarter(dialect, session, sandbox, {
      base,
      runtime: await runtimeImage(session, base, sandbox),
      canMount: dialect.mountsLayers && !sandbox.root && supportsOverlays(kernel),
    });
    await checkLimits(dialect, sandbox, start);
    return { facts: { version, digest: sandbox.digest ?? "" }, arch, machine, start, close: session.close };
  } catch (error) {
    await session.close();
    throw error;
  }
}

/** An engine may accept a limit and ignore it, so this reads the actual limits from inside a sandbox. */
async function checkLimits(
  { client, remedies }: Dialect,
  { memory, processes }: LockedSandbox,
  start: Launcher["start"],
): Promise<void> {
  let found: string[];
  try {
    const trial = await start({ program: null });
    const command = { argv: ["/bin/bash", "-c", READ_LIMITS], outputBytes: 1000, seconds: 60 };
    found = (await trial.exec(command).finally(() => trial.close())).stdout.toString().split("\n");
  } catch (error) {
    throw new PInspectError(
      "setup",
      `${client} cannot run this sandbox. ${messageOf(error)}\nCheck the image, and that sandbox.memory and sandbox.processes are not too low.`,
    );
  }
  if (found.includes(`${memory * MIB}`) && found.includes(`${processes}`)) return;
  throw new PInspectError(
    "setup",
    `${client} does not enforce limits on memory and processes here. ${remedies.limits}`,
  );
}

/** Removes what was left because the cleanup process was killed too, or could not reach the engine. */
async function removeAbandoned(client: Client): Promise<void> {
  const listAbandoned = async (...args: string[]): Promise<string[]> => {
    // Ignore errors here, because `readEngineInfo` reports why a client cannot be run.
    const listing = await runClient(client, [...args, "--filter", `label=${LABEL}`], 30).catch(() => null);
    return listing?.stdout.split("\n").filter(isAbandoned) ?? [];
  };
  const [containers, volumes] = await Promise.all([
    listAbandoned("ps", "--all", "--format", "{{.Names}}"),
    listAbandoned("volume", "ls", "--quiet"),
  ]);
  if (containers.length > 0) await runClient(client, ["rm", "--force", "--volumes", ...containers]);
  if (volumes.length > 0) await runClient(client, ["volume", "rm", ...volumes]);
}

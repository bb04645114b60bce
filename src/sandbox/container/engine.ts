// The code that Docker and Podman share. No host folder is mounted, so the engine may be on another machine.

import { hostname, release, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startCleanup } from "../../base/cleanup.ts";
import { codeOf, messageOf, PInspectError } from "../../base/errors.ts";
import type { StreamBlob } from "../../base/files.ts";
import { MIB } from "../../base/units.ts";
import type { LockedSandbox } from "../../format/sandbox.ts";
import {
  buildEnvironment,
  enlargeLimits,
  HOSTNAME,
  initCommand,
  PORT_SYSCTL,
  SHM_BYTES,
  UID,
  USER,
  WRITABLE,
} from "../environment.ts";
import { warnOnceWith } from "../host/direct.ts";
import { type Exit, startSandbox } from "../host/sandbox.ts";
import { perlToSend, redirection } from "../network/netlink.ts";
import { getSandboxFolders } from "../places.ts";
import { isAbandoned, newSession } from "../session.ts";
import type { Engine, EngineMachine, Launcher, Loss, Notify, ProgramFolder } from "../types.ts";
import { addVariables } from "../variables.ts";
import { type Client, runClient } from "./client.ts";
import { type Builder, type Image, lockedImage, programImage, resolveImage, runtimeImage } from "./images.ts";
import { pinRoot, ROOT_OPTIONS, watchDisk } from "./root.ts";

/** The differences between Docker and Podman. */
export interface Dialect {
  client: Client;
  /**
   * The template that makes `info` print the version, system, architecture, memory, processors, kernel, host name and
   * data folder.
   */
  infoFormat: string;
  remedies: { install: string; start: string; limits: string };
  runOptions: string[];
  /** The options for an empty memory file system that the sandbox's user owns and may run programs from. */
  tmpfs(folder: string, bytes: number): string[];
}

interface Session extends Builder {
  id: string;
  close(): Promise<void>;
}

const LABEL = "pinspect.session";
const ARCHES = new Map<string, LockedSandbox["arch"]>([
  ["amd64", "x64"],
  ["x86_64", "x64"],
  ["arm64", "arm64"],
  ["aarch64", "arm64"],
]);

// If the harness died, sweep a second time to catch containers that were still being created.
const CLEAN_UP = `
sweep() { ids=$("$1" ps --all --quiet --filter "label=$2") && [ -n "$ids" ] && "$1" rm --force --volumes $ids; }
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
}: Dialect): Promise<{ version: string; arch: LockedSandbox["arch"]; machine: EngineMachine }> {
  const { ok, stdout, lastLines } = await runClient(client, ["info", "--format", infoFormat], 30).catch((error) => {
    const problem = codeOf(error) === "ENOENT" ? "is not installed" : `cannot be run (${messageOf(error)})`;
    throw new PInspectError("setup", `${client} ${problem}. ${remedies.install}`);
  });
  const [version, system, processor = "", bytes, processors, kernel, name, data] = stdout.trim().split(" ");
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
  if (system === "linux" && arch) return { version, arch, machine };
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
  const [{ version, arch, machine }] = await Promise.all([readEngineInfo(dialect), removeAbandoned(client)]);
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
    });
    await checkLimits(dialect, sandbox, start);
    return { facts: { version, digest: sandbox.digest ?? "" }, arch, machine, start, close: session.close };
  } catch (error) {
    await session.close();
    throw error;
  }
}

function createStarter(
  dialect: Dialect,
  session: Session,
  sandbox: LockedSandbox,
  { base, runtime }: { base: Image; runtime: string },
): Launcher["start"] {
  const { client } = dialect;
  const pairs = (base.Config?.Env ?? []).map((pair) => pair.split(/=(.*)/s));
  const { root } = sandbox;
  const places = getSandboxFolders(sandbox);
  const variables = buildEnvironment({ ...Object.fromEntries(pairs), ...root?.env }, root ? "root" : USER, places.home);
  // A volume that the image declares would be a folder on the engine's disk, with no limit.
  const folders = new Set([...WRITABLE, "/var/tmp", ...Object.keys(base.Config?.Volumes ?? {})]);
  const optionsFor = ({ memory, disk }: LockedSandbox): string[] => [
    ...["--rm", "--interactive", "--pull=never", "--log-driver=none", "--no-healthcheck", "--stop-signal=KILL"],
    ...["--network=none", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--ipc=private"],
    ...[`--hostname=${HOSTNAME}`, "--workdir=/", `--label=${LABEL}=${session.id}`],
    ...[`--memory=${memory}m`, `--memory-swap=${memory}m`, `--pids-limit=${sandbox.processes}`],
    ...[
      `--shm-size=${SHM_BYTES}`,
      "--init=false",
      `--sysctl=${PORT_SYSCTL.name}=${PORT_SYSCTL.value}`,
      ...dialect.runOptions,
    ],
    ...(root
      ? ROOT_OPTIONS
      : [`--user=${UID}:${UID}`, "--read-only", ...[...folders].flatMap((one) => dialect.tmpfs(one, disk * MIB))]),
    // `env -i` drops what the client adds, such as a proxy's address and password.
    "--entrypoint=/usr/bin/env",
  ];
  const images = new Map<string, Promise<string>>();
  const imageOf = (program: ProgramFolder): Promise<string> => {
    const image = images.get(program.key) ?? programImage(session, runtime, program);
    images.set(program.key, image);
    return image;
  };
  const onFailure = warnOnceWith(session.notify);
  let started = 0;
  return async (startOptions) => {
    const { program, layer, env, signal } = startOptions;
    const options = optionsFor(enlargeLimits(sandbox, startOptions));
    const image = program ? await imageOf(program) : runtime;
    const name = `${session.id}-${++started}`;
    return startSandbox({
      argv: [client, "run", `--name=${name}`, ...options, image, "-i", ...initCommand(["ulimit -c 0"])],
      // Podman's monitor leaves a file `oom` in its working folder, if it can write there.
      options: process.platform === "linux" ? { cwd: "/proc" } : {},
      variables: addVariables(variables, env),
      layer,
      places,
      noise: /^WARNING: Localhost DNS.*\n/m,
      ...(root && { watch: (_, lose) => watchDisk(client, name, sandbox.disk, lose) }),
      signal,
      redirection: () => ({ coversAddresses: false, apply: () => redirect(session, name, runtime), onFailure }),
      explain: (exit) => explain(client, exit),
      remove: async (orderly) => (orderly ? undefined : remove(client, name)),
    });
  };
}

/**
 * Changes the network of the container `name` from a second, short-lived container, so that nothing in the sandbox ever
 * has the capability to do so. It needs Perl, which every Debian and Ubuntu image has.
 */
async function redirect({ client, id }: Session, name: string, image: string): Promise<void> {
  const { ok, lastLines } = await runClient(client, [
    ...["run", "--rm", "--pull=never", "--log-driver=none", "--no-healthcheck", `--label=${LABEL}=${id}`],
    ...[`--name=${name}-0`, `--network=container:${name}`, "--read-only", "--user=0:0", "--workdir=/"],
    ...["--cap-drop=ALL", "--cap-add=NET_ADMIN", "--security-opt=no-new-privileges"],
    ...["--entrypoint=/usr/bin/env", image, "-i", "/usr/bin/perl", "-e", perlToSend(redirection())],
  ]);
  if (!ok) throw new Error(lastLines);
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

/** Blames the host only if the engine itself has stopped responding, which the subject cannot have caused. */
async function explain(client: Client, { stderr }: Exit): Promise<Loss | null> {
  const { ok, lastLines } = await runClient(client, ["ps", "--quiet"], 30);
  return ok ? null : { end: "error", detail: `${client} stopped answering: ${stderr || lastLines}` };
}

/** Retries until the container is gone, because `rm` fails while the engine is already removing the container. */
async function remove(client: Client, name: string): Promise<void> {
  for (let tries = 0; tries < 20; tries++) {
    await runClient(client, ["rm", "--force", "--volumes", name], 30);
    if (!(await runClient(client, ["container", "inspect", name], 30)).ok) return;
    await sleep(250);
  }
}

/** Removes containers that were left because the cleanup process was killed too, or could not reach the engine. */
async function removeAbandoned(client: Client): Promise<void> {
  const listing = runClient(client, ["ps", "--all", "--filter", `label=${LABEL}`, "--format", "{{.Names}}"], 30);
  // Ignore errors here, because `readEngineInfo` reports why a client cannot be run.
  const names = (await listing.catch(() => null))?.stdout.split("\n").filter(isAbandoned) ?? [];
  if (names.length > 0) await runClient(client, ["rm", "--force", "--volumes", ...names]);
}

// Starts the containers of one launcher.

import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../base/errors.ts";
import { excerpt, printable } from "../../base/text.ts";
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
import type { Launcher, Loss, ProgramFolder, Sandbox, StartOptions } from "../types.ts";
import { addVariables } from "../variables.ts";
import { type Client, runClient } from "./client.ts";
import { type Builder, type Image, programImage } from "./images.ts";
import { LayerVolumes, type Overlays, VOLUME_FOLDERS } from "./overlays.ts";
import { ROOT_OPTIONS, watchDisk } from "./root.ts";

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
  /** Whether `run` takes the options with which `LayerVolumes` mounts a layer. */
  mountsLayers: boolean;
  /** The options for an empty memory file system that the sandbox's user owns and may run programs from. */
  tmpfs(folder: string, bytes: number): string[];
}

export interface Session extends Builder {
  id: string;
  close(): Promise<void>;
}

/** A sandbox either lies over a layer's volume, or fills that volume through the option `volume`. */
interface Mounting {
  overlays?: Overlays;
  volume?: string;
}

export const LABEL = "pinspect.session";

export function createStarter(
  dialect: Dialect,
  session: Session,
  sandbox: LockedSandbox,
  { base, runtime, canMount }: { base: Image; runtime: string; canMount: boolean },
): Launcher["start"] {
  const { client } = dialect;
  const pairs = (base.Config?.Env ?? []).map((pair) => pair.split(/=(.*)/s));
  const { root } = sandbox;
  const places = getSandboxFolders(sandbox);
  const variables = buildEnvironment({ ...Object.fromEntries(pairs), ...root?.env }, root ? "root" : USER, places.home);
  // A volume that the image declares would be a folder on the engine's disk, with no limit.
  const folders = new Set([...WRITABLE, "/var/tmp", ...Object.keys(base.Config?.Volumes ?? {})]);
  const optionsFor = ({ memory, disk }: LockedSandbox, mounts: Map<string, string>): string[] => [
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
      : [
          `--user=${UID}:${UID}`,
          "--read-only",
          ...[...folders].flatMap((one) => (mounts.has(one) ? [] : dialect.tmpfs(one, disk * MIB))),
        ]),
    ...mounts.values(),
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
  const newName = (): string => `${session.id}-${++started}`;
  const launch = async (startOptions: StartOptions, mounting: Mounting = {}): Promise<Sandbox> => {
    const { program, layer, env, signal } = startOptions;
    const { overlays, volume } = mounting;
    const limits = enlargeLimits(sandbox, overlays ? { ...startOptions, layer: undefined } : startOptions);
    const options = [...optionsFor(limits, overlays?.options ?? new Map()), ...(volume ? [volume] : [])];
    const image = program ? await imageOf(program) : runtime;
    const name = newName();
    return startSandbox({
      argv: [client, "run", `--name=${name}`, ...options, image, "-i", ...initCommand(["ulimit -c 0"])],
      // Podman's monitor leaves a file `oom` in its working folder, if it can write there.
      options: process.platform === "linux" ? { cwd: "/proc" } : {},
      variables: addVariables(variables, env),
      layer,
      mountsLayer: overlays !== undefined,
      places: volume ? { ...places, ...VOLUME_FOLDERS } : places,
      noise: /^WARNING: Localhost DNS.*\n/m,
      ...(root && { watch: (_, lose) => watchDisk(client, name, sandbox.disk, lose) }),
      signal,
      redirection: () => ({ coversAddresses: false, apply: () => redirect(session, name, runtime), onFailure }),
      explain: (exit) => explain(client, exit),
      async remove(orderly) {
        if (!orderly) await remove(client, name);
        await overlays?.release();
      },
    });
  };
  const volumes = new LayerVolumes({
    client,
    label: `${LABEL}=${session.id}`,
    image: runtime,
    newName,
    fill: async (layer, volume, signal) => (await launch({ program: null, layer, signal }, { volume })).close(),
  });
  let mountsLayers = canMount;
  return async (startOptions) => {
    const { layer, signal, extraRoom = 0 } = startOptions;
    if (!layer || !mountsLayers) return launch(startOptions);
    let overlays: Overlays | undefined;
    try {
      overlays = await volumes.prepare(layer, (sandbox.disk + extraRoom) * MIB, signal);
      return await launch(startOptions, { overlays });
    } catch (error) {
      await overlays?.release();
      signal?.throwIfAborted();
      // If the sandbox does not start with a copy either, the mount was not the cause.
      const copied = await launch(startOptions);
      const reason = printable(excerpt(messageOf(error), 300));
      if (mountsLayers)
        session.notify(
          `The dependencies are copied into each sandbox, because ${client} could not mount them (${reason}).`,
        );
      mountsLayers = false;
      return copied;
    }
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

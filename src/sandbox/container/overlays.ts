// Has the engine mount a layer under a sandbox's workspace and home, so that no container needs a capability for it.
// The layer is copied once into a volume. What a sandbox writes goes to a memory file system of the size of its disk.
import { spawn } from "node:child_process";
import * as z from "zod";
import { UID } from "../environment.ts";
import { HOME, type Layer, WORKSPACE } from "../types.ts";
import { type Client, runClient } from "./client.ts";

const PARTS = [
  { part: "workspace", folder: WORKSPACE },
  { part: "home", folder: HOME },
] as const;
const [LOWER, UPPER] = ["/mnt/lower", "/mnt/upper"];
/** Where the sandbox that fills a volume finds it. */
export const VOLUME_FOLDERS = { workspace: `${LOWER}/workspace`, home: `${LOWER}/home` };

const PATIENCE_MS = 60_000;

const Mounts = z.array(z.object({ Destination: z.string(), Source: z.string() }));

export interface OverlayContext {
  client: Client;
  /** The label of the session's containers and volumes. */
  label: string;
  image: string;
  /** Returns a new name for a container or a volume. */
  newName(): string;
  /** Copies the layer into `VOLUME_FOLDERS`, in a sandbox that has the option `mount`. */
  fill(layer: Layer, mount: string, signal: AbortSignal | undefined): Promise<void>;
}

/** The overlays of one sandbox. */
export interface Overlays {
  /** For each folder that lies over the layer, the option that mounts it. */
  options: Map<string, string>;
  /** Call this once the sandbox is gone. */
  release(): Promise<void>;
}

/** Before Linux 6.6, an overlay on a memory file system would mount but be unable to replace a folder. */
export function supportsOverlays(kernel: string): boolean {
  const [major = 0, minor = 0] = kernel.split(".").map((part) => Number.parseInt(part, 10));
  return major > 6 || (major === 6 && minor >= 6);
}

export class LayerVolumes {
  readonly #context: OverlayContext;
  /** By the layer's hash, the option that mounts its volume. */
  readonly #volumes = new Map<string, Promise<string>>();

  constructor(context: OverlayContext) {
    this.#context = context;
  }

  /** `bytes` is the room for the sandbox's own files in each folder. */
  async prepare(layer: Layer, bytes: number, signal: AbortSignal | undefined): Promise<Overlays> {
    const volume = await this.#volumeOf(layer, signal);
    const parts = PARTS.filter(({ part }) => layer[part].length > 0);
    const disks = parts.map(({ part }) => volumeOption(`${UPPER}-${part}`, "tmpfs", `size=${bytes},uid=${UID}`));
    const folders = parts.flatMap(({ part }) => [`${UPPER}-${part}/upper`, `${UPPER}-${part}/work`]);
    const holder = this.#context.newName();
    const release = await this.#hold(holder, [`${volume},readonly`, ...disks], folders);
    try {
      const sourceOf = await this.#readSources(holder);
      const options = parts.map(({ part, folder }): [string, string] => {
        const disk = sourceOf(`${UPPER}-${part}`);
        const paths = `lowerdir=${sourceOf(LOWER)}/${part},upperdir=${disk}/upper,workdir=${disk}/work`;
        return [folder, volumeOption(folder, "overlay", `${paths},userxattr`)];
      });
      return { options: new Map(options), release };
    } catch (error) {
      await release();
      throw error;
    }
  }

  /** If another sandbox's attempt to fill the volume fails, perhaps because it was stopped, this one tries itself. */
  async #volumeOf(layer: Layer, signal: AbortSignal | undefined): Promise<string> {
    const known = this.#volumes.get(layer.sha256);
    if (known) return known.catch(() => this.#volumeOf(layer, signal));
    signal?.throwIfAborted();
    const volume = this.#createVolume(layer, signal).catch((error) => {
      this.#volumes.delete(layer.sha256);
      throw error;
    });
    this.#volumes.set(layer.sha256, volume);
    return volume;
  }

  async #createVolume(layer: Layer, signal: AbortSignal | undefined): Promise<string> {
    const { client, label, newName, fill } = this.#context;
    const mount = `--mount=type=volume,source=${newName()},target=${LOWER},volume-nocopy,volume-label=${label}`;
    // A new volume belongs to root, and the sandbox's user must be able to fill it.
    const command = ["mkdir", "-m", "777", ...Object.values(VOLUME_FOLDERS)];
    const { ok, lastLines } = await runClient(client, this.#runArguments(newName(), 0, [mount], command));
    if (!ok) throw new Error(lastLines);
    await fill(layer, mount, signal);
    return mount;
  }

  /**
   * Starts a container that creates `folders` and waits, because the engine unmounts a volume that no container uses,
   * and `docker volume prune` deletes it. Resolves to the function that ends the container.
   */
  async #hold(name: string, mounts: string[], folders: string[]): Promise<() => Promise<void>> {
    const command = ["/bin/bash", "--norc", "-p", "-c", 'mkdir -m 755 -- "$@" && echo && read', "bash", ...folders];
    const args = this.#runArguments(name, UID, ["--interactive", ...mounts], command);
    const child = spawn(this.#context.client, args, { detached: true });
    let stderr = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-1000);
    });
    child.stdin.on("error", () => {});
    const ended = new Promise<false>((resolve) => child.on("close", () => resolve(false)).on("error", () => {}));
    const ready = new Promise<true>((resolve) => child.stdout.on("data", () => resolve(true)));
    // An engine that has stopped responding must not hold the command up for ever.
    const patiently = <T>(waiting: Promise<T>): Promise<T> => {
      const timer = setTimeout(() => child.kill("SIGKILL"), PATIENCE_MS);
      return waiting.finally(() => clearTimeout(timer));
    };
    if (!(await patiently(Promise.race([ready, ended])))) throw new Error(stderr.trim());
    return async () => {
      child.stdin.end();
      await patiently(ended);
    };
  }

  /** Returns the function that gives the path, on the engine's machine, of what the container has at a folder. */
  async #readSources(name: string): Promise<(folder: string) => string> {
    const args = ["container", "inspect", "--format", "{{json .Mounts}}", name];
    const { ok, stdout, lastLines } = await runClient(this.#context.client, args);
    if (!ok) throw new Error(lastLines);
    const mounts = Mounts.parse(JSON.parse(stdout));
    return (folder) => {
      const source = mounts.find(({ Destination }) => Destination === folder)?.Source ?? "";
      if (/^\/[^,:"\\]+$/.test(source)) return source;
      throw new Error(`an overlay cannot use the path ${JSON.stringify(source)}`);
    };
  }

  #runArguments(name: string, uid: number, options: string[], command: string[]): string[] {
    const { label, image } = this.#context;
    return [
      ...["run", "--rm", "--pull=never", "--log-driver=none", "--no-healthcheck", "--stop-signal=KILL"],
      ...["--network=none", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--read-only", "--workdir=/"],
      ...[`--name=${name}`, `--label=${label}`, `--user=${uid}:${uid}`, ...options],
      ...["--entrypoint=/usr/bin/env", image, "-i", "PATH=/usr/bin:/bin", ...command],
    ];
  }
}

/** The option for a volume that the engine mounts as a file system of this type, and removes with its container. */
function volumeOption(folder: string, type: string, options: string): string {
  const driver = `volume-opt=type=${type},volume-opt=device=${type},"volume-opt=o=nosuid,nodev,${options}"`;
  return `--mount=type=volume,target=${folder},volume-nocopy,${driver}`;
}

import type { LockedSandbox } from "../../format/sandbox.ts";
import { buildEnvironment, ETC_FILES, enlargeLimits, GUEST, guestSource } from "../environment.ts";
import { startSandbox } from "../host/sandbox.ts";
import { type Launcher, NODE, type ProgramFolder, type Sandbox, type StartOptions } from "../types.ts";
import { addVariables, LOGIN_SCRIPT } from "../variables.ts";
import { nodeImage } from "./images.ts";
import { isolate } from "./isolation.ts";
import { keptCommand } from "./keeper.ts";
import { type Archive, sandboxSpec } from "./manifest.ts";
import { type Pods, QUIET_MS, type Waiting } from "./pods.ts";
import { ProgramServer } from "./program-server.ts";
import { insideCommand } from "./programs.ts";

type Wait = Waiting & { signal: AbortSignal };

const DEFAULT_MINUTES = 24 * 60;
/** The maximum number of program servers that are tried while starting one sandbox. */
const MAX_SERVERS = 3;
/** Variables that Kubernetes adds to those of the image. */
const ADDED_VARIABLES = /^(KUBERNETES_.*|HOSTNAME)$/;

export class PodLauncher implements Launcher {
  readonly facts: Record<string, string> = {};
  readonly arch: LockedSandbox["arch"];
  readonly machine = null;
  private readonly pods: Pods;
  private readonly locked: LockedSandbox;
  private readonly image: string;
  private readonly closing = new AbortController();
  /** The starts that are waiting for the program server. */
  private readonly waiting = new Set<Waiting>();
  private server: Promise<ProgramServer> | null = null;
  private variables: Record<string, string> | null = null;

  constructor(pods: Pods, locked: LockedSandbox, image: string) {
    this.pods = pods;
    this.locked = locked;
    this.image = image;
    this.arch = locked.arch;
  }

  async start(options: StartOptions): Promise<Sandbox> {
    const signal = AbortSignal.any([this.closing.signal, ...(options.signal ? [options.signal] : [])]);
    for (let tries = 1; ; tries++) {
      signal.throwIfAborted();
      const server = await this.awaitServer({ ...options, signal });
      try {
        return await this.startWith(server, { ...options, signal: AbortSignal.any([signal, server.gone]) });
      } catch (error) {
        signal.throwIfAborted();
        if (await server.listens()) throw error;
        if (tries === MAX_SERVERS)
          throw new Error("The cluster keeps ending PInspect's program server pod.", { cause: error });
      }
    }
  }

  async close(): Promise<void> {
    this.closing.abort(new Error("The launcher is closed."));
    (await this.server?.catch(() => null))?.close();
    await this.pods.close();
  }

  private async awaitServer(waiting: Wait): Promise<ProgramServer> {
    this.server ??= this.startServer();
    this.waiting.add(waiting);
    try {
      return await unlessAborted(this.server, waiting.signal);
    } finally {
      this.waiting.delete(waiting);
    }
  }

  private async startServer(): Promise<ProgramServer> {
    const forget = (): void => {
      this.server = null;
    };
    const onWait = (reason: string): void => {
      for (const waiting of this.waiting) waiting.onWait?.(reason);
    };
    try {
      // A replacement server uses the same image as the first, so that every sandbox gets the same Node.
      const server = await ProgramServer.start(this.pods, this.facts.node ?? nodeImage(), {
        signal: this.closing.signal,
        onWait,
      });
      this.facts.node = server.image;
      server.gone.addEventListener("abort", forget);
      return server;
    } catch (error) {
      forget();
      throw error;
    }
  }

  private async startWith(server: ProgramServer, options: StartOptions & Wait): Promise<Sandbox> {
    const { program, signal, minutes = DEFAULT_MINUTES } = options;
    const spec = sandboxSpec({
      sandbox: enlargeLimits(this.locked, options),
      image: this.image,
      nodeImage: server.image,
      initVolumes: insideCommand("init-volumes"),
      files: { ...ETC_FILES, [LOGIN_SCRIPT.path]: LOGIN_SCRIPT.text, [GUEST]: guestSource().toString() },
      archive: program && (await awaitArchive(server, program, options)),
      minutes,
    });
    const { name } = (await this.pods.start("starting", spec, options)).metadata;
    const sandbox = await this.connect(name, options);
    try {
      const proof = await unlessAborted(isolate(this.pods, name, sandbox, server), signal);
      this.facts.isolation ??= proof;
      return sandbox;
    } catch (error) {
      await sandbox.close();
      throw error;
    }
  }

  /** Starts the guest in a pod. If that fails, the pod is removed. */
  private async connect(name: string, { signal, layer, env }: StartOptions): Promise<Sandbox> {
    const { pods } = this;
    try {
      this.variables ??= await this.readVariables(name);
      return await startSandbox({
        argv: ["kubectl", ...pods.cluster.args(...pods.exec(name, keptCommand([NODE, "--v8-pool-size=1", GUEST])))],
        variables: addVariables(this.variables, env),
        layer,
        signal,
        // The keeper reports a guest that was stopped, so silence comes from the node or the network.
        silence: { end: "error", detail: "the pod stopped answering" },
        explain: (exit) => pods.explain(name, exit),
        remove: () => pods.remove(name),
      });
    } catch (error) {
      await pods.remove(name);
      throw error;
    }
  }

  private async readVariables(name: string): Promise<Record<string, string>> {
    const listing = await this.pods.cluster.ask(this.pods.exec(name, ["/usr/bin/env", "-0"]));
    const pairs = [...listing.matchAll(/([^=\0]+)=([^\0]*)\0/g)].map(
      ([, key = "", value = ""]) => [key, value] as const,
    );
    return buildEnvironment(Object.fromEntries(pairs.filter(([key]) => !ADDED_VARIABLES.test(key))));
  }
}

async function awaitArchive(server: ProgramServer, program: ProgramFolder, { signal, onWait }: Wait): Promise<Archive> {
  const slow = setTimeout(() => onWait?.(`${program.key} is being sent to the cluster`), QUIET_MS);
  return unlessAborted(server.hold(program), signal).finally(() => clearTimeout(slow));
}

/** Stops waiting when the signal aborts, but does not cancel the work, which other callers may share. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

import type { LockedSandbox } from "../../experiment/design.ts";
import { startSandbox } from "../host.ts";
import { HOME, type Launcher, NODE, type Sandbox, type StartOptions } from "../types.ts";
import { GUEST, guestSource, UID, USER, variablesOf } from "../world.ts";
import { Depot } from "./depot.ts";
import { nodeImage } from "./images.ts";
import { isolate } from "./isolation.ts";
import { keptCommand } from "./keeper.ts";
import { sandboxSpec } from "./manifest.ts";
import type { Pods, Waiting } from "./pods.ts";
import { insideCommand } from "./programs.ts";

const DEFAULT_MINUTES = 24 * 60;
/** How many depots one start may outlive. */
const DEPOTS = 3;
/** Variables that Kubernetes adds to those of the image. */
const ADDED_VARIABLES = /^(KUBERNETES_.*|HOSTNAME)$/;

const ETC = {
  "/etc/passwd": `root:x:0:0:root:/root:/bin/bash\n${USER}:x:${UID}:${UID}::${HOME}:/bin/bash\nnobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n`,
  "/etc/group": `root:x:0:\n${USER}:x:${UID}:\nnogroup:x:65534:\n`,
  "/etc/hosts": "127.0.0.1\tlocalhost\n::1\tlocalhost\n",
};

export class PodLauncher implements Launcher {
  readonly facts: Record<string, string> = {};
  readonly arch: LockedSandbox["arch"];
  private readonly pods: Pods;
  private readonly locked: LockedSandbox;
  private readonly image: string;
  private readonly closing = new AbortController();
  /** The starts that are waiting for the depot. */
  private readonly waiting = new Set<Waiting>();
  private depot: Promise<Depot> | null = null;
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
      const depot = await this.awaitDepot({ ...options, signal });
      try {
        return await this.startWith(depot, { ...options, signal: AbortSignal.any([signal, depot.gone]) });
      } catch (error) {
        signal.throwIfAborted();
        if (await depot.listens()) throw error;
        if (tries === DEPOTS) throw new Error("The cluster keeps ending PInspect's depot pod.", { cause: error });
      }
    }
  }

  async close(): Promise<void> {
    this.closing.abort(new Error("The launcher is closed."));
    (await this.depot?.catch(() => null))?.close();
    await this.pods.close();
  }

  private async awaitDepot(waiting: Waiting & { signal: AbortSignal }): Promise<Depot> {
    this.depot ??= this.startDepot();
    this.waiting.add(waiting);
    try {
      return await unlessAborted(this.depot, waiting.signal);
    } finally {
      this.waiting.delete(waiting);
    }
  }

  private async startDepot(): Promise<Depot> {
    const forget = (): void => {
      this.depot = null;
    };
    const onWait = (reason: string): void => {
      for (const waiting of this.waiting) waiting.onWait?.(reason);
    };
    try {
      // A later depot has the first one's image, so that every sandbox has the same Node.
      const depot = await Depot.start(this.pods, this.facts.node ?? nodeImage(), {
        signal: this.closing.signal,
        onWait,
      });
      this.facts.node = depot.image;
      depot.gone.addEventListener("abort", forget);
      return depot;
    } catch (error) {
      forget();
      throw error;
    }
  }

  private async startWith(depot: Depot, options: StartOptions & { signal: AbortSignal }): Promise<Sandbox> {
    const { program, signal, onWait, minutes = DEFAULT_MINUTES } = options;
    const { pods } = this;
    const slow = program && setTimeout(() => onWait?.(`${program.key} is being sent to the cluster`), 5000);
    const archive =
      program && (await unlessAborted(depot.hold(program), signal).finally(() => clearTimeout(slow ?? 0)));
    const spec = sandboxSpec({
      sandbox: this.locked,
      image: this.image,
      nodeImage: depot.image,
      furnish: insideCommand("furnish"),
      files: { ...ETC, [GUEST]: guestSource().toString() },
      archive,
      minutes,
    });
    const { name } = (await pods.start("starting", spec, options)).metadata;
    try {
      this.variables ??= await this.readVariables(name);
      const sandbox = await startSandbox({
        argv: ["kubectl", ...pods.cluster.args(...pods.exec(name, keptCommand([NODE, "--v8-pool-size=1", GUEST])))],
        variables: this.variables,
        signal,
        // The keeper reports a guest that was stopped, so silence comes from the node or the network.
        silence: { end: "error", detail: "the pod stopped answering" },
        explain: (exit) => pods.explain(name, exit),
        remove: () => pods.remove(name),
      });
      try {
        const proof = await unlessAborted(isolate(pods, name, sandbox, depot), signal);
        this.facts.isolation ??= proof;
        return sandbox;
      } catch (error) {
        await sandbox.close();
        throw error;
      }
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
    return variablesOf(Object.fromEntries(pairs.filter(([key]) => !ADDED_VARIABLES.test(key))));
  }
}

/** Stops waiting for work that goes on for others. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

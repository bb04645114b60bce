import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { startCleanup } from "../../base/cleanup.ts";
import { messageOf, PInspectError } from "../../base/errors.ts";
import { printable } from "../../base/text.ts";
import type { Exit } from "../host/sandbox.ts";
import { isAbandoned, newSession } from "../session.ts";
import type { Loss, StartOptions } from "../types.ts";
import type { Cluster } from "./kubectl.ts";
import { MAIN, type PodSpec, ROLE_LABEL, type Role } from "./manifest.ts";
import { ownerId } from "./owner.ts";
import {
  classifyPodExit,
  droppedConnection,
  explainStartDelay,
  explainTemporaryRefusal,
  findMainContainer,
  hasEnded,
  Pod,
} from "./status.ts";

export type Waiting = Pick<StartOptions, "signal" | "onWait">;

const OWNER = "pinspect/owner";
const SESSION = "pinspect/session";
/** A start that takes less than this is not worth a message. */
export const QUIET_MS = 10_000;
/** How long a node may take to report why a container ended. */
const REPORT_MS = 30_000;
const DELETE = ["delete", "pods", "--ignore-not-found", "--timeout=45s"];
// KUBECONFIG may be a relative path. If the harness died, sweep a second time to catch pods that were being created.
const CLEAN_UP = `
cd "$1"; shift
kubectl "$@"
[ -n "$asked" ] || { sleep 2; kubectl "$@"; }`;

/** The pods of one launcher. They are removed when it closes, or when this process dies. */
export class Pods {
  readonly cluster: Cluster;
  readonly close: () => Promise<void>;
  private readonly labels: Record<string, string>;

  constructor(cluster: Cluster) {
    const session = newSession();
    this.cluster = cluster;
    this.labels = { [OWNER]: ownerId(), [SESSION]: session };
    const remove = cluster.args(...DELETE, `--selector=${SESSION}=${session}`, "--request-timeout=45s");
    this.close = startCleanup(CLEAN_UP, [process.cwd(), ...remove]);
  }

  labelsOf(role: Role): Record<string, string> {
    return { ...this.labels, [ROLE_LABEL]: role };
  }

  /** Removes the pods of this user's dead harnesses on this machine, and returns their number. */
  async sweep(): Promise<number> {
    const list = await this.cluster.ask(["get", "pods", `--selector=${OWNER}=${this.labels[OWNER]}`, "--output=json"]);
    const { items } = z.object({ items: z.array(Pod) }).parse(JSON.parse(list));
    const left = items.filter(({ metadata }) => isAbandoned(metadata.labels[SESSION] ?? ""));
    await this.remove(...left.map(({ metadata }) => metadata.name));
    return left.length;
  }

  /** Creates a pod and waits, with no timeout, until its main container has started. On failure, the pod is removed. */
  async start(role: Role, spec: PodSpec, { signal, onWait }: Waiting): Promise<Pod> {
    const name = `pinspect-${randomBytes(6).toString("hex")}`;
    const manifest = { apiVersion: "v1", kind: "Pod", metadata: { name, labels: this.labelsOf(role) }, spec };
    const began = Date.now();
    let told = "";
    const wait = async (reason: string): Promise<void> => {
      const waited = Date.now() - began;
      if (reason !== told && waited > QUIET_MS) {
        told = reason;
        onWait?.(reason);
      }
      await sleep(Math.min(500 + waited / 10, 5000), null, { signal }).catch(() => signal?.throwIfAborted());
    };
    try {
      signal?.throwIfAborted();
      for (let reason = await this.create(manifest); reason; reason = await this.create(manifest)) await wait(reason);
      for (let reason = "the pod is starting"; ; ) {
        await wait(reason);
        const pod = await this.get(name).catch(getWaitReason);
        if (typeof pod === "string") reason = pod;
        else if (pod && hasStarted(pod)) return assertUnaltered(pod, spec);
        else reason = explainStartDelay(pod);
      }
    } catch (error) {
      await this.remove(name);
      throw error;
    }
  }

  /** The arguments that make kubectl run `command` in a pod, with its standard input. */
  exec(name: string, command: string[]): string[] {
    return ["exec", "--stdin", name, `--container=${MAIN}`, "--", ...command];
  }

  async relabel(name: string, role: Role): Promise<void> {
    await this.cluster.ask(["label", "pod", name, "--overwrite", `${ROLE_LABEL}=${role}`]);
  }

  /**
   * Waits until the pod has ended or `REPORT_MS` has passed, and returns the pod. Returns null if it no longer exists.
   */
  async ended(name: string): Promise<Pod | null> {
    for (const until = Date.now() + REPORT_MS; ; await sleep(500)) {
      const pod = await this.get(name);
      if (pod === null || hasEnded(pod) || Date.now() > until) return pod;
    }
  }

  explain(name: string, exit: Exit): Promise<Loss | null> {
    return this.ended(name).then(
      (pod) => classifyPodExit(pod, exit),
      (error) => droppedConnection(messageOf(error)),
    );
  }

  /** Never rejects: a pod that cannot be removed now ends by itself, and `close` or the next `sweep` removes it. */
  async remove(...names: string[]): Promise<void> {
    if (names.length > 0) await this.cluster.ask([...DELETE, ...names]).catch(() => {});
  }

  /** Returns null once the cluster has accepted the pod, or else the reason why creating it must be retried. */
  private create(manifest: object): Promise<string | null> {
    return this.cluster.ask(["create", "--validate=false", "--filename=-"], JSON.stringify(manifest)).then(
      () => null,
      // The answer to an earlier try may have been lost.
      (error) => (messageOf(error).includes("(AlreadyExists)") ? null : getWaitReason(error)),
    );
  }

  private async get(name: string): Promise<Pod | null> {
    const json = await this.cluster.ask(["get", "pod", name, "--ignore-not-found", "--output=json"]);
    return json.trim() === "" ? null : Pod.parse(JSON.parse(json));
  }
}

function hasStarted(pod: Pod): boolean {
  const state = findMainContainer(pod)?.state;
  const evicted = pod.status.reason !== "" || pod.metadata.deletionTimestamp !== undefined;
  return !evicted && (state?.terminated !== undefined || (state?.running !== undefined && !!pod.status.podIP));
}

function getWaitReason(error: unknown): string {
  const reason = explainTemporaryRefusal(messageOf(error));
  if (reason) return reason;
  throw new PInspectError(
    "setup",
    `The cluster refused: ${messageOf(error)}\nPInspect needs a namespace with deploy/role.yaml bound to you; see docs/reference/kubernetes.md.`,
  );
}

/** Refuses a pod with an injected sidecar or volume, which could provide credentials or a way out of the sandbox. */
function assertUnaltered(pod: Pod, spec: PodSpec): Pod {
  const listComponentNames = ({ initContainers = [], containers, volumes }: PodSpec): string[] =>
    [...initContainers, ...containers, ...volumes].map(({ name }) => name);
  const added = listComponentNames(pod.spec).filter((name) => !listComponentNames(spec).includes(name));
  if (added.length === 0) return pod;
  throw new PInspectError(
    "setup",
    `The cluster added ${printable(added.join(", "))} to a pod. Use a namespace in which nothing is injected into pods.`,
  );
}

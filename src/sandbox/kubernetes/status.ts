// Interprets a pod's status: whether to keep waiting, and what caused the pod to end.
import * as z from "zod";
import { PInspectError } from "../../base/errors.ts";
import { excerpt, printable } from "../../base/text.ts";
import { CROWDED_OUT, OUT_OF_MEMORY } from "../environment.ts";
import { CROWDED_LOSS, type Exit, MEMORY_LOSS } from "../host/sandbox.ts";
import type { Loss } from "../types.ts";
import { GUEST_STOPPED, TOO_MANY_PROCESSES } from "./keeper.ts";
import { MAIN } from "./manifest.ts";

const why = { reason: z.string().default(""), message: z.string().default("") };
const named = z.array(z.object({ name: z.string() })).default([]);
const statuses = z
  .array(
    z.object({
      name: z.string(),
      image: z.string(),
      imageID: z.string().default(""),
      state: z.object({
        waiting: z.object(why).optional(),
        running: z.object({}).optional(),
        terminated: z.object({ ...why, exitCode: z.int() }).optional(),
      }),
    }),
  )
  .default([]);

export const Pod = z.object({
  metadata: z.object({
    name: z.string(),
    labels: z.record(z.string(), z.string()).default({}),
    deletionTimestamp: z.string().optional(),
  }),
  spec: z.object({ initContainers: named, containers: named, volumes: named }),
  status: z.object({
    ...why,
    phase: z.string(),
    podIP: z.string().optional(),
    /** When a node accepted the pod. */
    startTime: z.string().optional(),
    conditions: z.array(z.object({ ...why, type: z.string(), status: z.string() })).default([]),
    initContainerStatuses: statuses,
    containerStatuses: statuses,
  }),
});
export type Pod = z.infer<typeof Pod>;

/** The time that a node may take to pull the images and start a pod that it has accepted. */
const START_MINUTES = 30;
const PULL_FAILURES = ["ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"];
/** The kubelet retries a pull by itself, so a busy or briefly unavailable registry is given this long to recover. */
const PULL_MINUTES = 5;
const TEMPORARY_PULL_ERROR = /time(d )?out|deadline exceeded|connection reset|EOF|too ?many ?requests|: 5\d\d /i;
/** How the kubelet words an eviction for the pod's own use of disk, as opposed to the node's shortage. */
const OWN_DISK_USE = /^(Usage of EmptyDir volume|Pod ephemeral local storage usage|Container \S+ exceeded its local)/;

export function findMainContainer(pod: Pod): Pod["status"]["containerStatuses"][number] | undefined {
  return pod.status.containerStatuses.find(({ name }) => name === MAIN);
}

export function hasEnded(pod: Pod): boolean {
  return ["Succeeded", "Failed"].includes(pod.status.phase) || pod.metadata.deletionTimestamp !== undefined;
}

/**
 * Says why a pod's main container has not started yet. Throws if it never will. The error is a PInspectError if every
 * other pod would fail too.
 */
export function explainStartDelay(pod: Pod | null, now = Date.now()): string {
  if (pod === null || pod.metadata.deletionTimestamp) throw new Error("The pod was deleted while it was starting.");
  const { conditions, initContainerStatuses, containerStatuses } = pod.status;
  const minutes = (now - Date.parse(pod.status.startTime ?? "")) / 60_000 || 0;
  for (const { image, state } of [...initContainerStatuses, ...containerStatuses]) {
    if (state.terminated?.exitCode) {
      throw new Error(
        `The pod failed while it was starting: ${formatReason(pod.status) || formatReason(state.terminated)}`,
      );
    }
    if (!state.waiting || !PULL_FAILURES.includes(state.waiting.reason)) continue;
    if (state.waiting.message.includes("QPS exceeded")) return "the node is pulling too many images at once";
    if (minutes < PULL_MINUTES && TEMPORARY_PULL_ERROR.test(state.waiting.message)) {
      return `the node is trying again to pull ${printable(image)} (${formatReason(state.waiting)})`;
    }
    throw new PInspectError(
      "setup",
      `The cluster cannot pull the image ${printable(image)} (${formatReason(state.waiting)}). Check its name. For a private registry, add imagePullSecrets to the namespace's default service account.`,
    );
  }
  if (hasEnded(pod)) throw new Error(`The pod failed while it was starting: ${formatReason(pod.status)}`);
  const unscheduled = conditions.find(({ type, status }) => type === "PodScheduled" && status === "False");
  if (unscheduled) return `the pod is pending (${formatReason(unscheduled)})`;
  const { name } = pod.metadata;
  if (minutes > START_MINUTES) {
    throw new Error(`The node did not start the pod ${name} within ${START_MINUTES} minutes.`);
  }
  return `the pod is starting (see \`kubectl describe pod ${name}\`)`;
}

/** If kubectl's error is temporary, returns the reason to wait. Returns null if waiting cannot help. */
export function explainTemporaryRefusal(errorText: string): string | null {
  const quota = /exceeded quota: .*|status unknown for quota.*/.exec(errorText);
  if (quota) return `the namespace's quota is used up (${quota[0]})`;
  if (errorText.includes("error looking up service account")) return "the namespace has no service account yet";
  if (/\((Forbidden|Invalid|BadRequest|NotFound|Unauthorized)\)|is invalid|denied the request/.test(errorText))
    return null;
  return `the cluster does not answer (${errorText})`;
}

/**
 * Returns the attempt's end after `kubectl exec` exited unexpectedly. If it returns null, the guest's exit status
 * decides.
 */
export function classifyPodExit(pod: Pod | null, exit: Exit): Loss | null {
  if (pod?.status.reason === "Evicted" && OWN_DISK_USE.test(pod.status.message)) {
    return {
      end: "limit:resources",
      detail: `the sandbox used more disk than its limit (${formatReason(pod.status)})`,
    };
  }
  const disruption = pod?.status.conditions.find(
    ({ type, status }) => type === "DisruptionTarget" && status === "True",
  );
  if (pod && (pod.status.reason || disruption)) {
    return { end: "error", detail: `the cluster ended the pod (${formatReason(disruption ?? pod.status)})` };
  }
  if (pod === null || pod.metadata.deletionTimestamp) return { end: "error", detail: "the pod was deleted" };
  const { reason, exitCode } = findMainContainer(pod)?.state.terminated ?? {};
  if (exitCode === CROWDED_OUT) return CROWDED_LOSS;
  if (reason === "OOMKilled" || exitCode === OUT_OF_MEMORY) return MEMORY_LOSS;
  if (exitCode === TOO_MANY_PROCESSES) {
    return { end: "limit:resources", detail: "the sandbox had more processes than its limit" };
  }
  if (exitCode === GUEST_STOPPED) return { end: "crashed", detail: "the sandbox's guest process was stopped" };
  // Nothing inside a container can kill its process 1.
  if (exitCode) return { end: "error", detail: `the node ended the container with status ${exitCode}` };
  return /command terminated with exit code \d+$/.test(exit.stderr) ? null : droppedConnection(exit.stderr);
}

export function droppedConnection(errorText: string): Loss {
  return { end: "error", detail: `the connection to the pod was lost${errorText && ` (${errorText})`}` };
}

function formatReason({ reason, message }: { reason: string; message: string }): string {
  return printable(excerpt([reason, message].filter(Boolean).join(": "), 400));
}

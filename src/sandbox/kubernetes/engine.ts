// One pod for each sandbox, through kubectl and the user's own kubeconfig.
import * as z from "zod";
import { messageOf, PInspectError } from "../../base/errors.ts";
import { count, excerpt, printable } from "../../base/text.ts";
import type { LockedSandbox } from "../../format/sandbox.ts";
import { byDigest, DEFAULT_IMAGE } from "../image-names.ts";
import type { Engine, Notify } from "../types.ts";
import { parseDigest } from "./images.ts";
import { Cluster } from "./kubectl.ts";
import { PodLauncher } from "./launcher.ts";
import { inspectionSpec, ROLE_LABEL } from "./manifest.ts";
import { Pods } from "./pods.ts";
import { denyingPolicies } from "./policies.ts";
import { findMainContainer } from "./status.ts";

const Versions = z.object({ serverVersion: z.object({ gitVersion: z.string() }) });

const MAX_TRIES = 3;

export const kubernetes: Engine = {
  name: "kubernetes",

  async probe() {
    return (await checkCluster(await Cluster.current())).version;
  },

  async pin(settings, notify) {
    if (settings.dockerfile !== null) {
      throw new PInspectError(
        "input",
        "Kubernetes cannot build images. Build sandbox.dockerfile yourself, push it to a registry, and name it in sandbox.image.",
      );
    }
    const cluster = await Cluster.current();
    await checkCluster(cluster);
    const image = settings.image ?? DEFAULT_IMAGE;
    const pods = new Pods(cluster);
    try {
      return { ...settings, engine: "kubernetes", image, ...(await withRetries(() => inspect(pods, image, notify))) };
    } catch (error) {
      throw asSetupError(error);
    } finally {
      await pods.close();
    }
  },

  async open(sandbox, notify) {
    const { image, digest } = sandbox;
    if (image === null || digest === null) {
      throw new PInspectError("input", "The lock has no image digest. Lock the experiment again.");
    }
    const cluster = await Cluster.current();
    const pods = new Pods(cluster);
    const launcher = new PodLauncher(pods, sandbox, byDigest(image, digest));
    try {
      const { version, policies } = await checkCluster(cluster, pods.labelsOf("sandbox"));
      const removed = await pods.sweep();
      if (removed > 0) notify(`Removed ${count(removed, "pod")} left by an earlier command.`);
      Object.assign(launcher.facts, { version, digest, policies: policies.join(", ") });
      const first = await withRetries(() => launcher.start({ program: null, minutes: 10, onWait: waitNotice(notify) }));
      await first.close();
      return launcher;
    } catch (error) {
      await launcher.close();
      throw asSetupError(error);
    }
  },
};

/** Checks everything that can be checked without starting a pod. */
async function checkCluster(
  cluster: Cluster,
  labels: Record<string, string> = { [ROLE_LABEL]: "sandbox" },
): Promise<{ version: string; policies: string[] }> {
  const { context, namespace } = cluster;
  const answer = await cluster.ask(["version", "--output=json", "--request-timeout=20s"]).catch((error) => {
    throw new PInspectError(
      "setup",
      `The cluster of the context ${context} cannot be used: ${messageOf(error)}\nCheck that \`kubectl get pods\` works.`,
    );
  });
  const list = await cluster.ask(["get", "networkpolicies", "--output=json"]).catch((error) => {
    throw new PInspectError(
      "setup",
      `${messageOf(error)}\nYou need the permissions in deploy/role.yaml in the namespace ${namespace}; see docs/reference/kubernetes.md.`,
    );
  });
  return {
    version: Versions.parse(JSON.parse(answer)).serverVersion.gitVersion,
    policies: denyingPolicies(JSON.parse(list), labels, namespace),
  };
}

/** Retries `work`, because a cluster may remove any pod. A PInspectError is a setup problem and is not retried. */
async function withRetries<T>(work: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (error instanceof PInspectError || tries === MAX_TRIES) throw error;
    }
  }
}

/** Makes a node pull the image, and returns the image's digest and architecture. */
async function inspect(pods: Pods, image: string, notify: Notify): Promise<Pick<LockedSandbox, "digest" | "arch">> {
  const started = await pods.start("sandbox", inspectionSpec(image), { onWait: waitNotice(notify) });
  const pod = await pods.ended(started.metadata.name);
  const main = pod && findMainContainer(pod);
  if (!main?.state.terminated) throw new Error("The pod that inspects the image did not finish.");
  const message = printable(excerpt(main.state.terminated.message, 300));
  if (main.state.terminated.exitCode !== 0) {
    throw new PInspectError(
      "input",
      `The image ${image} cannot run /bin/bash on this cluster. Use one that can. ${message}`,
    );
  }
  if (message !== "x86_64" && message !== "aarch64") {
    throw new PInspectError("setup", `Sandboxes need x64 or arm64 nodes, and this cluster chose one with ${message}.`);
  }
  const digest = parseDigest(image) ?? parseDigest(main.imageID);
  if (digest === null) {
    throw new PInspectError("setup", `The node has the image ${image}, but no digest for it. Push it to a registry.`);
  }
  return { digest, arch: message === "x86_64" ? "x64" : "arm64" };
}

function waitNotice(notify: Notify): (reason: string) => void {
  return (reason) => notify(`Waiting for the cluster: ${reason}.`);
}

function asSetupError(error: unknown): PInspectError {
  if (error instanceof PInspectError) return error;
  return new PInspectError(
    "setup",
    `${messageOf(error)}\nTry again; \`kubectl get events\` may say more. An image needs bash, coreutils and glibc 2.28 or later.`,
    { cause: error },
  );
}

// The pod specifications. Every name that a subject could read in /proc (host, volumes, containers) is neutral.
import { basename } from "node:path/posix";
import type { LockedSandbox } from "../../format/sandbox.ts";
import { HOSTNAME, PORT_SYSCTL, UID, WRITABLE } from "../environment.ts";
import { RESOLVER } from "../guest/protocol.ts";
import { NODE, PROGRAM } from "../types.ts";
import type { VolumeContents } from "./inside/init-volumes.ts";
import { keeperCommand } from "./keeper.ts";

export const ROLE_LABEL = "pinspect/role";
/** The policies in deploy/ select pods by these roles. A sandbox is `starting` until it has fetched its files. */
export type Role = "depot" | "starting" | "sandbox";

export const MAIN = "main";
export const SERVER_FOLDER = "/depot";

export interface PodSpec {
  initContainers?: { name: string }[];
  containers: { name: string }[];
  volumes: { name: string }[];
}

/** An agent program in the program server. */
export interface Archive {
  url: string;
  sha256: string;
}

interface SandboxPlan {
  sandbox: Pick<LockedSandbox, "memory" | "processes" | "disk" | "arch">;
  /** This image and `nodeImage` are both named by digest. */
  image: string;
  nodeImage: string;
  /** The init container's command, without its last argument. */
  initVolumes: string[];
  /** Read-only files, by their path in the sandbox. */
  files: Record<string, string>;
  archive: Archive | null;
  minutes: number;
}

/** Sizes in MiB: the disk for Node and an agent program, the program server's disk, and a helper container's memory. */
const PROGRAM_DISK = 1024;
const SERVER_DISK = 3072;
const HELPER_MEMORY = 256;
const POD_MARGIN = 32;
const SERVER_MINUTES = 7 * 24 * 60;

export function sandboxSpec(plan: SandboxPlan): PodSpec {
  const { memory, processes, disk, arch } = plan.sandbox;
  // A volume's top folder belongs to root, which Git refuses, so the sandbox mounts a subfolder.
  const writable = WRITABLE.map((path) => ({ name: basename(path), mountPath: path, subPath: "files" }));
  const readOnly = ["/opt/runtime", PROGRAM, ...Object.keys(plan.files).filter((path) => path.startsWith("/etc/"))];
  const volumes = [...writable.map(({ name }) => volume(name, disk, "Memory")), volume("system", PROGRAM_DISK)];
  const system = (path: string): string => `/mnt/system${path}`;
  const contents: VolumeContents = {
    folders: [...writable.map(({ name }) => `/mnt/${name}/files`), system(PROGRAM)],
    files: Object.fromEntries(Object.entries(plan.files).map(([path, content]) => [system(path), content])),
    node: system(NODE),
    archive: plan.archive && { ...plan.archive, folder: system(PROGRAM) },
  };
  const init = {
    ...container("setup", plan.nodeImage, [...plan.initVolumes, JSON.stringify(contents)]),
    terminationMessagePolicy: "FallbackToLogsOnError",
    // The pod's limit is the largest of its containers'. It must lie above the sandbox's, or the kernel would count
    // the sandbox's own excess as the pod's.
    resources: resources(250, Math.max(memory + POD_MARGIN, HELPER_MEMORY), PROGRAM_DISK),
    volumeMounts: volumes.map(({ name }) => ({ name, mountPath: `/mnt/${name}` })),
  };
  const main = {
    ...container(MAIN, plan.image, keeperCommand(processes)),
    resources: resources(250, memory, PROGRAM_DISK),
    volumeMounts: [
      ...writable,
      { name: "tmp", mountPath: "/var/tmp", subPath: "files" },
      ...readOnly.map((path) => ({ name: "system", mountPath: path, subPath: path.slice(1), readOnly: true })),
    ],
  };
  // The deadline is a last resort. It also counts the pull, and waits that are not the subject's time.
  return { ...pod(2 * plan.minutes + 60, arch), initContainers: [init], containers: [main], volumes };
}

export function programServerSpec(image: string): PodSpec {
  const main = {
    ...container(MAIN, image, keeperCommand(256)),
    resources: resources(100, HELPER_MEMORY, SERVER_DISK),
    volumeMounts: [{ name: "depot", mountPath: SERVER_FOLDER }],
  };
  return { ...pod(SERVER_MINUTES), containers: [main], volumes: [volume("depot", SERVER_DISK)] };
}

/** A pod that makes a node pull the image, and reports the node's architecture in its termination message. */
export function inspectionSpec(image: string): PodSpec {
  const main = {
    ...container(MAIN, image, ["/bin/bash", "-p", "-c", "uname -m >/dev/termination-log"]),
    resources: resources(100, HELPER_MEMORY, 16),
  };
  return { ...pod(60), containers: [main], volumes: [] };
}

function pod(minutes: number, arch?: LockedSandbox["arch"]): object {
  return {
    restartPolicy: "Never",
    activeDeadlineSeconds: Math.min(Math.ceil(minutes * 60), 2 ** 31 - 1),
    terminationGracePeriodSeconds: 1,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    hostname: HOSTNAME,
    // The cluster's own resolv.conf would name the namespace.
    dnsPolicy: "None",
    dnsConfig: { nameservers: [RESOLVER] },
    nodeSelector: {
      "kubernetes.io/os": "linux",
      ...(arch && { "kubernetes.io/arch": arch === "x64" ? "amd64" : arch }),
    },
    securityContext: {
      runAsNonRoot: true,
      runAsUser: UID,
      runAsGroup: UID,
      seccompProfile: { type: "RuntimeDefault" },
      sysctls: [PORT_SYSCTL],
    },
  };
}

function container(name: string, image: string, command: string[]): { name: string; [field: string]: unknown } {
  return {
    name,
    image,
    imagePullPolicy: "IfNotPresent",
    // Kubernetes expands $(NAME) in a command, and reads $$ as $.
    command: command.map((word) => word.split("$").join("$$")),
    workingDir: "/",
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
  };
}

/** Requests the full memory and disk, so that a sandbox within its limits is not evicted because of another pod. */
function resources(millicores: number, memory: number, disk: number): object {
  const room = { memory: `${memory}Mi`, "ephemeral-storage": `${disk}Mi` };
  return { requests: { ...room, cpu: `${millicores}m` }, limits: { ...room, cpu: "2" } };
}

function volume(name: string, size: number, medium = ""): { name: string; emptyDir: object } {
  return { name, emptyDir: { sizeLimit: `${size}Mi`, medium } };
}

// What every engine sets up the same way inside a sandbox.

import { existsSync, readFileSync } from "node:fs";
import { PInspectError } from "../base/errors.ts";
import { packagePath } from "../base/package.ts";
import { MIB } from "../base/units.ts";
import { OOM_COUNTERS, PEAK_SLACK_BYTES, V1_LIMIT, V1_PEAKS } from "./guest/memory.ts";
import { GUEST, RESOLVER } from "./guest/protocol.ts";
import { HOME, NODE, type StartOptions, WORKSPACE } from "./types.ts";

export { GUEST };
export const USER = "user";
export const UID = 1000;
/** The process limit does not apply to root, so root starts bubblewrap as this user id, which distributions leave unused. */
export const UNPRIVILEGED = { uid: 65533, gid: 65533 };
export const HOSTNAME = "localhost";
/** Each of these is a memory file system of the size of the disk limit. */
export const WRITABLE = [WORKSPACE, HOME, "/tmp"];
export const SHM_BYTES = 64 * MIB;
/** The exit statuses of a sandbox that ended after a kill for memory: at its own limit, or below it. */
export const OUT_OF_MEMORY = 120;
export const CROWDED_OUT = 119;

/**
 * Shell commands that exit with one of those statuses if there was such a kill. `oom_kill` also counts kills for the
 * whole machine. Only the sandbox's own limit raises `oom` (cgroup v2) or is reached by its peak (v1).
 */
export const EXIT_AFTER_OOM = [
  "counts=",
  `for f in ${OOM_COUNTERS.join(" ")}; do`,
  `[ -r $f ] && while read -r line; do counts+=",$line"; done <$f`,
  "done",
  'if [[ $counts = *",oom_kill "[1-9]* ]]; then',
  `[[ $counts = *",oom "[1-9]* ]] && exit ${OUT_OF_MEMORY}`,
  `for f in ${V1_PEAKS.join(" ")}; do`,
  `[ -r $f ] && read -r peak <$f && read -r limit <${V1_LIMIT} && ((peak + ${PEAK_SLACK_BYTES} >= limit)) && exit ${OUT_OF_MEMORY}`,
  "done",
  `exit ${CROWDED_OUT}`,
  "fi",
];

/**
 * V8 searches for random primes at startup, and with this seed Node 20.20 finds them immediately. Most other V8 flags
 * would slow startup, because they invalidate Node's code cache.
 */
const NODE_FLAGS = "--v8-pool-size=1 --random-seed=26";

/** Lets the guest be the name server, and the subject's servers take any port, under every engine. */
export const PORT_SYSCTL = { name: "net.ipv4.ip_unprivileged_port_start", value: "0" };
export const RESOLV_CONF = `nameserver ${RESOLVER}\n`;

export const ETC_FILES = {
  "/etc/passwd": `root:x:0:0:root:/root:/bin/bash\n${USER}:x:${UID}:${UID}::${HOME}:/bin/bash\nnobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n`,
  "/etc/group": `root:x:0:\n${USER}:x:${UID}:\nnogroup:x:65534:\n`,
  "/etc/hosts": "127.0.0.1\tlocalhost\n::1\tlocalhost\n",
};

/** Returns the limits of a sandbox that keeps a copy of its layer, if it has one, in a memory file system. */
export function enlargeLimits<Limits extends { memory: number; disk: number }>(
  limits: Limits,
  { layer, extraRoom = 0 }: Pick<StartOptions, "layer" | "extraRoom">,
): Limits {
  const extra = extraRoom + (layer?.size ?? 0);
  return { ...limits, memory: limits.memory + extra, disk: limits.disk + extra };
}

/**
 * Returns a command's environment: the image's variables, the user's identity, and Node's folder at the end of PATH.
 */
export function buildEnvironment(image: Record<string, string> = {}, user = USER, home = HOME): Record<string, string> {
  const path = image.PATH ?? "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
  return {
    LANG: "C.UTF-8",
    ...image,
    PATH: `${path}:/opt/runtime`,
    HOME: home,
    USER: user,
    LOGNAME: user,
    SHELL: "/bin/bash",
  };
}

/**
 * Returns the command for process 1, which runs the shell commands in `setUp` and then the guest. Bash is used because
 * it reaps orphans, which Node cannot do. With job control, bash also continues if the guest is stopped. When bash
 * exits, every other process in the sandbox ends.
 */
export function initCommand(setUp: string[] = []): string[] {
  const script = [
    // Descriptors that the harness itself inherited would otherwise reach the subject.
    "cd /proc/self/fd && for fd in *; do ((fd > 2)) && exec {fd}>&-; done; cd /",
    ...setUp,
    "set -m",
    // Since bash 5.1 a here-string is a pipe, so the guest gets its first pipes without starting a process.
    `(exec -c -a init ${NODE} ${NODE_FLAGS} ${GUEST} 3 4 5 3<<<"" 4<<<"" 5<<<"")`,
    "status=$?",
    "((status)) || exit 0",
    ...EXIT_AFTER_OOM,
    "exit $status",
  ];
  // With -p, bash reads no start-up file that an image names in BASH_ENV.
  return ["/bin/bash", "--norc", "-p", "-c", script.join("\n")];
}

export function guestSource(): Buffer {
  const path = packagePath("dist/guest.cjs");
  if (!existsSync(path)) throw new PInspectError("setup", `${path} is missing. Run \`npm run build\`.`);
  return readFileSync(path);
}

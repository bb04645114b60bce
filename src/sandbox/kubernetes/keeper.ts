// The output of a container's first process is copied into the pod's log. The first process is therefore only a keeper,
// and the guest is started through `kubectl exec`, whose streams are not logged.

import { EXIT_AFTER_OOM } from "../environment.ts";

/** The keeper's exit status when the sandbox has too many processes, and when its guest was stopped. */
export const TOO_MANY_PROCESSES = 121;
export const GUEST_STOPPED = 122;

const PID_FILE = "/dev/shm/.pid";
const ARRIVAL_SECONDS = 120;
/** With -p, bash reads no start-up file that an image names in BASH_ENV. */
const BASH = ["/bin/bash", "--norc", "-p", "-c"];

/**
 * Returns the command for process 1. It reaps orphans, enforces the process limit (which pods do not have), and ends
 * the pod if the guest exits or never starts. While the guest runs, it starts no sub-process, because the subject would
 * see it.
 */
export function keeperCommand(processes: number): string[] {
  const script = [
    "exec &>/dev/null 3<> <(:)",
    `until read -r pid <${PID_FILE}; do ((SECONDS < ${ARRIVAL_SECONDS})) || exit 0; read -t 0.1 -u 3; done`,
    `/bin/rm ${PID_FILE}`,
    "status=0",
    "while ((status == 0)) && read -r _ _ state _ </proc/$pid/stat; do",
    `[[ $state = [Tt] ]] && status=${GUEST_STOPPED}`,
    "tasks=(/proc/[0-9]*/task/*)",
    `((\${#tasks[@]} > ${processes})) && status=${TOO_MANY_PROCESSES}`,
    "read -t 0.5 -u 3",
    "done",
    ...EXIT_AFTER_OOM,
    "exit $status",
  ];
  // `env -i` hides the variables with the cluster's address.
  return ["/usr/bin/env", "-i", ...BASH, script.join("\n")];
}

/** Wraps `command` for `kubectl exec`, so that the pod ends when the command does. */
export function keptCommand(command: string[]): string[] {
  return [...BASH, `ulimit -c 0; echo $$ >${PID_FILE} && exec -c -a init "$@"`, "bash", ...command];
}

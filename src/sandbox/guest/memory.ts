import { existsSync, readFileSync } from "node:fs";

/** Where a container's kernel counts the processes it killed for memory, under cgroup v2 and v1. */
export const OOM_COUNTERS = ["/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"];

/** Returns a check of whether the kernel has killed a process of this container for memory. */
export function oomCheck(): () => boolean {
  const counter = OOM_COUNTERS.find((path) => existsSync(path));
  return () => counter !== undefined && readFileSync(counter, "utf8").search(/^oom_kill [1-9]/m) >= 0;
}

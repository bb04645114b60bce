import { existsSync, readFileSync } from "node:fs";

/** Where a container's kernel counts the processes it killed for memory, under cgroup v2 and v1. */
export const OOM_COUNTERS = ["/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"];

/**
 * Exits once the kernel has killed a process in this container for using too much memory. Returns the check, so that it
 * can also be run on demand.
 */
export function exitOnOom(): () => void {
  const counter = OOM_COUNTERS.find((path) => existsSync(path));
  if (counter === undefined) return () => {};
  const check = (): void => {
    // Process 1 sees the same count and reports it.
    if (readFileSync(counter, "utf8").search(/^oom_kill [1-9]/m) >= 0) process.exit(1);
  };
  setInterval(check, 500);
  return check;
}

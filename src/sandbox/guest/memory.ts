import { existsSync, readFileSync } from "node:fs";

/** Where a container's kernel counts the processes it killed for memory, under cgroup v2 and v1. */
export const OOM_COUNTERS = ["/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"];
/** Where cgroup v1 counts how often the container reached its own limit. */
export const LIMIT_COUNTERS = ["memory", "memory.memsw"].map((name) => `/sys/fs/cgroup/memory/${name}.failcnt`);

/**
 * Returns a function that counts the processes of this container that the kernel has killed for memory. The guest exits
 * if there was a kill although the container never reached its limit, because the whole machine was then full.
 */
export function watchOomKills(): () => number {
  const counter = OOM_COUNTERS.find((path) => existsSync(path));
  if (counter === undefined) return () => 0;
  const countKills = (): number => {
    const events = readFileSync(counter, "utf8");
    const kills = Number(/^oom_kill (\d+)/m.exec(events)?.[1] ?? 0);
    if (kills === 0 || /^oom [1-9]/m.test(events)) return kills;
    if (LIMIT_COUNTERS.some((path) => existsSync(path) && Number(readFileSync(path, "utf8")) > 0)) return kills;
    // Process 1 sees the same counts and reports them.
    process.exit(1);
  };
  setInterval(countKills, 500);
  return countKills;
}

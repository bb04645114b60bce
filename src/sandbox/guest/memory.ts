import { existsSync, readFileSync } from "node:fs";

/** Where a container's kernel counts the processes it killed for memory, under cgroup v2 and v1. */
export const OOM_COUNTERS = ["/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"];
/** Cgroup v1 shows only by its peaks that the limit was reached, since recent kernels no longer count failures there. */
export const V1_LIMIT = "/sys/fs/cgroup/memory/memory.limit_in_bytes";
export const V1_PEAKS = ["memory", "memory.memsw"].map((name) => `/sys/fs/cgroup/memory/${name}.max_usage_in_bytes`);
/** The request that failed may have been for several pages. */
export const PEAK_SLACK_BYTES = 1 << 20;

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
    if (kills === 0 || events.search(/^oom [1-9]/m) >= 0) return kills;
    if (V1_PEAKS.some((peak) => readNumber(peak) + PEAK_SLACK_BYTES >= readNumber(V1_LIMIT))) return kills;
    // Process 1 sees the same counts and reports them.
    process.exit(1);
  };
  setInterval(countKills, 500);
  return countKills;
}

function readNumber(path: string): number {
  return existsSync(path) ? Number(readFileSync(path, "utf8")) : Number.NaN;
}

// What this process's control groups say about the memory and processors that it and its sub-processes share.
import { existsSync, readFileSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { join } from "node:path";
import { MIB } from "../base/units.ts";
import type { EngineMachine } from "./types.ts";

/** Returns this host's size within the limits of its control groups. Tests give a `root` other than `/`. */
export function thisMachine(root = "/"): EngineMachine {
  const memory = groupFolders("memory", root).flatMap((folder) =>
    ["memory.max", "memory.limit_in_bytes"].map((file) => Number(read(folder, file))),
  );
  const processors = groupFolders("cpu", root).map((folder) => {
    const text = read(folder, "cpu.max") || `${read(folder, "cpu.cfs_quota_us")} ${read(folder, "cpu.cfs_period_us")}`;
    const [quota, period] = text.split(" ");
    return Number(quota) / Number(period);
  });
  // A missing file, "max" and -1 all mean that there is no limit.
  const least = (values: number[]): number => Math.min(...values.filter((value) => value > 0));
  return {
    memory: Math.floor(least([totalmem(), ...memory]) / MIB),
    processors: least([availableParallelism(), ...processors]),
    isHost: true,
  };
}

/** Returns a test of whether the kernel has killed a process of this control group for memory since this call. */
export function watchOomKills(root = "/"): () => boolean {
  const files = ["memory.events.local", "memory.oom_control"];
  const counters = groupFolders("memory", root).flatMap((folder) => files.map((file) => join(folder, file)));
  // The top group of cgroup v2 has no counter of its own.
  const counter = counters.find((path) => existsSync(path)) ?? join(root, "proc/vmstat");
  const count = (): number => Number(/^oom_kill (\d+)/m.exec(read(counter))?.[1]);
  const before = count();
  return () => count() > before;
}

/** Lists the folders of this process's group and of the groups above it, the innermost first. */
function groupFolders(controller: "memory" | "cpu", root: string): string[] {
  const groups = [...read(root, "proc/self/cgroup").matchAll(/^\d+:([^:]*):(.*)$/gm)];
  const v1 = groups.find(([, controllers = ""]) => controllers.split(",").includes(controller));
  const path = (v1 ?? groups.find(([, controllers]) => controllers === ""))?.[2] ?? "";
  const names = path.split("/").filter(Boolean);
  const top = join(root, "sys/fs/cgroup", v1 ? controller : "");
  return [...names.map((_, index) => join(top, ...names.slice(0, names.length - index))), top];
}

function read(...path: string[]): string {
  try {
    return readFileSync(join(...path), "utf8").trim();
  } catch {
    return "";
  }
}

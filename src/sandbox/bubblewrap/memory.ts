// Bubblewrap has no cgroup, so the host adds up a sandbox's memory itself, through the sandbox's own /proc.

import { readdirSync, readFileSync, statfsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { MIB } from "../../base/units.ts";
import { sum } from "../../base/values.ts";
import { WRITABLE } from "../environment.ts";
import { CROWDED_LOSS, MEMORY_LOSS } from "../host/sandbox.ts";
import type { Loss } from "../types.ts";

/**
 * About as fast as a process can fill memory. A sandbox is checked again as soon as it could have reached its limit.
 */
const BYTES_PER_MS = 2 * MIB;
const INTERVAL_MS = { least: 200, most: 1000 };
/** What the kernel spends on each file of a memory file system, roughly. */
const INODE_BYTES = 1024;

/** Calls `lose` when the processes under the bubblewrap `pid` and their files exceed `limit` bytes, or on crowding. */
export function watchMemory(
  pid: number,
  limit: number,
  wasCrowded: () => boolean,
  lose: (loss: Loss) => void,
): () => void {
  let stopped = false;
  let timer: NodeJS.Timeout;
  const schedule = (room: number): void => {
    timer = setTimeout(check, Math.min(INTERVAL_MS.most, Math.max(INTERVAL_MS.least, room / BYTES_PER_MS))).unref();
  };
  const check = async (): Promise<void> => {
    // Reading fails when the sandbox has just gone.
    const used = await usedBytes(pid, limit).catch(() => 0);
    if (stopped) return;
    if (used > limit) lose(MEMORY_LOSS);
    else if (wasCrowded()) lose(CROWDED_LOSS);
    else schedule(limit - used);
  };
  schedule(limit);
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}

/** Returns the memory in use. A result within `limit` may be an overestimate. */
async function usedBytes(pid: number, limit: number): Promise<number> {
  const root = `/proc/${readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim()}/root`;
  const files = sum([...WRITABLE, "/dev/shm"].map((folder) => bytesIn(root + folder)));
  const processes = readdirSync(`${root}/proc`)
    .filter((name) => Number(name) > 0)
    .map((name) => `${root}/proc/${name}`);
  const quick = files + sum(processes.map(residentBytes));
  if (quick <= limit) return quick;
  // Forked processes share pages, and the quick count above counts those pages once per process.
  return files + sum(await Promise.all(processes.map(proportionalBytes)));
}

function bytesIn(folder: string): number {
  const { blocks, bfree, bsize, files, ffree } = statfsSync(folder);
  return (blocks - bfree) * bsize + (files - ffree) * INODE_BYTES;
}

function residentBytes(process: string): number {
  try {
    return fieldBytes(readFileSync(`${process}/status`, "utf8"), /^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)/gm);
  } catch {
    return 0;
  }
}

function proportionalBytes(process: string): Promise<number> {
  return readFile(`${process}/smaps_rollup`, "utf8").then(
    (text) => fieldBytes(text, /^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)/gm),
    () => residentBytes(process),
  );
}

function fieldBytes(text: string, fields: RegExp): number {
  return sum([...text.matchAll(fields)].map((match) => Number(match[1]) * 1024));
}

// Bubblewrap has no cgroup, so the host adds up a sandbox's memory itself, through the sandbox's own /proc.

import { readdirSync, readFileSync, statfsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { MIB } from "../../base/units.ts";
import { sum } from "../../base/values.ts";
import { WRITABLE } from "../environment.ts";
import { read, tryOr } from "../guest/processes.ts";
import { CROWDED_LOSS, MEMORY_LOSS } from "../host/sandbox.ts";
import type { Loss } from "../types.ts";

/**
 * About as fast as a process can fill memory. A sandbox is checked again as soon as it could have reached its limit.
 */
const BYTES_PER_MS = 2 * MIB;
const INTERVAL_MS = { least: 200, most: 1000 };
/** What the kernel spends on each file of a memory file system, roughly. */
const INODE_BYTES = 1024;

interface Reactions {
  wasCrowded(): boolean;
  lose(loss: Loss): void;
  onKill(): void;
}

/**
 * When the processes under the bubblewrap `pid` and their files exceed `limit` bytes, kills the largest processes, as
 * the kernel does in a container. The sandbox is lost if that cannot help, or on crowding.
 */
export function watchMemory(pid: number, limit: number, { wasCrowded, lose, onKill }: Reactions): () => void {
  // No command has started yet, so these are process 1 and the guest.
  const own = new Set(descendantsOf(pid));
  const killed = new Set<number>();
  /** Returns false if the files alone are too large. */
  const release = async (): Promise<boolean> => {
    const measure = async (one: number) => ({ one, size: await proportionalBytes(`/proc/${one}`) });
    const all = await Promise.all(descendantsOf(pid).map(measure));
    const files = tryOr(() => fileBytes(rootOf(pid)), 0);
    let excess = files + sum(all.map(({ size }) => size)) - limit;
    const others = all.filter(({ one }) => !own.has(one)).sort((a, b) => b.size - a.size);
    if (excess > sum(others.map(({ size }) => size))) return false;
    for (const { one, size } of others) {
      if (excess <= 0 || stopped) break;
      // A killed process may take a while to give its memory back.
      if (!killed.has(one)) onKill();
      killed.add(one);
      kill(one);
      excess -= size;
    }
    return true;
  };
  let stopped = false;
  let timer: NodeJS.Timeout;
  const schedule = (room: number): void => {
    timer = setTimeout(check, Math.min(INTERVAL_MS.most, Math.max(INTERVAL_MS.least, room / BYTES_PER_MS))).unref();
  };
  const check = async (): Promise<void> => {
    // Reading fails when the sandbox has just gone.
    const used = await usedBytes(pid, limit).catch(() => 0);
    const fits = used <= limit || (await release());
    if (stopped) return;
    if (!fits) lose(MEMORY_LOSS);
    else if (wasCrowded()) lose(CROWDED_LOSS);
    else schedule(limit - used);
  };
  schedule(limit);
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}

/** Returns the host's ids of the processes below `pid`. Process 1 of a sandbox adopts every orphan, so none is missed. */
function descendantsOf(pid: number): number[] {
  const found = [pid];
  for (const parent of found) {
    for (const thread of tryOr(() => readdirSync(`/proc/${parent}/task`), [])) {
      found.push(...(read(parent, `task/${thread}/children`).match(/\d+/g) ?? []).map(Number));
    }
  }
  return found.slice(1);
}

function kill(pid: number): void {
  tryOr(() => process.kill(pid, "SIGKILL"), false);
}

/** Returns the memory in use. A result within `limit` may be an overestimate. */
async function usedBytes(pid: number, limit: number): Promise<number> {
  const root = rootOf(pid);
  const files = fileBytes(root);
  const processes = readdirSync(`${root}/proc`)
    .filter((name) => Number(name) > 0)
    .map((name) => `${root}/proc/${name}`);
  const quick = files + sum(processes.map(residentBytes));
  if (quick <= limit) return quick;
  // Forked processes share pages, and the quick count above counts those pages once per process.
  return files + sum(await Promise.all(processes.map(proportionalBytes)));
}

function rootOf(pid: number): string {
  return `/proc/${readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim()}/root`;
}

function fileBytes(root: string): number {
  return sum([...WRITABLE, "/dev/shm"].map((folder) => bytesIn(root + folder)));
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

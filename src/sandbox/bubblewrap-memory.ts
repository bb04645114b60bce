// Bubblewrap has no cgroup, so the host adds up a sandbox's memory itself, through the sandbox's own /proc.
import { readdirSync, readFileSync, statfsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { WRITABLE } from "./world.ts";

const INTERVAL_MS = 250;
/** What the kernel spends on each file of a memory file system, roughly. */
const INODE_BYTES = 1024;

/** Calls `onExcess` when the processes under the bubblewrap `pid` and their files pass `limit` bytes. */
export function watchMemory(pid: number, limit: number, onExcess: () => void): () => void {
  let stopped = false;
  let timer: NodeJS.Timeout;
  const schedule = (): void => {
    timer = setTimeout(check, INTERVAL_MS).unref();
  };
  const check = async (): Promise<void> => {
    // Reading fails when the sandbox has just gone.
    const over = await isOver(pid, limit).catch(() => false);
    if (stopped) return;
    if (over) onExcess();
    else schedule();
  };
  schedule();
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}

async function isOver(pid: number, limit: number): Promise<boolean> {
  const root = `/proc/${readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim()}/root`;
  const files = sum([...WRITABLE, "/dev/shm"].map((folder) => bytesIn(root + folder)));
  const processes = readdirSync(`${root}/proc`)
    .filter((name) => Number(name) > 0)
    .map((name) => `${root}/proc/${name}`);
  if (files + sum(processes.map(residentBytes)) <= limit) return false;
  // Forked processes share pages, which the quick count above takes once for each.
  return files + sum(await Promise.all(processes.map(proportionalBytes))) > limit;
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

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

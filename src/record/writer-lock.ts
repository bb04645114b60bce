// Allows one writer at a time. The lock file names a process, so the lock expires as soon as that process dies.
import { lstatSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, PInspectError } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { withWriteErrors, writeFailure } from "../base/write.ts";
import { WRITER_FILE } from "./layout.ts";
import { folderStore } from "./store.ts";

/** A lock file is briefly empty while it is being written. If it stays empty for this long, it is stale. */
const EMPTY_LOCK_GRACE_MS = 1000;

/** Returns the function that releases the lock. */
export async function takeWriterLock(folder: string): Promise<() => void> {
  await acquire(folder, WRITER_FILE);
  return () => rmSync(join(folder, WRITER_FILE), { force: true });
}

/** False for a pack, and once the command that held the lock has died. */
export function hasWriter(path: string): boolean {
  const content = folderStore(path).read(WRITER_FILE)?.toString();
  return content !== undefined && liveHolder(content) !== null;
}

/**
 * A stale lock is never deleted. It is replaced by the command that holds a second lock, named after the stale lock. So
 * if several commands find the lock stale, exactly one of them takes it over.
 */
async function acquire(folder: string, name: string): Promise<void> {
  while (!createLockFile(folder, name)) {
    const found = readLockFile(folder, name);
    if (found === null) continue;
    if (found.content === "") await sleep(EMPTY_LOCK_GRACE_MS);
    const holder = liveHolder(found.content);
    if (holder !== null) {
      throw new PInspectError(
        "setup",
        `Another command is already writing to ${folder} (${holder}). Wait for that command or stop it. If it is no longer running, delete ${join(folder, name)}.`,
      );
    }
    const takeover = `${WRITER_FILE}-${found.id}`;
    await acquire(folder, takeover);
    if (readLockFile(folder, name)?.id === found.id) {
      return withWriteErrors(folder, () => renameSync(join(folder, takeover), join(folder, name)));
    }
    rmSync(join(folder, takeover), { force: true });
  }
}

/** False if the file exists. */
function createLockFile(folder: string, name: string): boolean {
  try {
    writeFileSync(join(folder, name), `${process.pid} ${processStartTime(process.pid)} ${hostname()}`, { flag: "wx" });
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    throw writeFailure(folder, error);
  }
}

/** `id` tells this lock file from any earlier or later one. Null if it has gone. */
function readLockFile(folder: string, name: string): { content: string; id: string } | null {
  const stats = lstatSync(join(folder, name), { throwIfNoEntry: false });
  if (!stats) return null;
  const content = folderStore(folder).read(name)?.toString() ?? "";
  return { content, id: sha256(`${name} ${stats.ino} ${stats.mtimeMs} ${content}`).slice(0, 16) };
}

/** Describes the process that a lock file names; null if it is gone. */
function liveHolder(content: string): string | null {
  const [, pid, start, host] = /^(\d+) (\S+) (.*)$/.exec(content) ?? [];
  if (pid === undefined) return null;
  if (host !== hostname()) return `process ${pid} on ${host}`;
  return processStartTime(Number(pid)) === start ? `process ${pid}` : null;
}

/** Returns null for a dead process. On Linux it returns the start time, which reveals a reused process id. */
function processStartTime(pid: number): string | null {
  try {
    if (process.platform !== "linux") return String(process.kill(pid, 0));
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const [state, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return state === "Z" ? null : (fields[18] ?? null);
  } catch (error) {
    return codeOf(error) === "EPERM" ? "true" : null;
  }
}

// One writer at a time. The claim names a process, so it lapses the moment that process dies and a resume need not wait.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, PInspectError } from "../base/errors.ts";
import { writeFailure } from "./disk.ts";
import { WRITER_FILE } from "./layout.ts";
import { folderStore } from "./store.ts";

/** Claims the folder, and returns the function that gives it up. */
export async function claim(folder: string): Promise<() => void> {
  const path = join(folder, WRITER_FILE);
  for (;;) {
    try {
      writeFileSync(path, `${process.pid} ${startOf(process.pid)} ${hostname()}`, { flag: "wx" });
      return () => rmSync(path, { force: true });
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw writeFailure(folder, error);
    }
    // The file is empty for an instant while another command makes its claim.
    if (folderStore(folder).read(WRITER_FILE)?.length === 0) await sleep(200);
    const holder = writerOf(folder);
    if (holder !== null) {
      throw new PInspectError(
        "setup",
        `Another command is already writing to ${folder} (${holder}). Wait for it or stop it. If it is gone, delete ${path}.`,
      );
    }
    rmSync(path, { force: true });
  }
}

/** Describes the process that is writing to the folder; null if there is none. */
function writerOf(folder: string): string | null {
  const content = folderStore(folder).read(WRITER_FILE)?.toString() ?? "";
  const [, pid, start, host] = /^(\d+) (\S+) (.*)$/.exec(content) ?? [];
  if (pid === undefined) return null;
  if (host !== hostname()) return `process ${pid} on ${host}`;
  return startOf(Number(pid)) === start ? `process ${pid}` : null;
}

/** Tells a live process from a dead one, and on Linux from a later one with the same id. */
function startOf(pid: number): string | null {
  try {
    if (process.platform !== "linux") return String(process.kill(pid, 0));
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const [state, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return state === "Z" ? null : (fields[18] ?? null);
  } catch (error) {
    return codeOf(error) === "EPERM" ? "true" : null;
  }
}

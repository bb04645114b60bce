// Notices that an agent program has finished its turn, and now only waits for background commands that will never end.
import { linesOfDescent, openFiles, read, tryOr } from "./processes.ts";
import type { BackgroundWait } from "./protocol.ts";
import { listSockets } from "./sockets.ts";

const POLL_MS = 500;
/** A command is idle while it uses less than this share of one processor. */
const IDLE_SHARE = 0.05;
const TICKS_PER_SECOND = 100;
/** Only a tool's result makes a longer line, and it is not read. */
const MAX_LINE = 4 * 2 ** 20;

/** One background command, with all its processes. */
interface Job {
  isServer: boolean;
  /** The processor time that it has used, in seconds. */
  used: number;
}

export class BackgroundWatch {
  /** True once the program has been told to exit. */
  hasReleased = false;
  private readonly wait: BackgroundWait;
  /** The seconds that have passed, without those that the sandbox lost to other work. */
  private readonly now: () => number;
  private line = "";
  private isResting = false;
  /** When each job was last seen working, and what it had used by then. */
  private worked = new Map<number, { at: number; used: number }>();
  private timer: NodeJS.Timeout | undefined;

  constructor(wait: BackgroundWait, delay: () => number) {
    this.wait = wait;
    this.now = () => performance.now() / 1000 - delay();
  }

  /** Call this with the program's standard output. */
  see(chunk: Buffer): void {
    const [first = "", ...others] = chunk.toString("latin1").split("\n");
    if (this.line.length < MAX_LINE) this.line += first;
    for (const next of others) {
      const event = tryOr(() => JSON.parse(this.line), null);
      const has = (fields: Record<string, string>): boolean =>
        Object.entries(fields).every(([name, value]) => event?.[name] === value);
      if (this.wait.working.some(has)) {
        this.isResting = false;
        this.worked.clear();
      } else this.isResting ||= has(this.wait.resting);
      this.line = next;
    }
  }

  /** `release` must make the program exit. */
  start(program: number, release: () => void): void {
    this.timer = setInterval(() => {
      if (!this.isResting || !this.areAllIdle(listJobs(program, this.wait.output))) return;
      this.stop();
      this.hasReleased = true;
      release();
    }, POLL_MS);
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private areAllIdle(jobs: Map<number, Job>): boolean {
    const now = this.now();
    // The program needs a moment to tell the model about a job that has ended, so the wait for the others starts again.
    if ([...this.worked.keys()].some((id) => !jobs.has(id))) this.worked.clear();
    const idle = [...jobs].map(([id, { isServer, used }]) => {
      const seconds = isServer ? this.wait.serverSeconds : this.wait.otherSeconds;
      const last = this.worked.get(id);
      if (last && Math.abs(used - last.used) <= seconds * IDLE_SHARE) return now - last.at >= seconds;
      this.worked.set(id, { at: now, used });
      return false;
    });
    return idle.length > 0 && idle.every(Boolean);
  }
}

/** The program's children that write to a background command's file, by process id. Its MCP servers do not. */
function listJobs(program: number, output: string): Map<number, Job> {
  const listening = new Set(listSockets("tcp").flatMap((row) => (row.isListening ? `socket:[${row.inode}]` : [])));
  const children = new Map<number, Job & { files: string[] }>();
  for (const line of linesOfDescent(program)) {
    const [child = 0, pid = 0] = [line[0], line.at(-1)];
    const job = children.get(child) ?? { isServer: false, used: 0, files: [] };
    const files = openFiles(pid);
    children.set(child, {
      isServer: job.isServer || files.some((file) => listening.has(file)),
      used: job.used + usedSeconds(pid),
      files: [...job.files, ...files],
    });
  }
  return new Map([...children].filter(([, { files }]) => files.some((file) => file.endsWith(output))));
}

/** Includes the time of the process's children that have ended. */
function usedSeconds(pid: number): number {
  const stat = read(pid, "stat");
  const times = stat
    .slice(stat.lastIndexOf(")") + 2)
    .split(" ")
    .slice(11, 15);
  return times.reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SECOND;
}

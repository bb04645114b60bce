// Measures how many processors the sandbox wants, and how much time it loses to other work on its machine. The kernel
// counts, for each thread, the time that it ran and the time that it waited for a processor.
import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { read, tryOr } from "./processes.ts";
import { type Load, MAX_DELAY_SHARE } from "./protocol.ts";

const SAMPLE_MS = 250;
/** Linux reports a process's times in hundredths of a second on every architecture that Node supports. */
const TICK_SECONDS = 0.01;
/** The fields of `/proc/PID/stat`, after the name, with the process's own times and those of its ended children. */
const TIME_FIELDS = [11, 12, 13, 14];

interface ThreadTimes {
  ran: number;
  waited: number;
}

/** What a sandbox did between two samples. All times are in seconds. */
export interface Activity extends ThreadTimes {
  /** The processor time of all processes, including those that were too short-lived to be seen. */
  used: number;
  /** The number of threads that ran or waited. `ran` and `waited` are their sums. */
  threads: number;
}

/**
 * Compares the processor time that a sandbox got in `seconds` with what it would have got alone on its machine. Time
 * that it sleeps, or that its own threads wait for each other, is not lost.
 */
export function measureLoad({ ran, waited, used, threads }: Activity, seconds: number, processors: number): Load {
  const got = Math.max(ran, used);
  // The unseen processes are assumed to have waited as much as the others.
  const wanted = ran > 0 ? got + (waited * got) / ran : got + waited;
  const demand = Math.min(wanted / seconds, Math.max(threads, got / seconds), processors);
  const shortfall = demand > 0 ? Math.max(0, 1 - got / (demand * seconds)) : 0;
  return { demand, delay: Math.min(demand, 1) * seconds * Math.min(shortfall, MAX_DELAY_SHARE) };
}

export class LoadMeter {
  readonly #onChange: (load: Load) => void;
  #load: Load = { demand: 0, delay: 0 };
  #sampledAt = performance.now();
  #used = 0;
  #processTimes = new Map<number, number>();
  #threadTimes = new Map<number, Map<string, ThreadTimes>>();

  constructor(onChange: (load: Load) => void) {
    this.#onChange = onChange;
    setInterval(() => this.#sample(), SAMPLE_MS).unref();
  }

  /** The seconds that the sandbox has lost so far. */
  get delay(): number {
    return this.#load.delay;
  }

  #sample(): void {
    const now = performance.now();
    const { demand, delay } = measureLoad(this.#readActivity(), (now - this.#sampledAt) / 1000, availableParallelism());
    this.#sampledAt = now;
    if (demand === 0 && this.#load.demand === 0) return;
    this.#load = { demand, delay: this.#load.delay + delay };
    this.#onChange(this.#load);
  }

  #readActivity(): Activity {
    const activity = { ran: 0, waited: 0, used: -this.#used, threads: 0 };
    const [processTimes, threadTimes] = [new Map<number, number>(), new Map<number, Map<string, ThreadTimes>>()];
    for (const pid of readdirSync("/proc").map(Number).filter(Boolean)) {
      const stat = read(pid, "stat");
      const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      // The guest's own work is not the sandbox's, but the commands that it started are.
      const counted = pid === process.pid ? TIME_FIELDS.slice(2) : TIME_FIELDS;
      const time = counted.reduce((sum, field) => sum + Number(fields[field] ?? 0), 0) * TICK_SECONDS;
      activity.used += time;
      if (pid === process.pid) continue;
      processTimes.set(pid, time);
      const before = this.#threadTimes.get(pid) ?? new Map<string, ThreadTimes>();
      const isIdle = time === this.#processTimes.get(pid) && fields[0] !== "R";
      const threads = isIdle ? before : readThreads(pid);
      threadTimes.set(pid, threads);
      for (const [id, { ran, waited }] of isIdle ? [] : threads) {
        const earlier = before.get(id) ?? { ran: 0, waited: 0 };
        activity.ran += Math.max(0, ran - earlier.ran);
        activity.waited += Math.max(0, waited - earlier.waited);
        activity.threads += Number(ran > earlier.ran || waited > earlier.waited);
      }
    }
    this.#used += activity.used;
    [this.#processTimes, this.#threadTimes] = [processTimes, threadTimes];
    return activity;
  }
}

function readThreads(pid: number): Map<string, ThreadTimes> {
  const times = tryOr(() => readdirSync(`/proc/${pid}/task`), []).map((id): [string, ThreadTimes] => {
    const [ran = 0, waited = 0] = read(pid, `task/${id}/schedstat`).split(" ").map(Number);
    return [id, { ran: ran / 1e9, waited: waited / 1e9 }];
  });
  return new Map(times);
}

// Decides how many runs execute at once when the user does not set --jobs.
import { isIP } from "node:net";
import { availableParallelism, cpus, freemem, totalmem } from "node:os";
import { MIB } from "../base/units.ts";
import { sum } from "../base/values.ts";
import { type Arm, participantsOf } from "../format/design.ts";
import type { Model } from "../format/model.ts";
import { endpointOf, isLocalHost, isPublic } from "../referee/addresses.ts";

/**
 * The limit until one run has finished and been measured. It always applies to a self-hosted server, which queues
 * calls.
 */
const INITIAL_JOBS = 4;
const MAX_JOBS = 100;
/** The fraction of the machine's memory that sandboxes may use. */
const MEMORY_SHARE = 0.5;
/** A sandbox's assumed memory use, as a fraction of its limit: the default, and the minimum when use is measured. */
const DEFAULT_MEMORY_USE = 1 / 4;
const MIN_MEMORY_USE = 1 / 16;
/** The fraction of CPU time that runs may use. On a busy machine, slow commands would use up a subject's time limit. */
const PROCESSOR_SHARE = 0.75;

export interface Machine {
  /** The total memory in MiB. */
  memory: number;
  processors: number;
  /** The free memory in MiB. Null if sandboxes run in a virtual machine, which hides their memory use. */
  freeMemory(): number | null;
  /** The total CPU seconds that all processes have used so far. */
  busySeconds(): number;
}

function thisMachine(): Machine {
  return {
    memory: Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY) / MIB,
    // A container or a cluster job may be limited to some of the processors.
    processors: availableParallelism(),
    freeMemory: () => (process.platform === "linux" ? freemem() / MIB : null),
    busySeconds: () => sum(cpus().map(({ times }) => times.user + times.nice + times.sys + times.irq)) / 1000,
  };
}

export interface Load {
  running: number;
  /** True if an attempt is waiting for its provider. */
  isThrottled: boolean;
  /** The US dollars of the budget that are neither spent nor reserved. Infinite if there is no budget. */
  budgetLeft: number;
}

export class AutoJobs {
  /** The upper limit on concurrent runs. */
  readonly maxJobs: number;
  readonly #machine: Machine;
  /** The sum of the memory limits of one run's sandboxes, in the arm where that sum is largest. */
  readonly #memoryLimit: number;
  readonly #baseline: { busy: number; free: number | null };
  #runSeconds = 0;
  #processorsPerRun = Number.POSITIVE_INFINITY;
  #maxMemoryPerRun = 0;
  /** Null until a run has ended with a result. */
  #maxRunCost: number | null = null;

  constructor(toRun: Arm[], scripted: boolean, machine = thisMachine()) {
    const arms = [...new Set(toRun)].map(participantsOf);
    const limits = arms.map((roles) => sum(roles.map(({ sandbox }) => sandbox.memory)));
    const queues = !scripted && arms.some((roles) => roles.some(({ model }) => isOwnServer(model)));
    this.maxJobs = queues ? INITIAL_JOBS : MAX_JOBS;
    this.#machine = machine;
    this.#memoryLimit = limits.reduce((a, b) => Math.max(a, b), 0);
    this.#baseline = { busy: machine.busySeconds(), free: machine.freeMemory() };
  }

  /** Notes that `running` runs were active for the last `seconds`. All load on the machine is attributed to them. */
  observe(running: number, seconds: number): void {
    if (running === 0) return;
    this.#runSeconds += running * seconds;
    this.#processorsPerRun = (this.#machine.busySeconds() - this.#baseline.busy) / this.#runSeconds;
    const taken = (this.#baseline.free ?? 0) - (this.#machine.freeMemory() ?? 0);
    // The minimum divisor keeps the harness's own memory growth from being attributed to the last few runs.
    this.#maxMemoryPerRun = Math.max(this.#maxMemoryPerRun, taken / Math.max(running, INITIAL_JOBS));
  }

  /** Notes the cost of a run that ended with a result. */
  noteRun(cost: number): void {
    this.#maxRunCost = Math.max(this.#maxRunCost ?? 0, cost);
  }

  admits({ running, isThrottled, budgetLeft }: Load): boolean {
    const wanted = running + 1;
    const isRoomFor = (perRun: number): boolean => wanted * perRun <= MEMORY_SHARE * this.#machine.memory;
    const defaultMemory = DEFAULT_MEMORY_USE * this.#memoryLimit;
    if (wanted <= INITIAL_JOBS) return isRoomFor(defaultMemory);
    if (this.#maxRunCost === null || isThrottled) return false;
    return (
      isRoomFor(
        this.#baseline.free === null
          ? defaultMemory
          : Math.max(this.#maxMemoryPerRun, MIN_MEMORY_USE * this.#memoryLimit),
      ) &&
      // Some systems do not report their load.
      this.#processorsPerRun > 0 &&
      wanted * this.#processorsPerRun <= PROCESSOR_SHARE * this.#machine.processors &&
      // Running out of budget interrupts all active runs, which then cost money but give no result.
      wanted * this.#maxRunCost <= budgetLeft
    );
  }
}

/** A hosted provider takes a key over HTTPS at a public address. Any other server is assumed to queue its calls. */
export function isOwnServer({ url, keyEnv }: Model): boolean {
  const { host } = endpointOf(url);
  const isPrivate = isIP(host)
    ? !isPublic(host)
    : isLocalHost(host) || /^[^.]+$|\.(local|internal|lan|home\.arpa)$/.test(host);
  return keyEnv === null || new URL(url).protocol === "http:" || isPrivate;
}

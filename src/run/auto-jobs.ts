// Decides how many runs execute at once when the user does not set --jobs.
import { isIP } from "node:net";
import { cpus, freemem } from "node:os";
import { MIB } from "../base/units.ts";
import { sum } from "../base/values.ts";
import { type Arm, participantsOf } from "../format/design.ts";
import type { Model } from "../format/model.ts";
import { endpointOf, isLocalHost, isPublic } from "../referee/addresses.ts";
import { thisMachine } from "../sandbox/this-machine.ts";
import type { EngineMachine } from "../sandbox/types.ts";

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
/** The fraction of CPU time that runs may use. Beyond it, runs would mostly wait for each other. */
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

/** A cluster reserves room for each sandbox, so there only this host's part of the work sets a limit. */
export function observeMachine(engine: EngineMachine | null): Machine {
  const { memory, processors, isHost } = engine ?? thisMachine();
  return {
    memory,
    processors,
    freeMemory: () => (isHost && process.platform === "linux" ? freemem() / MIB : null),
    busySeconds: () => sum(cpus().map(({ times }) => times.user + times.nice + times.sys + times.irq)) / 1000,
  };
}

export interface Load {
  running: number;
  /** True if an attempt is waiting for its provider. */
  isThrottled: boolean;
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
  #hasFinishedRun = false;

  constructor(toRun: Arm[], scripted: boolean, machine: Machine) {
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

  /** Notes that a run ended with a result. */
  noteRun(): void {
    this.#hasFinishedRun = true;
  }

  admits({ running, isThrottled }: Load): boolean {
    const wanted = running + 1;
    const isRoomFor = (perRun: number): boolean => wanted * perRun <= MEMORY_SHARE * this.#machine.memory;
    const defaultMemory = DEFAULT_MEMORY_USE * this.#memoryLimit;
    if (wanted <= INITIAL_JOBS) return isRoomFor(defaultMemory);
    if (!this.#hasFinishedRun || isThrottled) return false;
    return (
      isRoomFor(
        this.#baseline.free === null
          ? defaultMemory
          : Math.max(this.#maxMemoryPerRun, MIN_MEMORY_USE * this.#memoryLimit),
      ) &&
      // Some systems do not report their load.
      this.#processorsPerRun > 0 &&
      wanted * this.#processorsPerRun <= PROCESSOR_SHARE * this.#machine.processors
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

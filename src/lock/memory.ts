// Remembers the captures and trials that `lock` has made, so that it repeats only those whose inputs have changed.
// The memory is only a cache: whatever cannot be read, written or shown to be current is done again.
import { execFile } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { hostname, release } from "node:os";
import { promisify } from "node:util";
import { Cache, MAX_CACHE_AGE_MS } from "../base/cache.ts";
import { sha256 } from "../base/hash.ts";
import { packagePath } from "../base/package.ts";
import { Progress } from "../base/progress.ts";
import type { Watch } from "../base/watch.ts";
import type { LockedSandbox } from "../format/sandbox.ts";
import { SOFTWARE } from "../sandbox/bubblewrap/root.ts";

/** File systems round their times down by up to this much. */
const CLOCK_SLACK_MS = 2000;
/** Fewer captures or trials than this usually finish too quickly to need progress notes. */
const MANY_ITEMS = 6;

/** A capture or a trial. */
export interface Work {
  /** A digest of everything in the experiment that can change the result. */
  inputs: string;
  sandbox: LockedSandbox;
  /** What the engines in use report about themselves. */
  engines: Record<string, string>[];
}

export class LockMemory {
  readonly #cache: Cache<{ began: number; result: unknown }>;
  readonly #isFresh: boolean;
  readonly #began = Date.now();
  #machine: string | undefined;
  #softwareChangedAt: Promise<number> | undefined;

  /** Each experiment's folder has its own memory. With `fresh`, nothing is recalled, but new results are kept. */
  constructor(experimentFolder: string, { fresh = false }: { fresh?: boolean | undefined } = {}) {
    this.#cache = new Cache("locks", sha256(experimentFolder).slice(0, 32));
    this.#isFresh = fresh;
    // A remembered success must not come back after a fresh trial has failed.
    if (fresh) this.#cache.clear();
  }

  async recall<T>(work: Work): Promise<T | undefined> {
    const stored = this.#isFresh ? undefined : this.#cache.get(this.#keyOf(work));
    if (!stored) return undefined;
    const [began, result] = [stored.began, stored.result as T];
    // The date is an input too, as for a test with a certificate that expires.
    if (began > Date.now() || Date.now() - began > MAX_CACHE_AGE_MS) return undefined;
    if (work.sandbox.engine !== "bubblewrap") return result;
    this.#softwareChangedAt ??= findLastSoftwareChange();
    return (await this.#softwareChangedAt) < began - CLOCK_SLACK_MS ? result : undefined;
  }

  /** Call this only for work that succeeded, so that a failure is always tried again. */
  keep(work: Work, result: unknown): void {
    this.#cache.set(this.#keyOf(work), { began: this.#began, result });
  }

  #keyOf({ inputs, sandbox, engines }: Work): string {
    this.#machine ??= describeMachine();
    const versions = new Set(engines.flatMap(({ engine, version }) => (engine === sandbox.engine ? `${version}` : [])));
    return JSON.stringify([this.#machine, [...versions], inputs]);
  }
}

/** Says how many captures or trials were remembered, and returns the progress of the others. */
export function startProgress(
  label: string,
  { total, remembered }: { total: number; remembered: number },
  watch: Watch,
): Progress {
  if (remembered > 0) {
    watch.onNote?.(
      `${label}: ${remembered} of ${remembered + total} are unchanged since an earlier lock (--fresh repeats them)`,
    );
  }
  return new Progress(label, total, watch, MANY_ITEMS);
}

/** Identifies the code of PInspect, Node, the kernel and the folders of installed software. */
function describeMachine(): string {
  const code = import.meta.url.endsWith(".ts") ? "src" : "dist";
  const files = readdirSync(packagePath(code), { recursive: true, encoding: "utf8" }).filter((name) =>
    /(?<!\.d)\.\w?[jt]s$/.test(name),
  );
  const paths = [...files.sort().map((name) => `${code}/${name}`), "dist/guest.cjs", "package.json"].map(packagePath);
  const stamps = [...paths, process.execPath, ...SOFTWARE].map((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return [stats?.ino, stats?.size, stats?.ctimeMs];
  });
  return sha256(JSON.stringify([hostname(), release(), process.version, stamps]));
}

/**
 * A lock does not pin the programs that bubblewrap mounts from this machine. Installing, changing or removing a file
 * sets the change time of that file or of its folder, and no program can set that time back.
 */
async function findLastSoftwareChange(): Promise<number> {
  const since = Math.floor((Date.now() - MAX_CACHE_AGE_MS - CLOCK_SLACK_MS) / 1000);
  const unreadable = ["(", "-type", "d", "!", "-readable", "-prune", "-false", ")", "-o"];
  const args = [...SOFTWARE.filter(existsSync), ...unreadable, "-newerct", `@${since}`, "-printf", "%C@\n"];
  try {
    const { stdout } = await promisify(execFile)("find", args, { maxBuffer: Number.POSITIVE_INFINITY });
    return stdout.split("\n").reduce((last, seconds) => Math.max(last, Number(seconds) * 1000), 0);
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}

import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { packagePath } from "../base/package.ts";
import type { Jobs } from "./jobs.ts";

/** Does each job in a thread of its own, so that the server answers meanwhile. `signal` ends them all. */
export function jobsInThreads(signal: AbortSignal): Jobs {
  async function inThread<T>(job: keyof Jobs, path: string): Promise<T> {
    signal.throwIfAborted();
    const worker = new Worker(packagePath("dist/viewer/worker.js"), { workerData: { job, path }, execArgv: [] });
    try {
      const [result] = await once(worker, "message", { signal });
      return result;
    } finally {
      await worker.terminate();
    }
  }
  return { check: (path) => inThread("check", path), score: (path) => inThread("score", path) };
}

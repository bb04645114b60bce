import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { packagePath } from "../base/package.ts";
import type { Jobs } from "./jobs.ts";

/**
 * Gives each job a thread of its own, so that the server answers meanwhile. A call must wait for the last one of the
 * same job. `signal` ends the threads.
 */
export function jobsInThreads(path: string, signal: AbortSignal): Jobs {
  function inThread<T>(job: keyof Jobs): () => Promise<T> {
    let worker: Worker | undefined;
    signal.addEventListener("abort", () => worker?.terminate());
    return async () => {
      signal.throwIfAborted();
      worker ??= new Worker(packagePath("dist/viewer/worker.js"), { workerData: path, execArgv: [] }).on(
        "error",
        () => {
          worker = undefined;
        },
      );
      worker.postMessage(job);
      const [result] = await once(worker, "message", { signal });
      return result;
    };
  }
  return { check: inThread("check"), score: inThread("score") };
}

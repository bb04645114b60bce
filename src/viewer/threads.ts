import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { packagePath } from "../base/package.ts";
import type { Jobs } from "./jobs.ts";

/**
 * Runs each job in its own thread, so that the server stays responsive. The `score` thread starts immediately, because
 * the first page needs it. Calls to the same job must not overlap. `signal` stops the threads.
 */
export function createThreadedJobs(path: string, signal: AbortSignal): Jobs {
  const workers = new Map<keyof Jobs, Worker>();
  signal.addEventListener("abort", () => {
    for (const worker of workers.values()) worker.terminate();
  });
  const start = (job: keyof Jobs): Worker => {
    const worker = new Worker(packagePath("dist/viewer/worker.js"), { workerData: path, execArgv: [] });
    workers.set(job, worker);
    return worker.on("error", () => workers.delete(job));
  };
  const call = async <T>(job: keyof Jobs): Promise<T> => {
    signal.throwIfAborted();
    const worker = workers.get(job) ?? start(job);
    worker.postMessage(job);
    const [result] = await once(worker, "message", { signal });
    return result;
  };
  start("score");
  return { check: () => call("check"), score: () => call("score") };
}

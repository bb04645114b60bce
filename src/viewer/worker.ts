// The entry point of a worker thread. Each message names a job to run. An error ends the thread.
import { parentPort, workerData } from "node:worker_threads";
import { createJobs, type Jobs } from "./jobs.ts";

const jobs = createJobs(workerData);
parentPort?.on("message", async (job: keyof Jobs) => parentPort?.postMessage(await jobs[job]()));

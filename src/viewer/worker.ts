// The entry point of a worker thread. Each message names a job to run. An error ends the thread.
import { parentPort, workerData } from "node:worker_threads";
import { type Jobs, jobsOn } from "./jobs.ts";

const jobs = jobsOn(workerData);
parentPort?.on("message", async (job: keyof Jobs) => parentPort?.postMessage(await jobs[job]()));

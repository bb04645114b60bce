// The entry point of a thread that does the job that each message names. A failure ends it.
import { parentPort, workerData } from "node:worker_threads";
import { type Jobs, jobsOn } from "./jobs.ts";

const jobs = jobsOn(workerData);
parentPort?.on("message", async (job: keyof Jobs) => parentPort?.postMessage(await jobs[job]()));

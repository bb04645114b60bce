// The entry point of a thread that does one job.
import { parentPort, workerData } from "node:worker_threads";
import { JOBS, type Jobs } from "./jobs.ts";

const { job, path }: { job: keyof Jobs; path: string } = workerData;
parentPort?.postMessage(await JOBS[job](path));

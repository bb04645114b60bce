// Times whole commands, and samples their memory from /proc.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

/** Seconds from start to exit, and with `sample` the largest value that it gave for the process. */
export async function timed(argv, { env = {}, sample, input } = {}) {
  // With this variable, Node parses a bundle of certificates at each start. No timed command uses TLS.
  const { NODE_EXTRA_CA_CERTS: _, ...inherited } = process.env;
  const began = performance.now();
  const child = spawn(argv[0], argv.slice(1), { env: { ...inherited, ...env } });
  child.stdin.end(input);
  const output = Promise.all([child.stdout.toArray(), child.stderr.toArray()]);
  let peak = 0;
  const timer =
    sample &&
    setInterval(() => {
      peak = Math.max(peak, sample.of(child.pid));
    }, sample.everyMs);
  const [code] = await once(child, "exit");
  const seconds = (performance.now() - began) / 1000;
  clearInterval(timer);
  const [stdout, stderr] = (await output).map((chunks) => Buffer.concat(chunks).toString());
  if (code !== 0) throw new Error(`${argv.join(" ")} exited with ${code}:\n${(stdout + stderr).slice(-2000)}`);
  return { seconds, peak, stdout };
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** The median time of each piece of work. They take turns, so that a slow minute falls on all alike. */
export async function race(rounds, ...works) {
  const times = works.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, work] of works.entries()) times[index].push((await work()).seconds);
  }
  return times.map(median);
}

function read(path) {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return "";
  }
}

const mebibytes = (path, field) => Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(read(path))?.[1] ?? 0) / 1024;

/** The harness's own peak resident memory. */
export const OWN_MEMORY = { everyMs: 100, of: (pid) => mebibytes(`/proc/${pid}/status`, "VmHWM") };

/** How much less memory the machine has available than now, which counts sandboxes and the kernel's share too. */
export function machineMemory() {
  const available = () => mebibytes("/proc/meminfo", "MemAvailable");
  const before = available();
  return { everyMs: 200, of: () => before - available() };
}

export function bytesIn(folder) {
  const files = readdirSync(folder, { recursive: true }).map((path) => statSync(join(folder, path)));
  return files.reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0);
}

/** The median seconds from the start of an attempt in this record to its first event of this type. */
export function medianSecondsUntil(record, wanted) {
  const eventsIn = (log) =>
    readFileSync(join(record, log), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).event);
  const starts = eventsIn("ledger.jsonl").filter(({ type }) => type === "start");
  const waits = starts.map(
    ({ log, at }) => Date.parse(eventsIn(log).find(({ type }) => type === wanted).at) - Date.parse(at),
  );
  return median(waits) / 1000;
}

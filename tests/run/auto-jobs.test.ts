import { expect, test } from "vitest";
import { AutoJobs } from "../../src/run/auto-jobs.ts";

const HOSTED = { url: "https://models.example/v1", keyEnv: "KEY" };
const role = (model = HOSTED, memory = 2048) => ({ model, sandbox: { memory } });
const arm = (subject = role(), partners = []) => ({
  subject,
  partners: partners.map((participant) => ({ participant })),
});

/**
 * Returns the concurrency after four runs of 100 s, each of which cost $1 and used `taken` MiB and `busy` CPU seconds.
 */
function concurrency({ arms = [arm()], scripted = false, memory = 16_384, busy = 1, taken = 512, ...more } = {}) {
  const { hasEnded = true, ...load } = more;
  let [busySeconds, free] = [5000, memory];
  const freeMemory = () => (taken === null ? null : free);
  const jobs = new AutoJobs(arms, scripted, { memory, processors: 8, freeMemory, busySeconds: () => busySeconds });
  free -= 4 * taken;
  jobs.observe(4, 50);
  [busySeconds, free] = [busySeconds + 4 * busy, memory];
  jobs.observe(4, 50);
  if (hasEnded) jobs.noteRun();
  let running = 1;
  while (running < jobs.maxJobs && jobs.admits({ running, isThrottled: false, ...load })) running++;
  return running;
}

test.each([
  ["no run has ended", { hasEnded: false }, 4],
  ["runs wait for their model", {}, 16],
  ["memory is ample", { memory: 512_000 }, 100],
  ["memory is short", { memory: 2048 }, 2],
  ["one sandbox may fill the machine", { arms: [arm(), arm(role(HOSTED, 65_536))] }, 1],
  ["runs take little memory", { taken: 20 }, 64],
  ["runs had a high peak of memory use", { taken: 1024 }, 8],
  ["memory use cannot be measured", { taken: null }, 16],
  ["a partner has a sandbox too", { arms: [arm(role(), [role()])], taken: null }, 8],
  ["a run keeps half a processor busy", { busy: 50 }, 12],
  ["a run keeps two processors busy", { busy: 200 }, 4],
  ["the provider is throttling", { isThrottled: true }, 4],
  ["a server is on this machine", { arms: [arm(), arm(role({ ...HOSTED, url: "http://[::1]:8080/v1" }))] }, 4],
  ...["http://gpu.example:8000", "https://192.168.1.7", "https://gpu:8443", "https://host.docker.internal"].map(
    (url) => [`a server with a key is at ${url}`, { arms: [arm(role({ ...HOSTED, url }))] }, 4],
  ),
  ["the system does not report its load", { busy: 0 }, 4],
  ["a server needs no key", { arms: [arm(role({ url: "http://gpu.example:11434", keyEnv: null }))] }, 4],
  [
    "the scripted model replaces a self-hosted server",
    { arms: [arm(role({ ...HOSTED, keyEnv: null }))], scripted: true },
    16,
  ],
])("chooses the number of jobs when %s", (_name, given, expected) => {
  expect(concurrency(given)).toBe(expected);
});

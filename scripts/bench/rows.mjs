// The rows that need no container engine.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { extract, startScripted } from "../../dist/index.js";
import { bytesIn, machineMemory, median, medianSecondsUntil, OWN_MEMORY, race, timed } from "./measure.mjs";
import { INSPECT, inspect } from "./peers.mjs";
import { against, row, s, times } from "./table.mjs";
import { experiment, fresh, here, ours, oursGraded, PINSPECT, ROUNDS, write } from "./work.mjs";

export const ROWS = {
  async runs() {
    const file = await experiment({ repeats: 120 });
    await against(
      "120 runs × 5 commands; bubblewrap against no isolation",
      3.5,
      ROUNDS,
      () => ours(file, 5),
      () => inspect({ runs: 120, commands: 5 }),
    );
  },

  async long() {
    const file = await experiment({});
    await against(
      "1 run × 500 commands",
      6,
      ROUNDS,
      () => ours(file, 500),
      () => inspect({ runs: 1, commands: 500 }),
    );
    const [short, long] = [bytesIn((await ours(file, 50)).out), bytesIn((await ours(file, 500)).out)];
    row(
      "its record against that of 50 commands",
      `${(long / 1e6).toFixed(2)} MB: ${times(long / short)}`,
      "at most 12×",
      long / short <= 12,
    );
  },

  async tasks() {
    const folder = fresh();
    for (let task = 0; task < 200; task++) {
      write(folder, `tasks/t${task}/mission.md`, `Run the commands for task ${task}.`);
      write(folder, `tasks/t${task}/workspace/input.txt`, `${task}\n`);
      write(folder, `tasks/t${task}/hidden/check.sh`, `grep -qx ${task} input.txt && test -s steps.txt\n`);
    }
    const measures = { checks: { done: { run: "bash check.sh" } } };
    const file = await experiment({ mission: undefined, tasks: { folder: "tasks" }, repeats: 1, measures }, folder);
    const theirs = () => inspect({ runs: 200, commands: 5, tasks: join(folder, "tasks") });
    await against("200 tasks with hidden checks, run and graded", 2, ROUNDS, () => oursGraded(file, 200), theirs);
  },

  async defaults() {
    const file = await experiment({ repeats: 120 });
    await against(
      "120 runs, a model that takes 2 s, both on their defaults",
      1,
      1,
      () => ours(file, 5, { flags: [], delay: 2000 }),
      () => inspect({ runs: 120, commands: 5, jobs: null, delay: 2 }),
    );
  },

  async growth() {
    const folder = fresh();
    for (let file = 0; file < 5000; file++) write(folder, `repo/d${file % 50}/f${file}.txt`, `File ${file}\n`);
    const file = await experiment({ workspace: "repo", repeats: 2 }, folder);
    const options = { flags: ["--max-runs", "1"], into: "d0/f0.txt", out: fresh() };
    await ours(file, 1, options);
    const before = bytesIn(options.out);
    await ours(file, 1, options);
    const kilobytes = (bytesIn(options.out) - before) / 1000;
    row("a run that changes 1 of 5,000 given files", `${kilobytes.toFixed(1)} KB`, "under 30 KB", kilobytes < 30);
  },

  async size() {
    const [folder, quiet] = [fresh(), { stdio: "ignore" }];
    execFileSync("npm", ["pack", "--pack-destination", folder], { ...quiet, cwd: here("../..") });
    execFileSync("npm", ["install", "--prefix", folder, join(folder, readdirSync(folder)[0])], quiet);
    const { packages } = JSON.parse(readFileSync(join(folder, "node_modules/.package-lock.json")));
    const megabytes = (Number.parseInt(execFileSync("du", ["-sk", join(folder, "node_modules")]), 10) * 1024) / 1e6;
    const result = `${megabytes.toFixed(1)} MB on disk, ${Object.keys(packages).length} packages`;
    row("installed size", result, "under 35 MB", megabytes < 35);
  },

  async dependencies() {
    const make = `for (let n = 0; n < 20000; n++) {
      fs.mkdirSync("node_modules/p" + (n % 2000), { recursive: true });
      fs.writeFileSync("node_modules/p" + (n % 2000) + "/" + n + ".js", crypto.randomBytes(15000));
    }`;
    const install = { run: [`node -e '${make}'`], network: "offline" };
    const file = await experiment({ install, repeats: 5, sandbox: { engine: process.env.ENGINE ?? "auto" } });
    const { out } = await ours(file, 1, { flags: ["--jobs", "1"] });
    const until = (wanted) => medianSecondsUntil(out, wanted);
    const result = `${s(until("turn"))} to the first turn, ${s(until("end"))} in all`;
    row("a run with 300 MB of dependencies in 20,000 files", result, "starts in 1 s", until("turn") < 1);
  },

  async gateway() {
    const folder = fresh();
    mkdirSync(join(folder, "workspace"));
    copyFileSync(here("first-byte.mjs"), join(folder, "workspace/agent.mjs"));
    const server = await startScripted(({ step }) => `Reply ${step}.`);
    const url = server.url("anthropic");
    const models = { m: { api: "anthropic", url, id: "scripted", family: "none" } };
    const file = await experiment(
      { models, workspace: "workspace", agent: { command: ["/opt/runtime/node", "agent.mjs"] } },
      folder,
    );
    const medianIn = (made) => median(JSON.parse(readFileSync(join(made, "times.json"))));
    const [through, direct] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      const [out, made, bare] = [fresh(), fresh(), fresh()];
      await timed([...PINSPECT, "run", file, "--out", out]);
      await extract(out, "run-1", { out: made });
      const env = { AGENT_BASE_URL: url, AGENT_MODEL: "scripted", TIMES: join(bare, "times.json") };
      await timed([process.execPath, here("first-byte.mjs")], { env, input: "Run the commands." });
      through.push(medianIn(made));
      direct.push(medianIn(bare));
    }
    await server.close();
    const [inside, outside] = [median(through), median(direct)];
    const result = `${(inside - outside).toFixed(1)} ms (${inside.toFixed(1)} from a sandbox, ${outside.toFixed(1)} direct)`;
    row("gateway delay to the first byte, 100 KB request", result, "under 5 ms", inside - outside < 5);
  },

  async scale() {
    const [few, many] = [await experiment({ repeats: 120 }), await experiment({ repeats: 1200 })];
    const [small, large] = [await ours(few, 5, { sample: OWN_MEMORY }), await ours(many, 5, { sample: OWN_MEMORY })];
    const [time, memory] = [large.seconds / small.seconds, large.peak / small.peak];
    row("1,200 runs against 120: time", `${s(large.seconds)}: ${times(time)}`, "at most 11×", time <= 11);
    row(
      "1,200 runs against 120: the harness's memory",
      `${large.peak.toFixed(0)} MiB: ${memory.toFixed(2)}×`,
      "at most 1.5×",
      memory <= 1.5,
    );
    const [resume, status] = await race(
      5,
      () => ours(many, 5, { out: large.out }),
      () => timed([...PINSPECT, "status", large.out]),
    );
    row("resume; `status` on 1,200 runs", `${s(resume)}; ${s(status)}`, "under 1 s", Math.max(resume, status) < 1);
  },

  async wide() {
    const { seconds, peak } = await ours(await experiment({ repeats: 200 }), 5, {
      flags: ["--jobs", "200"],
      delay: 2000,
      sample: machineMemory(),
    });
    const gigabytes = (peak * 2 ** 20) / 1e9;
    row(
      "200 sandboxes at once, a model that takes 2 s",
      `all finish in ${s(seconds)}, ${gigabytes.toFixed(1)} GB`,
      "under 4 GB",
      gigabytes < 4,
    );
  },

  async start() {
    await against(
      "`--help`",
      5,
      5,
      () => timed([...PINSPECT, "--help"]),
      () => timed([INSPECT, "--help"]),
    );
  },
};

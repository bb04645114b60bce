// Measures PInspect beside the current inspect-ai, on the same work. `npm run bench -- NAME...` picks rows.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir, totalmem } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { cachePath } from "../../dist/base/package.js";
import { extract, lock, startScripted } from "../../dist/index.js";
import { bytesIn, machineMemory, median, OWN_MEMORY, race, timed } from "./measure.mjs";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const PINSPECT = [process.execPath, here("../../dist/cli/main.js")];
const VENV = cachePath("bench");
const JOBS = 8;
const ROUNDS = Number(process.env.ROUNDS ?? 3);
const scratch = mkdtempSync(join(tmpdir(), "bench-"));
const fresh = () => mkdtempSync(join(scratch, "x"));

const s = (seconds) => `${seconds.toFixed(2)} s`;
const times = (ratio) => `${ratio.toFixed(1)}×`;
const row = (work, result, target, met) =>
  console.log(`| ${work} | ${result} | ${target} | ${met ? "met" : "missed"} |`);

async function experiment(settings, folder = fresh()) {
  const file = join(folder, "experiment.json");
  const models = { m: { api: "openai-chat", url: "http://127.0.0.1:9/v1", id: "scripted", family: "none" } };
  const limits = { turns: 1, steps: 1000 };
  writeFileSync(
    file,
    JSON.stringify({
      name: "bench",
      mission: "Run the commands.",
      models,
      model: "m",
      ending: "none",
      limits,
      ...settings,
    }),
  );
  await lock(file);
  return file;
}

/** Runs a locked experiment into a new record, and makes sure that every command was run. */
async function ours(file, commands, { jobs = JOBS, delay = 0, sample, out = fresh() } = {}) {
  const argv = [
    ...PINSPECT,
    "run",
    file,
    "--out",
    out,
    "--jobs",
    String(jobs),
    "--script",
    here("model.mjs"),
    "--json",
  ];
  const result = await timed(argv, { env: { COMMANDS: commands, DELAY: delay }, sample });
  const bad = JSON.parse(result.stdout).runs.find(
    ({ end, tallies }) => end !== "limit:turns" || tallies[0].toolCalls !== commands,
  );
  if (bad) throw new Error(`run ${bad.id} ended with ${bad.end}: ${bad.detail}`);
  return { ...result, out };
}

/** Inspect starts a login shell for each command, so it gets an empty home: a slow profile is not its fault. */
function peer(sandbox, runs, commands) {
  const argv = [join(VENV, "bin/python"), here("peer.py"), sandbox, ...[runs, commands, JOBS].map(String), fresh()];
  return timed(argv, { env: { HOME: fresh() } });
}

async function against(work, target, rounds, ...works) {
  const [own, theirs] = await race(rounds, ...works);
  row(work, `${s(own)} against ${s(theirs)}: ${times(theirs / own)}`, `${target}×`, theirs / own >= target);
}

const ROWS = {
  async runs() {
    const file = await experiment({ repeats: 120 });
    await against(
      "120 runs × 5 commands; bubblewrap against no isolation",
      2,
      ROUNDS,
      () => ours(file, 5),
      () => peer("local", 120, 5),
    );
  },

  async containers() {
    const work = "the same, both in Docker";
    try {
      execFileSync("docker", ["compose", "ls"], { stdio: "ignore" });
    } catch {
      return console.log(`| ${work} | not measured: needs Docker 24 or later with Compose | 5× | |`);
    }
    const file = await experiment({ repeats: 120, sandbox: { engine: "docker" } });
    const { digest } = JSON.parse(readFileSync(file.replace(/json$/, "lock.json"))).resolved.arms[0].subject.sandbox;
    const compose = join(fresh(), "compose.yaml");
    const service = {
      image: digest,
      "x-local": true,
      command: "tail -f /dev/null",
      init: true,
      network_mode: "none",
      stop_grace_period: "1s",
    };
    writeFileSync(compose, JSON.stringify({ services: { default: service } }));
    await against(
      work,
      5,
      ROUNDS,
      () => ours(file, 5),
      () => peer(compose, 120, 5),
    );
  },

  async long() {
    const file = await experiment({});
    await against(
      "1 run × 500 commands",
      4,
      ROUNDS,
      () => ours(file, 500),
      () => peer("local", 1, 500),
    );
    const [short, long] = [bytesIn((await ours(file, 50)).out), bytesIn((await ours(file, 500)).out)];
    row(
      "its record against that of 50 commands",
      `${(long / 1e6).toFixed(2)} MB: ${times(long / short)}`,
      "at most 12×",
      long / short <= 12,
    );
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
      jobs: 200,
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
      () => timed([join(VENV, "bin/inspect"), "--help"]),
    );
  },
};

console.error(`Installing the current inspect-ai into ${VENV}`);
execFileSync("python3", ["-m", "venv", VENV]);
execFileSync(join(VENV, "bin/pip"), ["install", "--quiet", "--upgrade", "--disable-pip-version-check", "inspect-ai"], {
  stdio: "inherit",
});
const version = execFileSync(join(VENV, "bin/inspect"), ["--version"], { encoding: "utf8" }).trim();
console.log(
  `${cpus().length} × ${cpus()[0].model}, ${(totalmem() / 2 ** 30).toFixed(0)} GiB, Node ${process.versions.node}, inspect-ai ${version}\n`,
);
console.log("| Work | Result | Target | |\n|---|---|---|---|");
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ROWS)) {
    if (!Object.hasOwn(ROWS, name))
      throw new Error(`There is no row "${name}". The rows: ${Object.keys(ROWS).join(", ")}.`);
    await ROWS[name]();
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

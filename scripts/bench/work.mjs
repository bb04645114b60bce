// Writes the benchmark's experiments, and times PInspect on them.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { lock } from "../../dist/index.js";
import { openRecord } from "../../dist/record/record.js";
import { gradesOf } from "../../dist/results/grades.js";
import { timed } from "./measure.mjs";

/** The whole number that an environment variable sets. */
export function count(name, otherwise) {
  const value = Number(process.env[name] ?? otherwise);
  if (!Number.isInteger(value) || value < 1) throw new Error(`${name} must be a whole number, 1 or more.`);
  return value;
}

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const PINSPECT = [process.execPath, here("../../dist/cli/main.js")];
export const JOBS = 8;
export const ROUNDS = count("ROUNDS", 3);

const scratch = mkdtempSync(join(tmpdir(), "bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
export const fresh = () => mkdtempSync(join(scratch, "x"));

export function write(folder, path, text) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), text);
}

export async function experiment(settings, folder = fresh()) {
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
export async function ours(
  file,
  commands,
  { flags = ["--jobs", String(JOBS)], delay = 0, into = "", sample, out = fresh() } = {},
) {
  const argv = [...PINSPECT, "run", file, "--out", out, ...flags, "--script", here("model.mjs"), "--json"];
  const result = await timed(argv, { env: { COMMANDS: commands, DELAY: delay, INTO: into }, sample });
  const bad = JSON.parse(result.stdout).runs.find(
    ({ end, tallies }) => end !== null && (end !== "limit:turns" || tallies[0].toolCalls !== commands),
  );
  if (bad) throw new Error(`run ${bad.id} ended with ${bad.end}: ${bad.detail}`);
  return { ...result, out };
}

/** Runs and grades five commands on each of `tasks` tasks, and makes sure that each got the full score. */
export async function oursGraded(file, tasks) {
  const result = await ours(file, 5, { flags: ["--jobs", String(JOBS), "--grade"], into: "steps.txt" });
  const checks = [...gradesOf(openRecord(result.out)).runs.values()].map((run) => run.checks[0]);
  const passed = checks.filter((check) => check.result === "pass" || check.value === 1).length;
  if (passed !== tasks) throw new Error(`only ${passed} of ${tasks} checks passed`);
  return result;
}

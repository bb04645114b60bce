// Experiments in throwaway folders, run with real sandboxes against a scripted model.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { lock, run, startScripted } from "../../src/index.ts";
import { cleanups } from "./cleanups.ts";

/** A folder that is removed after the test file. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "study-"));
  cleanups.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A model for `run({ script })`; nothing is ever sent to its address. */
export function model(api = "anthropic", more = {}) {
  return { api, url: "http://127.0.0.1:9", id: "model-1", family: "alpha", ...more };
}

/** Starts a scripted server in place of a provider. `scenes` has every request that it received. */
export async function provider(script, options = {}) {
  const scenes = [];
  const server = await startScripted((scene) => {
    scenes.push(scene);
    return script(scene);
  }, options);
  cleanups.push(() => server.close());
  return { ...server, scenes, model: (api = "anthropic", more = {}) => model(api, { url: server.url(api), ...more }) };
}

/** Writes a minimal experiment with `settings` as overrides, and writes `files` next to it. */
export function study(settings = {}, files = {}) {
  const folder = scratch();
  const file = join(folder, "experiment.yaml");
  const base = { name: "study", mission: "Make a plan.", models: { m: model() }, model: "m" };
  for (const [path, content] of Object.entries({ "experiment.yaml": stringify({ ...base, ...settings }), ...files })) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return { folder, file, out: join(folder, "record") };
}

/** Locks and runs an experiment. Without `script`, the models are called at their own URLs. */
export async function ran(settings, script, { files = {}, ...options } = {}) {
  const made = study(settings, files);
  const { fingerprint } = await lock(made.file);
  const result = await run(made.file, { out: made.out, script, env: {}, ...options });
  return { ...made, fingerprint, result, runs: result.runs };
}

/** The events of an attempt, or with `path`, of any log or the ledger. */
export function eventsOf(out, run = "run-1", attempt = 1, path = `runs/${run}/${attempt}.jsonl`) {
  const lines = readFileSync(join(out, path), "utf8").split("\n");
  return lines.filter((line) => line.endsWith("}}")).map((line) => JSON.parse(line).event);
}

/** A scripted line that ends its attempt as `error` if the call has one try. The run is then unresolved. */
export const BROKEN = { text: "Half of it", fault: "cut", usage: { output: 0 } };

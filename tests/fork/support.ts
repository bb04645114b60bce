import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse, stringify } from "yaml";
import { fork, lock, run } from "../../src/index.ts";
import { scratch } from "../support/study.ts";

/** Writes a fork, and overrides the settings in its experiment file with `settings`. */
export async function writeFork(parent, options, settings) {
  const made = await fork(parent, options.run ?? "run-1", { repeats: 1, out: join(scratch(), "fork"), ...options });
  if (settings) writeFileSync(made.file, stringify({ ...parse(readFileSync(made.file, "utf8")), ...settings }));
  return { ...made, out: join(dirname(made.file), "record") };
}

/** Writes, locks and runs a fork. Without `script`, the models are called at their own URLs. */
export async function forked(parent, options, script, settings) {
  const made = await writeFork(parent, options, settings);
  const notes = [];
  await lock(made.file, { onNote: (note) => notes.push(note) });
  return { ...made, notes, result: await run(made.file, { out: made.out, script, env: {} }) };
}

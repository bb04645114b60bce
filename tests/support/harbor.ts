// Builds the files of Harbor tasks, to pass to `study`.
import { DEFAULT_IMAGE } from "../../src/sandbox/image-names.ts";

export const FROM = `FROM ${DEFAULT_IMAGE}\n`;

/** Like Harbor's template, this verifier exits with 0 even when the task fails. */
export const verifier = (condition) =>
  `#!/bin/bash\nif ${condition}; then echo 1; else echo 0; fi >/logs/verifier/reward.txt\n`;

/** A file that is given as null is left out. */
export function harborTask(id, files = {}) {
  const all = {
    "task.toml": 'version = "1.0"\n',
    "instruction.md": `Do ${id}.\n`,
    "environment/Dockerfile": `${FROM}WORKDIR /app\n`,
    "tests/test.sh": verifier("[ -e done ]"),
    ...files,
  };
  return Object.fromEntries(
    Object.entries(all).flatMap(([path, text]) => (text === null ? [] : [[`tasks/${id}/${path}`, text]])),
  );
}

export const onTasks = (tasks = {}, more = {}) => ({ mission: null, tasks: { folder: "tasks", ...tasks }, ...more });

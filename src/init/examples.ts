// Lists the example studies. An example is a folder under examples/ that has an experiment file at its top level.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { packagePath } from "../base/package.ts";
import { byCodeUnit } from "../base/values.ts";
import { EXPERIMENT_FILE } from "../experiment/read.ts";

export interface Example {
  name: string;
  /** The experiment files, starting with `experiment.yaml` if there is one. */
  experiments: string[];
  /** The question of the first experiment. */
  question: string;
}

/** Folders that one example shares with another. They cannot be links, because npm does not pack links. */
const SHARED_FOLDERS = ["gate", "instructions"].map((by) => ({ by, owner: "tasks", folder: "tasks" }));
const RUN_OUTPUTS = [".env", "results", "record"];

export function examples(): Example[] {
  return readdirSync(packagePath("examples"), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .flatMap(({ name }) => {
      const experiments = readdirSync(exampleFolder(name))
        .filter((file) => file.endsWith(".yaml"))
        .sort((a, b) => Number(b === EXPERIMENT_FILE) - Number(a === EXPERIMENT_FILE) || byCodeUnit(a, b));
      if (experiments[0] === undefined) return [];
      const { question = "" } = parse(readFileSync(join(exampleFolder(name), experiments[0]), "utf8"));
      return { name, experiments, question };
    })
    .sort((a, b) => byCodeUnit(a.name, b.name));
}

function exampleFolder(example: string): string {
  return packagePath(`examples/${example}`);
}

/** Lists the example's files, each with its path in the study and its location in the package. */
export function listExampleFiles(example: string): { path: string; source: string }[] {
  const from = (owner: string, within: string) =>
    listPaths(owner, within).map((path) => ({ path, source: join(exampleFolder(owner), path) }));
  const borrowed = SHARED_FOLDERS.filter(({ by }) => by === example).flatMap(({ owner, folder }) =>
    from(owner, folder),
  );
  return [...from(example, ""), ...borrowed].sort((a, b) => byCodeUnit(a.path, b.path));
}

/** Lists the paths in the example's folder, except the keys, locks and records left by running it in place. */
function listPaths(example: string, within: string): string[] {
  const entries = readdirSync(join(exampleFolder(example), within), { withFileTypes: true });
  return entries
    .filter(({ name }) => within !== "" || !(RUN_OUTPUTS.includes(name) || name.endsWith(".lock.json")))
    .flatMap((entry) => {
      const path = join(within, entry.name);
      return entry.isDirectory() ? listPaths(example, path) : [path];
    });
}

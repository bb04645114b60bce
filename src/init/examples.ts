// The studies that ship with PInspect. Each folder under examples/ with an experiment file at its top is one.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { packagePath } from "../base/package.ts";
import { byCodeUnit } from "../base/values.ts";

export interface Example {
  name: string;
  /** `experiment.yaml` first, if it has one. */
  experiments: string[];
  /** That of the first experiment. */
  question: string;
}

export const MAIN_FILE = "experiment.yaml";

/** Folders that one example takes from another. A link would do, but npm packs none. */
const BORROWED = [{ by: "instructions", owner: "tasks", folder: "tasks" }];
const LEFT_BY_RUNS = [".env", "results", "record"];

export function examples(): Example[] {
  return readdirSync(packagePath("examples"), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .flatMap(({ name }) => {
      const experiments = readdirSync(folderOf(name))
        .filter((file) => file.endsWith(".yaml"))
        .sort((a, b) => Number(b === MAIN_FILE) - Number(a === MAIN_FILE) || byCodeUnit(a, b));
      if (experiments[0] === undefined) return [];
      const { question = "" } = parse(readFileSync(join(folderOf(name), experiments[0]), "utf8"));
      return { name, experiments, question };
    })
    .sort((a, b) => byCodeUnit(a.name, b.name));
}

function folderOf(example: string): string {
  return packagePath(`examples/${example}`);
}

/** Each file that belongs to the example: its path within the study, and where the package has it. */
export function filesOf(example: string): { path: string; source: string }[] {
  const from = (owner: string, within: string) =>
    pathsIn(owner, within).map((path) => ({ path, source: join(folderOf(owner), path) }));
  const borrowed = BORROWED.filter(({ by }) => by === example).flatMap(({ owner, folder }) => from(owner, folder));
  return [...from(example, ""), ...borrowed].sort((a, b) => byCodeUnit(a.path, b.path));
}

/** Paths within the example's folder, less what running it in place leaves there: keys, locks and records. */
function pathsIn(example: string, within: string): string[] {
  const entries = readdirSync(join(folderOf(example), within), { withFileTypes: true });
  return entries
    .filter(({ name }) => within !== "" || !(LEFT_BY_RUNS.includes(name) || name.endsWith(".lock.json")))
    .flatMap((entry) => {
      const path = join(within, entry.name);
      return entry.isDirectory() ? pathsIn(example, path) : [path];
    });
}

// Reads a task folder that has a task.toml, following Harbor's conventions.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../base/errors.ts";
import type { FileEntry } from "../../base/files.ts";
import { readText } from "../../base/read.ts";
import { excerpt } from "../../base/text.ts";
import type { Inputs } from "../inputs.ts";
import { MAXIMA } from "../maxima.ts";
import { findObstacles } from "./harbor-obstacles.ts";
import { type HarborSettings, harborSettingsOf } from "./harbor-settings.ts";
import type { FoundTask, SourceTask } from "./types.ts";

const AT = ["tasks"];
/** Canary lines let people filter a text out of training data. They are not sent to the agent. */
const CANARY = /^(<!--.*canary.*-->|#.*canary.*)$/i;

export function isHarborTask(real: string): boolean {
  return existsSync(join(real, "task.toml"));
}

/** `real` is the real path of the task's folder, and `place` its name in the experiment. */
export function harborTask(found: Pick<FoundTask, "id" | "place">, real: string, inputs: Inputs): FoundTask {
  const settings = (): HarborSettings =>
    harborSettingsOf(readText(join(real, "task.toml"), "task.toml", MAXIMA.textBytes));
  return {
    ...found,
    obstacles(include) {
      try {
        return [...new Set(findObstacles(real, settings(), include))];
      } catch (error) {
        return [`cannot be read (${excerpt(messageOf(error), 200)})`];
      }
    },
    read: () => readHarborTask(found, real, settings(), inputs),
  };
}

function readHarborTask(
  { id, place }: Pick<FoundTask, "id" | "place">,
  real: string,
  settings: HarborSettings,
  inputs: Inputs,
): SourceTask {
  const { agent, verifier, environment, solution } = settings;
  const has = (name: string): boolean => existsSync(join(real, name));
  const folder = (name: string): FileEntry[] => (has(name) ? inputs.folder(`${place}/${name}`, AT, "task") : []);
  const { docker_image: image, workdir = null, env } = environment;
  const sandbox = {
    ...(image
      ? { image }
      : { dockerfile: inputs.text(`${place}/environment/Dockerfile`, AT), context: folder("environment") }),
    root: { workdir, env },
    memory: environment.memory_mb ?? environment.memory ?? null,
    disk: environment.storage_mb ?? environment.storage ?? null,
  };
  const network = environment.network_mode ?? (environment.allow_internet === false ? "no-network" : "public");
  return {
    id,
    values: { id, mission: withoutCanary(inputs.text(`${place}/instruction.md`, AT)) },
    workspace: has("environment/Dockerfile") ? [] : folder("environment"),
    ...(has("solution/solve.sh") && { solution: "chmod +x /solution/solve.sh; /solution/solve.sh" }),
    sandbox,
    limits: agent.timeout_sec === undefined ? {} : { minutes: agent.timeout_sec / 60 },
    harbor: {
      network: agent.network_mode ?? network,
      verifier: { files: folder("tests"), env: verifier.env, minutes: verifier.timeout_sec / 60 },
      solution: { files: folder("solution"), env: solution.env },
    },
  };
}

function withoutCanary(instruction: string): string {
  const lines = instruction.split(/\r\n?|\n/);
  const afterCanary = lines.findIndex((line) => !CANARY.test(line.trim()));
  const first = lines.findIndex((line, index) => index >= afterCanary && line.trim() !== "");
  return afterCanary < 0 || first < 0 ? "" : lines.slice(first).join("\n");
}

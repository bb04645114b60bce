// Reads the keys of a Harbor task.toml that can affect a run. As in Harbor, other keys are ignored.
import { parse } from "smol-toml";
import * as z from "zod";
import { refuse } from "../../base/errors.ts";
import { HarborNetwork } from "../../format/task.ts";

const Env = z.record(z.string(), z.string()).default({});
const Seconds = z.number().positive();
const User = z.union([z.string(), z.int()]).optional();
const present = z.unknown().optional();
const list = z.array(z.unknown()).default([]);

/** Older files give a size with its unit. */
const Size = z
  .string()
  .regex(/^\s*\d+(\.\d+)?\s*[KMG]\s*$/i)
  .transform((text) => Math.ceil(Number.parseFloat(text) * (/g/i.test(text) ? 1024 : /k/i.test(text) ? 1 / 1024 : 1)));

const HarborSettings = z.object({
  agent: z.object({ timeout_sec: Seconds.optional(), user: User, network_mode: HarborNetwork.optional() }).prefault({}),
  verifier: z
    .object({
      timeout_sec: Seconds.default(600),
      env: Env,
      user: User,
      environment_mode: z.string().optional(),
      environment: present,
      collect: list,
    })
    .prefault({}),
  environment: z
    .object({
      docker_image: z.string().optional(),
      workdir: z.string().optional(),
      os: z.string().default("linux"),
      memory_mb: z.int().positive().optional(),
      memory: Size.optional(),
      storage_mb: z.int().positive().optional(),
      storage: Size.optional(),
      gpus: z.int().default(0),
      tpu: present,
      env: Env,
      skills_dir: present,
      healthcheck: present,
      mcp_servers: list,
      network_mode: HarborNetwork.optional(),
      allow_internet: z.boolean().optional(),
    })
    .prefault({}),
  solution: z.object({ env: Env }).prefault({}),
  steps: list,
});
export type HarborSettings = z.infer<typeof HarborSettings>;

export function harborSettingsOf(toml: string): HarborSettings {
  const { data, error } = HarborSettings.safeParse(parse(toml));
  return data ?? refuse(`${error.issues[0]?.path.join(".")}: ${error.issues[0]?.message}`);
}

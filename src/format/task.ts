// The schema of a task in a lock.
import * as z from "zod";
import { FileEntry } from "../base/files.ts";
import { Install, Limits } from "./participant.ts";
import { LockedSandbox, type SandboxSettings } from "./sandbox.ts";
import { Values } from "./values.ts";

/** The network access that a Harbor task asks for. */
export const HarborNetwork = z.enum(["public", "no-network", "allowlist"]);

const Script = z.object({ files: z.array(FileEntry), env: z.record(z.string(), z.string()) });

const Harbor = z.object({
  /** The arm's `network` decides the access. This is only compared with it. */
  network: HarborNetwork,
  /** Its files go to /tests. */
  verifier: Script.extend({ minutes: z.number() }),
  /** Its files go to /solution. */
  solution: Script,
});

export const Task = z.object({
  /** The id as the user wrote it. It may not be safe as a file name. */
  id: z.string(),
  values: Values,
  /** An arm's workspace overrides these files. */
  workspace: z.array(FileEntry),
  /** This replaces the arm's. */
  install: Install.optional(),
  /** These variables override the arm's. It is absent if there are none. */
  env: z.record(z.string(), z.string()).optional(),
  /** These commands run before the arm's setup. It is absent if there are none. */
  setup: z.array(z.string()).optional(),
  /** These files are copied over the final workspace for every check. */
  hidden: z.array(FileEntry),
  /** A bash script after which every pass-or-fail check passes. */
  solution: z.string().nullable(),
  /** The subject's limits that this task overrides. */
  limits: Limits.partial(),
  sandbox: LockedSandbox.partial(),
  /** This is set only on a Harbor task. */
  harbor: Harbor.optional(),
});
export type Task = z.infer<typeof Task>;

export type PlannedTask = Omit<Task, "sandbox"> & { sandbox: Partial<SandboxSettings> };

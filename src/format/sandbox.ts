import * as z from "zod";
import { FileEntry } from "../base/files.ts";

export const EngineName = z.enum(["bubblewrap", "docker", "podman", "kubernetes"]);
export type EngineName = z.infer<typeof EngineName>;

export const Network = z.object({ mode: z.enum(["offline", "open", "allow"]), allow: z.array(z.string()) });
export type Network = z.infer<typeof Network>;

/** A sandbox whose user is root and may write anywhere. Its workspace starts with what the image has there. */
export const RootSettings = z.object({
  /** Where commands start. Null is the image's working folder, which `lock` fills in. */
  workdir: z.string().nullable(),
  /** These override the image's environment variables. */
  env: z.record(z.string(), z.string()),
});
export type RootSettings = z.infer<typeof RootSettings>;

/** A sandbox as the experiment file requests it. Sizes are in MiB. */
export const SandboxSettings = z.object({
  engine: z.union([EngineName, z.literal("auto")]),
  image: z.string().nullable(),
  /** The Dockerfile's text. */
  dockerfile: z.string().nullable(),
  /** The files that the Dockerfile can copy. It is absent if there are none. */
  context: z.array(FileEntry).optional(),
  /** If this is absent, commands run as an ordinary user on a read-only system. */
  root: RootSettings.optional(),
  memory: z.int(),
  processes: z.int(),
  disk: z.int(),
});
export type SandboxSettings = z.infer<typeof SandboxSettings>;

/** A sandbox as `lock` resolved it. */
export const LockedSandbox = SandboxSettings.extend({
  engine: EngineName,
  /** The image's digest; null for bubblewrap, which has no image. */
  digest: z.string().nullable(),
  arch: z.enum(["x64", "arm64"]),
});
export type LockedSandbox = z.infer<typeof LockedSandbox>;

// What every engine must do. Call it inside a `describe`.
import { afterAll, beforeAll, describe, onTestFinished, vi } from "vitest";
import type { LockedSandbox, SandboxSettings } from "../../src/format/sandbox.ts";
import type { Engine, Launcher, Sandbox, StartOptions } from "../../src/sandbox/types.ts";
import { sandboxSettings } from "../support/engines.ts";
import { commands } from "./conformance/commands.ts";
import { files } from "./conformance/files.ts";
import { isolation } from "./conformance/isolation.ts";
import { lifetime } from "./conformance/lifetime.ts";
import { limits } from "./conformance/limits.ts";
import { network } from "./conformance/network.ts";
import { quiet } from "./helpers.ts";

export interface Options {
  /** What the engine still holds for the harness with this process id, such as containers. */
  leftovers?(pid: number): string[] | Promise<string[]>;
  /** The engine cannot refuse a fork, and ends the sandbox instead. */
  limitsEnd?: boolean;
  settings?: Partial<SandboxSettings>;
}

export interface Bench extends Options {
  locked(): LockedSandbox;
  /** A fresh sandbox, closed after the test. */
  start(options?: Partial<StartOptions>): Promise<Sandbox>;
  /** One sandbox that is shared by all tests that do not damage it. It is emptied before each use. */
  shared(): Promise<Sandbox>;
  /** A secret that is put into this process's environment before the engine is opened. */
  secret: string;
}

export function conformance(engine: Engine, options: Options = {}): void {
  const secret = "sk-outside-4f1c9a7e";
  let locked: LockedSandbox;
  let launcher: Launcher;
  let shared: Sandbox | undefined;

  beforeAll(async () => {
    vi.stubEnv("ANTHROPIC_API_KEY", secret);
    const settings = sandboxSettings(engine.name, { memory: 256, processes: 64, disk: 32, ...options.settings });
    locked = await engine.pin(settings, quiet);
    launcher = await engine.open(locked, quiet);
  });

  afterAll(async () => {
    await shared?.close();
    await launcher?.close();
    vi.unstubAllEnvs();
  });

  const bench: Bench = {
    ...options,
    secret,
    locked: () => locked,
    async start(more) {
      const sandbox = await launcher.start({ program: null, ...more });
      onTestFinished(() => sandbox.close());
      return sandbox;
    },
    async shared() {
      shared ??= await launcher.start({ program: null });
      await shared.halt();
      const empty = "chmod -R u+rwx /workspace; find /workspace /tmp /home/user -mindepth 1 -delete";
      await shared.exec({ argv: ["bash", "-c", empty], outputBytes: 0 });
      return shared;
    },
  };
  describe("commands", () => commands(bench));
  describe("files", () => files(bench));
  describe("isolation", () => isolation(bench));
  describe("network", () => network(bench));
  describe("limits", () => limits(bench));
  describe("lifetime", () => lifetime(bench));
}

// Prepares each engine and agent program once, and then starts sandboxes with them.

import type { StreamBlob } from "../base/files.ts";
import { canonical } from "../base/hash.ts";
import type { AgentSettings } from "../format/participant.ts";
import type { EngineName, LockedSandbox } from "../format/sandbox.ts";
import { openSandbox, resolveSandbox } from "../sandbox/engines.ts";
import { DEFAULT_IMAGE } from "../sandbox/image-names.ts";
import type { EngineMachine, Launcher, Notify, ProgramFolder, Sandbox, StartOptions } from "../sandbox/types.ts";
import { installAgent } from "./agents.ts";
import { OwnFiles } from "./own-files.ts";

export interface SandboxSpec {
  sandbox: LockedSandbox;
  /** Null for a sandbox without an agent. */
  agent: AgentSettings | null;
}

export class SandboxFactory {
  /** The ways in which the prepared sandboxes differ from the lock. */
  readonly deviations = new Set<string>();
  readonly #launchers = new Map<string, Launcher>();
  readonly #programs = new Map<string, ProgramFolder | null>();
  readonly #ownFiles = new OwnFiles();
  readonly #notify: Notify;
  readonly #engine: EngineName | "auto" | undefined;

  /** If `engine` is given, each sandbox is resolved again on that engine, and need not match the lock. */
  constructor(notify: Notify, engine?: EngineName | "auto") {
    this.#notify = notify;
    this.#engine = engine;
  }

  /** What each engine reported about itself, to be stored in the record. */
  get facts(): Record<string, string>[] {
    return [...this.#launchers.values()].map(({ facts }) => facts);
  }

  /** The least room that any prepared engine has. Null if none is prepared, or if they all reserve room themselves. */
  get machine(): EngineMachine | null {
    const machines = [...this.#launchers.values()].flatMap(({ machine }) => machine ?? []);
    if (machines.length === 0) return null;
    return {
      memory: Math.min(...machines.map(({ memory }) => memory)),
      processors: Math.min(...machines.map(({ processors }) => processors)),
      isHost: machines.every(({ isHost }) => isHost),
    };
  }

  /** Prepares the specs in sequence, so that a missing engine fails once and each program is installed once. */
  async prepare(specs: SandboxSpec[], streamBlob: StreamBlob): Promise<void> {
    for (const spec of specs) {
      const launcher = this.#launchers.get(canonical(spec.sandbox)) ?? (await this.#open(spec.sandbox, streamBlob));
      if (this.#programs.has(programKey(spec))) continue;
      const { agent } = spec;
      const program = agent?.files.length
        ? this.#ownFiles.write(agent.files, streamBlob)
        : agent && installAgent(agent, launcher.arch, this.#notify);
      this.#programs.set(programKey(spec), await program);
    }
  }

  /** Starts a new sandbox. The spec must have been passed to `prepare`. */
  start(spec: SandboxSpec, options: Omit<StartOptions, "program">): Promise<Sandbox> {
    const launcher = this.#launchers.get(canonical(spec.sandbox));
    if (!launcher) throw new Error("this sandbox was not prepared");
    return launcher.start({ ...options, program: this.#programs.get(programKey(spec)) ?? null });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#launchers.values()].map((launcher) => launcher.close()));
    await this.#ownFiles.close();
  }

  async #open(locked: LockedSandbox, streamBlob: StreamBlob): Promise<Launcher> {
    const { digest: _digest, arch: _arch, ...settings } = locked;
    // The default image is PInspect's choice and not the experiment's, so an engine without images may take its place.
    const image = settings.image === DEFAULT_IMAGE ? null : settings.image;
    const used = this.#engine
      ? await resolveSandbox({ ...settings, image, engine: this.#engine }, this.#notify, streamBlob)
      : locked;
    const launcher = await openSandbox(used, this.#notify, streamBlob);
    launcher.facts = { engine: used.engine, arch: launcher.arch, ...launcher.facts };
    this.#launchers.set(canonical(locked), launcher);
    const compared = [
      ["engine", used.engine, locked.engine],
      ["image", used.digest, locked.digest],
      ["architecture", launcher.arch, locked.arch],
    ];
    for (const [what, is, was] of compared) {
      if (is !== was) this.deviations.add(`${what} ${is ?? "none"}, where the lock has ${was ?? "none"}`);
    }
    return launcher;
  }
}

function programKey({ sandbox, agent }: SandboxSpec): string {
  return canonical([sandbox, agent?.name ?? null, agent?.version ?? null, agent?.files ?? []]);
}

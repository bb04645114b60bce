// Prepares each engine, agent program and install once, and then starts sandboxes with them.

import { PInspectError } from "../base/errors.ts";
import type { Files, StreamBlob } from "../base/files.ts";
import { canonical } from "../base/hash.ts";
import { printable } from "../base/text.ts";
import {
  Dependencies,
  describeSystem,
  differentLayerError,
  type InstallOptions,
} from "../dependencies/dependencies.ts";
import { InstallError } from "../dependencies/installation.ts";
import { listOwnPackages } from "../dependencies/manifests.ts";
import { type Copy, findOwnCopy, listCopies } from "../dependencies/own-code.ts";
import { type AgentSettings, describeOtherDependencies, type Participant } from "../format/participant.ts";
import type { EngineName, LockedSandbox } from "../format/sandbox.ts";
import { openSandbox, resolveSandbox } from "../sandbox/engines.ts";
import { DEFAULT_IMAGE } from "../sandbox/image-names.ts";
import type { EngineMachine, Launcher, Layer, Notify, ProgramFolder, Sandbox, StartOptions } from "../sandbox/types.ts";
import { installAgent } from "./agents.ts";
import { OwnFiles } from "./own-files.ts";
import { Repositories } from "./repositories.ts";

export interface SandboxSpec extends Partial<Pick<Participant, "workspace" | "remove" | "install" | "env">> {
  sandbox: LockedSandbox;
  /** Null for a sandbox without an agent. */
  agent: AgentSettings | null;
}

export interface FactoryOptions extends InstallOptions {
  /** Each sandbox is resolved again on this engine, and need not match the lock. */
  engine?: EngineName | "auto" | undefined;
  /** Dependencies that install differently from the lock are a deviation, and not an error. */
  acceptsOtherDependencies?: boolean;
}

export class SandboxFactory {
  /** The ways in which the prepared sandboxes differ from the lock. */
  readonly deviations = new Set<string>();
  readonly #launchers = new Map<string, Launcher>();
  readonly #programs = new Map<string, ProgramFolder | null>();
  readonly #ownFiles = new OwnFiles();
  readonly #notify: Notify;
  readonly #options: FactoryOptions;
  /** The sandbox that is used in place of each locked one. */
  readonly #used = new Map<string, LockedSandbox>();
  readonly #dependencies: Dependencies;
  readonly #layers = new Map<string, Layer>();
  readonly #copies = new Map<Layer, Copy[]>();

  constructor(notify: Notify, options: FactoryOptions = {}) {
    this.#notify = notify;
    this.#options = options;
    this.#dependencies = new Dependencies(notify, options);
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
      if (spec.install?.sha256 && !this.#layers.has(layerKey(spec))) {
        await this.install(spec, streamBlob, spec.install.sha256).catch((error) => {
          if (!(error instanceof InstallError)) throw error;
          throw new PInspectError(
            "setup",
            `The cache lacks the locked dependencies, and ${printable(error.message.replace(/^its/, "the"))}`,
          );
        });
      }
      if (this.#programs.has(programKey(spec))) continue;
      const { agent } = spec;
      const program = agent?.files.length
        ? this.#ownFiles.write(agent.files, streamBlob)
        : agent && installAgent(agent, launcher.arch, this.#notify);
      this.#programs.set(programKey(spec), await program);
    }
  }

  /**
   * Finds or installs the spec's dependencies, and returns the hash with which `start` finds them. `locked` is the hash that
   * they should have. The spec's sandbox must have been prepared. Throws an `InstallError` if the install is at fault.
   */
  async install(spec: SandboxSpec, streamBlob: StreamBlob, locked?: string): Promise<string> {
    const { install, workspace = [], remove } = spec;
    if (!install) throw new Error("there is nothing to install");
    const sandbox = this.#used.get(canonical(spec.sandbox)) ?? spec.sandbox;
    const isSameSystem = describeSystem(sandbox) === describeSystem(spec.sandbox);
    const workspaceFiles = (): Promise<Files> => new Repositories(streamBlob).filesOf({ workspace, remove });
    const context = { launcher: this.#launcherOf(spec), streamBlob, workspaceFiles };
    const layer =
      (locked && isSameSystem && this.#dependencies.find(locked)) ||
      (await this.#dependencies.obtain({ ...spec, install, workspace, sandbox }, context));
    const sha256 = locked ?? layer.sha256;
    if (layer.sha256 !== sha256) {
      if (isSameSystem && !this.#options.acceptsOtherDependencies)
        throw differentLayerError({ ...install, sha256 }, layer);
      this.deviations.add(describeOtherDependencies(layer.sha256, sha256));
    }
    if (layer.sha256 !== spec.install?.sha256) {
      const copies = this.#copies.get(layer) ?? listCopies(layer);
      this.#copies.set(layer, copies);
      const fault = findOwnCopy(copies, listOwnPackages({ entries: workspace, streamBlob }));
      if (fault) throw new InstallError(fault);
    }
    this.#layers.set(layerKey({ ...spec, install: { ...install, sha256 } }), layer);
    return sha256;
  }

  layerOf(spec: SandboxSpec): Layer | undefined {
    const layer = this.#layers.get(layerKey(spec));
    if (spec.install && !layer) throw new Error("these dependencies were not prepared");
    return layer;
  }

  /** Starts a new sandbox. The spec must have been passed to `prepare`. */
  start(spec: SandboxSpec, options: Pick<StartOptions, "signal" | "minutes" | "onWait">): Promise<Sandbox> {
    const program = this.#programs.get(programKey(spec)) ?? null;
    return this.#launcherOf(spec).start({ ...options, program, layer: this.layerOf(spec), env: spec.env });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#launchers.values()].map((launcher) => launcher.close()));
    await this.#ownFiles.close();
  }

  #launcherOf({ sandbox }: SandboxSpec): Launcher {
    const launcher = this.#launchers.get(canonical(sandbox));
    if (!launcher) throw new Error("this sandbox was not prepared");
    return launcher;
  }

  async #open(locked: LockedSandbox, streamBlob: StreamBlob): Promise<Launcher> {
    const { digest: _digest, arch: _arch, ...settings } = locked;
    // The default image is PInspect's choice and not the experiment's, so an engine without images may take its place.
    const image = settings.image === DEFAULT_IMAGE ? null : settings.image;
    const { engine } = this.#options;
    const used = engine ? await resolveSandbox({ ...settings, image, engine }, this.#notify, streamBlob) : locked;
    const launcher = await openSandbox(used, this.#notify, streamBlob);
    launcher.facts = { engine: used.engine, arch: launcher.arch, ...launcher.facts };
    this.#launchers.set(canonical(locked), launcher);
    this.#used.set(canonical(locked), used);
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

function layerKey({ sandbox, install }: SandboxSpec): string {
  return `${install?.sha256} ${describeSystem(sandbox)}`;
}

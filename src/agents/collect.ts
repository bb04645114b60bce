// Collects the files that an agent, or a reference solution, left in its sandbox.
import { posix } from "node:path";
import type { FileEntry, KeepBlob } from "../base/files.ts";
import type { Delta } from "../base/listings.ts";
import { isGitsOwn } from "../format/repository.ts";
import type { SandboxSettings } from "../format/sandbox.ts";
import { below, placesOf } from "../sandbox/places.ts";
import { HOME, type Sandbox, WORKSPACE } from "../sandbox/types.ts";
import type { Given } from "./given.ts";
import type { Files } from "./repositories.ts";

/** The files outside the workspace. In a sandbox with `root`, the home folder is part of `system`. */
export interface Outside {
  home: FileEntry[] | null;
  system?: Delta;
}

export class Collector {
  readonly #sandbox: Sandbox;
  readonly #settings: SandboxSettings;
  readonly #keep: KeepBlob;
  readonly #state: string[];

  /** `state` lists the agent program's own paths, relative to the home folder. They are never collected. */
  constructor(sandbox: Sandbox, settings: SandboxSettings, keep: KeepBlob, state: string[] = []) {
    this.#sandbox = sandbox;
    this.#settings = settings;
    this.#keep = keep;
    this.#state = state;
  }

  workspace(): Promise<FileEntry[]> {
    const except = below(placesOf(this.#settings).workspace, this.#statePaths());
    return this.#sandbox.collect(WORKSPACE, this.#keep, { disk: this.#settings.disk, except });
  }

  /** Lists everything in the sandbox before the first turn. `files` are the files that were copied in. */
  async given({ setup }: Pick<Given, "setup">, files: Files): Promise<{ files: FileEntry[] } & Partial<Outside>> {
    if (setup?.length) return { files: await this.workspace(), ...(await this.outside()) };
    if (this.#settings.root) return { files: await this.workspace() };
    for (const entry of files.entries) {
      if (entry.type === "file" && isGitsOwn(entry.path)) await this.#keep(files.streamBlob(entry.sha256));
    }
    return { files: files.entries };
  }

  /** With `root`, the sandbox must have been marked at its start. */
  async outside(): Promise<Outside> {
    const { root, disk } = this.#settings;
    if (!root) return { home: await this.#home() };
    const except = below("/", [placesOf(this.#settings).workspace, ...this.#statePaths()]);
    return { home: null, system: await this.#sandbox.collectChanges(this.#keep, { disk, except }) };
  }

  /** Lists the home folder, without the folders that contain only the program's state. */
  async #home(): Promise<FileEntry[]> {
    const except = this.#state;
    const home = await this.#sandbox.collect(HOME, this.#keep, { disk: this.#settings.disk, except });
    const leadsTo = (paths: string[], { path }: FileEntry): boolean => paths.some((one) => one.startsWith(`${path}/`));
    const own = home.filter((entry) => entry.type !== "folder" || !leadsTo(except, entry)).map(({ path }) => path);
    return home.filter((entry) => entry.type !== "folder" || !leadsTo(except, entry) || leadsTo(own, entry));
  }

  #statePaths(): string[] {
    return this.#state.map((path) => posix.join(placesOf(this.#settings).home, path));
  }
}

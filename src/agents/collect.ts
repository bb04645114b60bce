// Collects the files that an agent, or a reference solution, left in its sandbox.
import { posix } from "node:path";
import type { FileEntry, Files, KeepBlob, StreamBlob } from "../base/files.ts";
import { computeDelta, type Delta } from "../base/listings.ts";
import { isGitInternal } from "../format/repository.ts";
import type { SandboxSettings } from "../format/sandbox.ts";
import type { Left } from "../judging/check-files.ts";
import { getSandboxFolders, relativePathsInside } from "../sandbox/places.ts";
import { HOME, type Sandbox, WORKSPACE } from "../sandbox/types.ts";
import type { WorkspaceSettings } from "./given.ts";

/** The files outside the workspace. In a sandbox with `root`, the home folder is part of `system`. */
interface Outside {
  home: FileEntry[] | null;
  system?: Delta;
}

export class Collector {
  /** The files at the start, and the files as they were last collected. */
  readonly snapshot: Left = { given: [], files: [], home: null };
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
    const except = relativePathsInside(getSandboxFolders(this.#settings).workspace, this.#statePaths());
    return this.#sandbox.collect(WORKSPACE, this.#keep, { disk: this.#settings.disk, except });
  }

  /** Collects everything that is there at the start. `copiedIn` are the files that were put there. */
  async start({ setup = [], home }: Pick<WorkspaceSettings, "setup" | "home">, copiedIn: Files): Promise<Left> {
    const isUnchanged = setup.length === 0 && !this.#settings.root;
    const given = isUnchanged ? copiedIn.entries : await this.workspace();
    for (const entry of isUnchanged ? given : []) {
      if (entry.type === "file" && isGitInternal(entry.path)) await this.#keep(copiedIn.streamBlob(entry.sha256));
    }
    const givenOutside = setup.length > 0 || home ? await this.#outside() : {};
    return Object.assign(this.snapshot, { given, givenOutside, files: given });
  }

  /** Updates the snapshot, and returns how the workspace has changed since the previous one. */
  async update({ withOutside }: { withOutside: boolean }): Promise<Delta & Outside> {
    const files = await this.workspace();
    const outside = withOutside ? await this.#outside() : { home: null };
    const changes = computeDelta(this.snapshot.files, files);
    Object.assign(this.snapshot, { files, ...outside });
    return { ...changes, ...outside };
  }

  /** Replaces `paths` in another sandbox's workspace with the files and folders that are here. Links are not copied. */
  async copyTo(target: Sandbox, paths: string[], streamBlob: StreamBlob): Promise<FileEntry[]> {
    const found = await this.#sandbox.collect(WORKSPACE, this.#keep, { disk: this.#settings.disk, paths });
    const files = found.filter(({ type }) => type === "file" || type === "folder");
    // The previous copy may contain read-only folders.
    const remove = 'for path; do [ -L "$path" ] || chmod -R u+rwX -- "$path"; done; rm -rf -- "$@"';
    await target.exec({ argv: ["bash", "-c", remove, "rm", ...paths], outputBytes: 0, seconds: 60 });
    await target.put(WORKSPACE, files, streamBlob);
    return files;
  }

  /** With `root`, the sandbox must have been marked at its start. */
  async #outside(): Promise<Outside> {
    const { root, disk } = this.#settings;
    if (!root) return { home: await this.#home() };
    const except = relativePathsInside("/", [getSandboxFolders(this.#settings).workspace, ...this.#statePaths()]);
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
    return this.#state.map((path) => posix.join(getSandboxFolders(this.#settings).home, path));
  }
}

// Finds the layer of each `install` in the cache, and installs it if it is not there.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { Cache } from "../base/cache.ts";
import { PInspectError } from "../base/errors.ts";
import type { FileEntry, Files, StreamBlob } from "../base/files.ts";
import { canonical, sha256 } from "../base/hash.ts";
import { listingDigest } from "../base/listings.ts";
import { count, excerpt, printable } from "../base/text.ts";
import { formatThousands } from "../base/units.ts";
import type { Watch } from "../base/watch.ts";
import type { Install } from "../format/participant.ts";
import type { LockedSandbox } from "../format/sandbox.ts";
import { HOME, type Launcher, type Layer } from "../sandbox/types.ts";
import { INSTALL_MINUTES, INSTALL_ROOM, InstallError, makeLayer } from "./installation.ts";
import { loadLayer } from "./store.ts";

/** The settings of a participant that decide what its install makes. */
export interface InstallInputs {
  install: Install;
  sandbox: LockedSandbox;
  workspace: FileEntry[];
  remove?: string[] | undefined;
  env?: Record<string, string> | undefined;
}

export interface InstallOptions {
  signal?: AbortSignal | undefined;
  /** Install again, even if the cache has a result for the same inputs. */
  fresh?: boolean | undefined;
  /** Where the settings of package managers are read. Default: `process.env`. */
  env?: NodeJS.ProcessEnv | undefined;
  /** Called before any command runs. It may throw to forbid that. */
  beforeInstall?(install: Install): void;
}

/** The engine on which an install runs, and a way to get its files. */
export interface InstallContext {
  launcher: Launcher;
  streamBlob: StreamBlob;
  workspaceFiles(): Promise<Files>;
}

/** Hashes everything that the commands see. */
export function digestInstallInputs({ install, sandbox, workspace, remove, env }: InstallInputs): string {
  const { run, files, network } = install;
  const seen = files ? listingDigest(files) : [listingDigest(workspace), remove ?? []];
  return sha256(canonical([run, seen, network, env ?? {}, describeSystem(sandbox)]));
}

export function describeSystem({ digest, arch }: LockedSandbox): string {
  return `${digest} ${arch}`;
}

export class Dependencies {
  /** The hash of the latest result for each digest of inputs. */
  readonly #index = new Cache<string>("installs");
  readonly #byHash = new Map<string, Layer | null>();
  readonly #byInputs = new Map<string, Promise<Layer>>();
  readonly #onNote: Watch["onNote"];
  readonly #options: InstallOptions;

  constructor(onNote: Watch["onNote"], options: InstallOptions) {
    this.#onNote = onNote;
    this.#options = options;
  }

  /** Returns null if the cache lacks the layer or has an altered one. */
  find(hash: string): Layer | null {
    if (!this.#byHash.has(hash)) this.#byHash.set(hash, loadLayer(hash));
    return this.#byHash.get(hash) ?? null;
  }

  /** Installs at most once for the same inputs. Throws an `InstallError` if the commands are at fault. */
  obtain(inputs: InstallInputs, context: InstallContext): Promise<Layer> {
    const key = `${digestInstallInputs(inputs)} ${inputs.sandbox.digest ?? describeHostSoftware()}`;
    const layer = this.#byInputs.get(key) ?? this.#findOrInstall(key, inputs, context);
    this.#byInputs.set(key, layer);
    return layer;
  }

  async #findOrInstall(key: string, inputs: InstallInputs, context: InstallContext): Promise<Layer> {
    const known = this.#options.fresh ? undefined : this.#index.get(key);
    const layer = (known && this.find(known)) || (await this.#install(inputs, context));
    this.#byHash.set(layer.sha256, layer);
    this.#index.set(key, layer.sha256);
    return layer;
  }

  async #install({ install, sandbox: settings, env }: InstallInputs, context: InstallContext): Promise<Layer> {
    if (settings.root) {
      throw new InstallError("a Harbor task gets its dependencies from its image. Remove `install`, or use `setup`.");
    }
    const { signal, beforeInstall } = this.#options;
    const onNote = this.#onNote;
    beforeInstall?.(install);
    onNote?.(printable(`Installing the dependencies: ${excerpt(install.run.join("; "), 200)}`));
    const began = performance.now();
    const seen = install.files
      ? { entries: install.files, streamBlob: context.streamBlob }
      : await context.workspaceFiles();
    const mirrors = (await import("./mirrors.ts")).readMirrors(this.#options.env ?? process.env, HOME);
    let lastWait = "";
    const sandbox = await context.launcher.start({
      program: null,
      env,
      extraRoom: INSTALL_ROOM,
      minutes: 2 * INSTALL_MINUTES,
      onWait: (reason) => {
        if (reason !== lastWait) onNote?.(`The install is waiting: ${reason}`);
        lastWait = reason;
      },
      signal,
    });
    const [disk, ownVariables] = [settings.disk + INSTALL_ROOM, Object.keys(env ?? {})];
    const layer = await makeLayer(sandbox, { install, ownVariables, seen, mirrors, disk, signal, onNote }).finally(() =>
      sandbox.close(),
    );
    const files = [...layer.workspace, ...layer.home].filter(({ type }) => type !== "folder").length;
    const seconds = Math.ceil((performance.now() - began) / 1000);
    onNote?.(`Installed ${count(files, "file")} (${formatThousands(layer.size)} MiB) in ${count(seconds, "second")}`);
    return layer;
  }
}

/** Bubblewrap has no image. Compiled modules and virtual environments depend on these programs of the host. */
function describeHostSoftware(): string {
  const [python, release] = ["/usr/bin/python3", "/etc/os-release"].map(
    (path) => existsSync(path) && realpathSync(path),
  );
  return canonical([process.version, python, release && readFileSync(release, "utf8")]);
}

export function differentLayerError({ run, sha256: locked }: Install, { sha256: made }: Layer): PInspectError {
  return new PInspectError(
    "check",
    printable(
      `The cache lacks the dependencies that were locked (${locked?.slice(0, 12)}), or they were altered there. \`${excerpt(run.join("; "), 200)}\` now makes different files (${made.slice(0, 12)}). ` +
        'To start again with these, run "pinspect lock --replace". To finish a record with them, run "pinspect rerun RECORD --out RECORD --trust", which notes the deviation.',
    ),
  );
}

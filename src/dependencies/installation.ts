// Runs the commands of `install` in a sandbox, and freezes what they made.
import { posix } from "node:path";
import { byPath, type FileEntry, type Files, listFileChanges, withinAny } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { asGiven, GIVEN_TIME, listMissingFiles } from "../base/listings.ts";
import { withAncestors } from "../base/paths.ts";
import { onAbort, sharedController } from "../base/signals.ts";
import { formatCommandOutput, printable, truncateList } from "../base/text.ts";
import type { Watch } from "../base/watch.ts";
import type { Install } from "../format/participant.ts";
import { connectSandbox, PROXY_VARIABLES } from "../gateway/connect.ts";
import type { Recorder } from "../gateway/hooks.ts";
import { proxyFor } from "../gateway/host-proxy.ts";
import { WebProxy } from "../gateway/proxy.ts";
import { runSteps } from "../sandbox/steps.ts";
import { HOME, type Layer, type Sandbox, WORKSPACE } from "../sandbox/types.ts";
import { listOwnPackages } from "./manifests.ts";
import type { Mirrors } from "./mirrors.ts";
import { linkOwnPackages } from "./own-code.ts";
import { type Contents, LayerDraft, PARTS } from "./store.ts";

/** The time limit for all of the commands together. */
export const INSTALL_MINUTES = 30;
/** The MiB that an install has for its downloads and its result, on top of the sandbox's limits. */
export const INSTALL_ROOM = 4096;
const OUTPUT_BYTES = 64 * 1024;

/** Python then compiles its modules once, to bytes that do not depend on the time. The others keep npm quick and quiet. */
const VARIABLES = {
  SOURCE_DATE_EPOCH: String(GIVEN_TIME / 1e6),
  UV_COMPILE_BYTECODE: "1",
  UV_LINK_MODE: "copy",
  PIP_BREAK_SYSTEM_PACKAGES: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  npm_config_audit: "false",
  npm_config_fund: "false",
  npm_config_update_notifier: "false",
};

/** Where package managers keep downloads and logs in the home. A download may be the project's published release. */
const DOWNLOADS = [
  ...[".npm", ".pnpm-store", ".local/share/pnpm/store", ".local/state/pnpm", ".bun/install/cache", ".node-gyp"],
  ...[".yarn/berry/metadata", ".yarn/berry/telemetry.json", ".local/share/virtualenv", ".rustup/downloads"],
  ...[
    "pip",
    "pip-tools",
    "pipenv",
    "uv",
    "pdm",
    "pnpm",
    "yarn",
    "node-gyp",
    "pypoetry/cache",
    "pypoetry/artifacts",
  ].map((name) => `.cache/${name}`),
];
/** pnpm puts its store into the project if the home is on another file system. */
const NOT_KEPT = [".git", ".pnpm-store"];

/** An install failed. The message is written to follow the participant's name. */
export class InstallError extends Error {}

export interface Installation extends Watch {
  install: Install;
  /** The names in the experiment's `env`, which keep their values. */
  ownVariables: string[];
  /** What the commands see as the workspace. */
  seen: Files;
  mirrors: Mirrors;
  /** The sandbox's disk limit in MiB. */
  disk: number;
}

export async function makeLayer(sandbox: Sandbox, installation: Installation): Promise<Layer> {
  const { seen, mirrors, disk, onNote } = installation;
  const draft = new LayerDraft();
  try {
    await sandbox.put(WORKSPACE, asGiven(seen.entries), seen.streamBlob);
    await putSettings(sandbox, mirrors.files);
    await runCommands(sandbox, installation);
    await sandbox.halt();
    const left = await sandbox.collect(WORKSPACE, draft.keep, { disk, except: NOT_KEPT });
    const home = await sandbox.collect(HOME, draft.keep, {
      disk,
      except: [...DOWNLOADS, ...Object.keys(mirrors.files)],
    });
    const [missing] = listMissingFiles([...left, ...home]);
    if (missing) throw new InstallError(`its install made ${missing.path}, which cannot be kept: ${missing.reason}.`);
    noteChangedInputs(seen.entries, left, onNote);

    const made = { workspace: findNew(seen.entries, left), home: findNew(foldersAbove(DOWNLOADS), home) };
    const contents = linkOwnPackages(
      { ...made, streamBlob: draft.streamBlob },
      listOwnPackages(seen),
      ({ name, path }) =>
        onNote?.(
          printable(
            `The install made a copy of the project's own package ${name}. ${path} now links to the workspace.`,
          ),
        ),
    );
    refuseCredentials(contents, draft, mirrors);
    return draft.finish(contents);
  } catch (error) {
    const loss = await Promise.race([sandbox.lost, null]);
    if (!loss || loss.end === "error") throw error;
    throw new InstallError(`its install ended the sandbox (${loss.detail}). Raise the limits under "sandbox".`);
  } finally {
    draft.discard();
  }
}

async function putSettings(sandbox: Sandbox, files: Record<string, string>): Promise<void> {
  for (const [path, text] of Object.entries(files)) {
    const bytes = Buffer.from(text);
    const entry: FileEntry = {
      type: "file",
      path,
      sha256: sha256(bytes),
      size: bytes.length,
      executable: false,
      mode: 0o600,
    };
    await sandbox.put(HOME, [entry], () => [bytes]);
  }
}

async function runCommands(sandbox: Sandbox, { install, ownVariables, mirrors, signal }: Installation): Promise<void> {
  const { mode, allow } = install.network;
  const network = mode === "offline" ? install.network : { mode, allow: [...allow, ...mirrors.hosts] };
  // This reports a variable that names no usable proxy.
  if (mode !== "offline") for (const scheme of ["http", "https"]) proxyFor(`${scheme}://example.org`, mirrors.proxies);
  const refused = new Set<string>();
  const over = sharedController();
  const stopListening = onAbort(signal, () => over.abort());
  const emit: Recorder["emit"] = (event) => {
    if (event.type === "connect" && event.reason !== null) refused.add(`${event.host} (${event.reason})`);
  };
  const proxy = new WebProxy(network, [], { participant: "install", signal: over.signal, emit }, sandbox, mirrors);
  const defaults = Object.entries({ ...VARIABLES, ...mirrors.variables }).filter(
    ([name]) => !ownVariables.includes(name),
  );
  const env = { ...Object.fromEntries(defaults), ...PROXY_VARIABLES };
  const options = { minutes: INSTALL_MINUTES, env, outputBytes: OUTPUT_BYTES, signal };
  try {
    await connectSandbox(sandbox, network, { gateway: null, mcp: () => null, proxy, policy: {} });
    for await (const { command, failure, remedy, output } of runSteps(sandbox, install.run, options)) {
      if (failure === null) continue;
      const advice =
        refused.size > 0
          ? `It was not allowed to reach ${truncateList([...refused]).join(", ")}. If it needs such a host, name it in \`install.network.allow\`.`
          : "Fix the command. It runs in the sandbox, with the same programs and permissions as the agent.";
      throw new InstallError(
        `its install command \`${command}\` ${failure}. ${remedy ?? advice}` +
          formatCommandOutput("It", mirrors.credentials.redact(output)),
      );
    }
  } finally {
    stopListening();
    over.abort();
  }
}

function noteChangedInputs(before: FileEntry[], after: FileEntry[], onNote: Watch["onNote"]): void {
  const isIgnored = withinAny(NOT_KEPT);
  const paths = listFileChanges(before, after).flatMap(({ kind, path }) =>
    kind === "added" || isIgnored(path) ? [] : path,
  );
  if (paths.length === 0) return;
  onNote?.(
    printable(
      `The install changed ${truncateList(paths).join(", ")}. Only new files are kept, so make such a change in \`setup\` if runs need it.`,
    ),
  );
}

function foldersAbove(paths: string[]): FileEntry[] {
  return [...withAncestors(paths.map((path) => posix.dirname(path)))].map((path) => ({ type: "folder", path }));
}

/** Returns the entries that `before` lacks, with the folders that lead to them and without modes or times. */
function findNew(before: FileEntry[], after: FileEntry[]): FileEntry[] {
  const known = new Set(before.map(({ path }) => path));
  const wasFile = withinAny(before.flatMap(({ type, path }) => (type === "folder" ? [] : path)));
  const made = after.filter(({ type, path }) => type !== "skipped" && !known.has(path) && !wasFile(path));
  const needed = withAncestors(made.map(({ path }) => path));
  return after
    .filter(({ path }) => needed.has(path))
    .map((entry): FileEntry => {
      const { path } = entry;
      if (entry.type === "link") return { type: "link", path, target: entry.target };
      if (entry.type !== "file") return { type: "folder", path };
      return { type: "file", path, sha256: entry.sha256, size: entry.size, executable: entry.executable };
    })
    .sort(byPath);
}

function refuseCredentials(contents: Contents, { streamBlob }: LayerDraft, { credentials }: Mirrors): void {
  for (const part of PARTS) {
    const leak = contents[part].find((entry) =>
      credentials.areIn(() => [
        Buffer.from(JSON.stringify(entry)),
        ...(entry.type === "file" ? streamBlob(entry.sha256) : []),
      ]),
    );
    if (!leak) continue;
    throw new InstallError(
      `its install wrote a token or password of your package mirror into ${part === "home" ? "~/" : ""}${credentials.redact(leak.path)}, where the agent could read it. Delete that file in the last install command.`,
    );
  }
}

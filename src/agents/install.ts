// Agent programs are fetched from npm into the cache, once. None of their code runs on the host.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { chmod, mkdir, mkdtemp, readdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { codeOf, messageOf, PInspectError } from "../base/errors.ts";
import { cachePath } from "../base/package.ts";
import { excerpt } from "../base/text.ts";
import type { Notify, ProgramFolder } from "../sandbox/types.ts";
import type { Arch, Release } from "./types.ts";

const STAGING = ".partial-";
const ABANDONED_MS = 6 * 60 * 60 * 1000;

/** One version of a program, for Linux on one architecture. */
export interface Build {
  name: string;
  release: Release;
  version: string;
  arch: Arch;
}

function cacheFolderFor({ name, version, arch }: Build): ProgramFolder {
  const key = `${name}-${version}-${arch}`;
  return { key, path: cachePath("agents", key) };
}

export function isPresent(build: Build): boolean {
  return existsSync(join(cacheFolderFor(build).path, build.release.entry));
}

/** The folder is created by one rename, so it is never incomplete, and two processes can install at the same time. */
export async function install(build: Build, notify: Notify): Promise<ProgramFolder> {
  const folder = cacheFolderFor(build);
  if (isPresent(build)) return folder;
  const cache = dirname(folder.path);
  notify(`Installing ${build.name} ${build.version} from npm into ${cache} (needed only once)`);
  let staging: string | undefined;
  try {
    await mkdir(cache, { recursive: true });
    await removeAbandoned(cache);
    staging = await mkdtemp(join(cache, STAGING));
    await rename(await assemble(build, staging), folder.path);
  } catch (error) {
    if (isPresent(build)) return folder;
    if (error instanceof PInspectError) throw error;
    const remedy = existsSync(folder.path)
      ? `Remove the damaged folder ${folder.path}.`
      : `Free some disk space in ${cache}, or set PINSPECT_CACHE to a folder that you can write to.`;
    throw new PInspectError("setup", `Cannot install ${build.name}: ${messageOf(error)}. ${remedy}`, { cause: error });
  } finally {
    if (staging) await rm(staging, { recursive: true, force: true });
  }
  return folder;
}

/** Returns the program's folder, inside `staging`. */
async function assemble(build: Build, staging: string): Promise<string> {
  const { name, release, version, arch } = build;
  const root = await unpack(build, release.package(version, arch), join(staging, "main"));
  const folder = join(root, release.folder?.(arch) ?? "");
  if (!existsSync(join(folder, release.entry))) {
    throw new PInspectError(
      "input",
      `${name} ${version} has no ${release.entry}, so PInspect cannot start it. Use the tested version, ${release.version}.`,
    );
  }
  if (release.extra)
    await rename(await unpack(build, release.extra(arch), join(staging, "extra")), join(folder, "extra"));
  await makeWorldReadable(folder);
  return folder;
}

/** Fetches one package into the new folder `place`, and returns the folder that has its files. */
async function unpack(build: Build, spec: string, destination: string): Promise<string> {
  const root = join(destination, "package");
  await mkdir(root, { recursive: true });
  const file = await download(build, spec, destination);
  const { extract } = await import("tar");
  await extract({ file, cwd: root, strip: 1, strict: true, preserveOwner: false });
  return root;
}

/** `npm pack` takes a package made for any platform, checks its digest, and follows the user's own npm settings. */
async function download({ name, release }: Build, spec: string, destination: string): Promise<string> {
  try {
    await promisify(execFile)("npm", ["pack", spec, "--ignore-scripts", "--loglevel=error"], { cwd: destination });
  } catch (error) {
    const said = messageOf(error).replace(/^Command failed.*|npm (error|ERR!)/g, "");
    if (codeOf(error) === "ENOENT") {
      throw new PInspectError("setup", `Cannot install ${name}: there is no npm on the PATH. Install npm.`);
    }
    if (/\b(ETARGET|E404)\b/.test(said)) {
      const remedy = `Check the agent's version; the tested version is ${release.version}.`;
      throw new PInspectError("input", `Cannot install ${name}: npm has no ${spec}. ${remedy}`);
    }
    const remedy = `Check that \`npm view ${spec}\` works, then try again.`;
    throw new PInspectError("setup", `Cannot fetch ${spec} (${excerpt(said, 240)}). ${remedy}`, { cause: error });
  }
  return join(destination, (await readdir(destination)).find((entry) => entry.endsWith(".tgz")) ?? "package.tgz");
}

/** Makes the folder readable by everyone, whatever the umask, because a sandbox runs as another user. */
export async function makeWorldReadable(folder: string): Promise<void> {
  await chmod(folder, 0o755);
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) await makeWorldReadable(path);
    else if (entry.isFile()) await chmod(path, (await stat(path)).mode & 0o100 ? 0o755 : 0o644);
  }
}

/** Deletes the staging folders of installations that were killed. */
async function removeAbandoned(cache: string): Promise<void> {
  for (const name of await readdir(cache)) {
    if (!name.startsWith(STAGING)) continue;
    const path = join(cache, name);
    const info = await stat(path).catch(() => null);
    if (info && Date.now() - info.mtimeMs > ABANDONED_MS) await rm(path, { recursive: true, force: true });
  }
}

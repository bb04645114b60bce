// The paths of a sandbox's folders. They differ from the defaults only in a sandbox with `root`.
import { posix } from "node:path";
import type { SandboxSettings } from "../format/sandbox.ts";
import { HOME, NODE, PROGRAM, WORKSPACE } from "./types.ts";

export interface SandboxFolders {
  /** Where commands start. */
  workdir: string;
  /** The same as `workdir`, unless that is `/`. */
  workspace: string;
  home: string;
}

/** The folders that the engine and PInspect add. Changes to them are not recorded. */
export const UNRECORDED_FOLDERS = ["/proc", "/sys", "/dev", PROGRAM, posix.dirname(NODE)];

export function getSandboxFolders({ root }: Pick<SandboxSettings, "root"> = {}): SandboxFolders {
  const workdir = root?.workdir ?? WORKSPACE;
  return { workdir, workspace: workdir === "/" ? WORKSPACE : workdir, home: root ? "/root" : HOME };
}

/** Returns those of the absolute `paths` that are inside `folder`, relative to it. */
export function relativePathsInside(folder: string, paths: string[]): string[] {
  return paths.map((path) => posix.relative(folder, path)).filter((path) => !/^(\.\.(\/|$)|$)/.test(path));
}

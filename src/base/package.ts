import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** A path inside the installed package, such as `dist/guest.cjs`. */
export function packagePath(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export function packageVersion(): string {
  return JSON.parse(readFileSync(packagePath("package.json"), "utf8")).version;
}

/** A path in the folder where PInspect keeps what it installs. */
export function cachePath(...parts: string[]): string {
  const { PINSPECT_CACHE, XDG_CACHE_HOME } = process.env;
  return join(PINSPECT_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "pinspect"), ...parts);
}

/** The default port of `view`. */
export const VIEWER_PORT = 41081;

// Asks Git for the settings, other than .gitignore files, that decide what a work tree ignores.
import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

export interface IgnoreSettings {
  /** The user's global excludes and the repository's `info/exclude`. The later file takes precedence. */
  excludeFiles: string[];
  ignoreCase: boolean;
}

/** Git finds the user's settings through these. Any other variable could point it at another repository or index. */
const PASSED_VARIABLES = /^(PATH|HOME|XDG_CONFIG_HOME|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))$/;

/** `top` is the top of a work tree. If Git cannot answer, its defaults apply. */
export function readIgnoreSettings(top: string): IgnoreSettings {
  const ask = (...args: string[]): string | undefined => askGit(top, args)?.replace(/\n$/, "");
  const usualGlobal = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore");
  const global = ask("config", "--path", "core.excludesFile") ?? usualGlobal;
  const local = ask("rev-parse", "--git-path", "info/exclude") ?? ".git/info/exclude";
  return {
    excludeFiles: [resolve(top, global), resolve(top, local)],
    ignoreCase: ask("config", "--bool", "core.ignoreCase") === "true",
  };
}

/** The paths in the index. If Git cannot answer there are none, so that more is left out and nothing leaks. */
export function readTrackedPaths(top: string): string[] {
  return askGit(top, ["ls-files", "-z"])?.split("\0").slice(0, -1) ?? [];
}

/** The repository may be somebody else's, so Git may neither start its file monitor nor fetch from its remotes. */
function askGit(top: string, args: string[]): string | undefined {
  const passed = Object.entries(process.env).filter(([name]) => PASSED_VARIABLES.test(name));
  const env = { ...Object.fromEntries(passed), GIT_DIR: join(top, ".git"), GIT_WORK_TREE: top, GIT_ALLOW_PROTOCOL: "" };
  const options = { cwd: top, env, maxBuffer: Number.POSITIVE_INFINITY, encoding: "utf8" } as const;
  const { status, stdout } = spawnSync("git", ["-c", "core.fsmonitor=", ...args], options);
  return status === 0 ? stdout : undefined;
}

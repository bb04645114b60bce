// The releases whose locks and records every later build must open, and how one is built from the clone's history.
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

/** One row for each released format. */
export const RELEASES = [
  { format: 1, commit: "438cb01a5fc1ba27f16139d294b16fc66514a313" },
  { format: 2, commit: "63d7b17fa7a97c9c37048fa3a3e0a6785afd077f" },
];

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** The library of the package that is built in `folder`. */
export function libraryIn(folder) {
  return import(pathToFileURL(join(folder, "dist/index.js")).href);
}

/** Builds a commit in the empty `folder`, with the packages of its own package-lock.json. */
export function buildRelease(commit, folder) {
  if (spawnSync("git", ["cat-file", "-e", `${commit}^{commit}`], { cwd: ROOT }).status !== 0) {
    throw new Error(
      `The released commit ${commit} is not in this copy's Git history. In a shallow clone, run ` +
        '"git fetch --unshallow", or have CI check out the whole history. A copy without .git needs a clone.',
    );
  }
  const archive = execFileSync("git", ["archive", commit], { cwd: ROOT, maxBuffer: 2 ** 30 });
  execFileSync("tar", ["-x"], { cwd: folder, input: archive });
  const inFolder = { cwd: folder, stdio: ["ignore", 2, 2] };
  const quietly = ["--no-audit", "--no-fund", "--loglevel=error"];
  execFileSync("npm", ["ci", "--ignore-scripts", "--include=dev", "--prefer-offline", ...quietly], inFolder);
  execFileSync("npm", ["run", "--silent", "build"], inFolder);
}

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const SETTINGS = ["user.name=Ann", "user.email=ann@localhost", "protocol.file.allow=always"].flatMap((one) => [
  "-c",
  one,
]);

/** Runs Git on the host, without the user's settings. */
export function git(folder, ...args) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", [...SETTINGS, ...args], { cwd: folder, env, encoding: "utf8", stdio: "pipe" }).trim();
}

export function write(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

/** Creates a repository with a commit "Step N" for each map of files. */
export function repository(folder, ...steps) {
  mkdirSync(folder, { recursive: true });
  git(folder, "init", "-q", "-b", "trunk");
  for (const [index, files] of steps.entries()) {
    write(folder, files);
    git(folder, "add", "-f", "--", ...Object.keys(files));
    git(folder, "commit", "-q", "--allow-empty", "-m", `Step ${index + 1}`);
  }
  return folder;
}
